/*
 * indexer/mail/parse/diffs.h - where a text's diffs are, and what they change
 */
#pragma once

#include "indexer/mail/parse/rules.h"

typedef struct {
	Span span; /* from the first header to the last hunk; empty if none */
	GPtrArray *paths;
	guint added, removed;
} Diffs;

/*
 * Takes the diffs off "text": all, or with "until_prose" those before the
 * first paragraph that stands between two files.
 */
Diffs diffs_take(const MailRules *rules, Span *text, gboolean until_prose);
void diffs_clear(Diffs *diffs);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Diffs, diffs_clear)

GStrv diffs_steal_paths(Diffs *diffs);

/*
 * Redacts a text's prose, its diffs' headers and their hunks, each as such.
 * Sets *originals, unless that is NULL, to its redacted_originals().
 */
void diffs_redact(const MailRules *rules, GString *text, GStrv *originals);

/* Whether the text has a hunk that names no file, such as diff(1)'s "3c3". */
gboolean diffs_are_plain(Span text);
