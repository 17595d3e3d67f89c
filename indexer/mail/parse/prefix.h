/*
 * indexer/mail/parse/prefix.h - the words of "[RFC PATCH net-next v2 03/12]"
 *
 * Senders write them in any order and case, in one pair of brackets or several,
 * and often without spaces. A word counts only if all of it is understood. So
 * "PATCHv2" gives a version, and "v4l-utils" is a name.
 */
#pragma once

#include "common/span.h"

typedef struct {
	Span version;	 /* without its v; empty if none */
	int part, total; /* both -1 if none */
	gboolean is_patch, is_rfc;

	/* A word such as "stable" or "6.1.y" says that it is a backport. */
	gboolean is_backport;

	/*
	 * Hashes of the other words, which name a list, a project or a branch,
	 * and of the release numbers among them. Each is 0 if there are none.
	 */
	guint32 names, releases;
} Prefix;

#define PREFIX_EMPTY ((Prefix){ .part = -1, .total = -1 })

/* Adds what some words say. Returns FALSE if any of them is a name. */
gboolean prefix_read(Prefix *prefix, Span words);

/* Adds one word as a name. */
void prefix_add_name(Prefix *prefix, Span word);

/* Takes a version such as "6.1" for the name of a release, and no version. */
void prefix_make_decimal_a_release(Prefix *prefix);
