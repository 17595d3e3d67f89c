/*
 * indexer/publish/policy.h - what the operator lets be published for each list
 *
 * The file of ANNALS_PUBLISH_POLICY has a group for each list. Its keys are in
 * docs/publishing.md.
 */
#pragma once

#include <glib.h>

/* Each is turned on by the key of its name. */
typedef enum {
	CHANNEL_MAILDIR,
	CHANNEL_SENDMAIL,
	CHANNEL_PATCHWORK,
	CHANNEL_GITHUB_REVIEW,
	CHANNEL_GITHUB_CHECK,
	CHANNEL_GITHUB_STATUS,
	CHANNEL_KINDS
} ChannelKind;

/* By ChannelKind, the values of publications.channel. It ends with NULL. */
extern const char *const channel_names[];

typedef struct {
	char *list;

	/* The key's value: a path, a project or "true". NULL where it is off.
	 */
	char *channels[CHANNEL_KINDS];

	char *from_name, *from_address; /* are set if a channel is of mail */
	GStrv to, opted_out;		/* never NULL */
	gboolean to_author;
	guint64 embargo_hours;
	char *web_url; /* or NULL */
} Policy;

/* A new array of Policy, in the file's order. Any mistake in it fails. */
GPtrArray *policies_load(const char *path, GError **error);

/* Whether it is a bare address, which cannot be taken for an option or a file.
 */
gboolean is_plain_address(const char *text);
