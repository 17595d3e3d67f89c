/*
 * indexer/mail/parse/rules.h - the [mail] group of a profile, made ready
 *
 * data/profiles/generic.ini explains the keys. Lists are never NULL.
 */
#pragma once

#include "common/span.h"
#include "indexer/mail/parse/message.h"

struct MailRules {
	const char *const *tree_folders;
	const char *const *id_urls;
	const char *const *id_follows; /* of the group [links] */
	const char *const *archives;
	const char *const *release_prefixes;
	const char *ref_prefix;	     /* or NULL */
	const char *commitfest_host; /* or NULL */
	GArray *releases;
	guint first_named_release;
};

/*
 * Whether "9.6" or "16.2" is of a major version that people named at that
 * time: from the profile's first up to two past the one in development. If so,
 * "major" is the start of "version" that names it.
 */
gboolean rules_release_is_known(const MailRules *rules, Span version,
				gint64 time, Span *major);

/* Whether a file name's "v9.6" then meant that release, not a version. */
gboolean rules_release_is_current(const MailRules *rules, Span version,
				  gint64 time);

/*
 * How many releases past the one then in development a major version is. FALSE
 * if "major" is not the whole name of one.
 */
gboolean rules_releases_ahead(const MailRules *rules, const char *major,
			      gint64 time, gssize *ahead);
