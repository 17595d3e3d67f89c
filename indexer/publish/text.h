/*
 * indexer/publish/text.h - a review in plain text
 *
 * A model wrote some of it, after reading a stranger's patch. So its lines are
 * indented and filled anew, and none can be read as a trailer, a diff or
 * Markdown. Dismissed findings are never shown or counted.
 */
#pragma once

#include "indexer/publish/channel.h"

/* For checks, best first. Only a check that needs no model can fail one. */
typedef enum {
	VERDICT_CLEAN,
	VERDICT_WARNING,
	VERDICT_PARTIAL,
	VERDICT_FAILURE,
} Verdict;

Verdict review_verdict(const json_t *review);

/* Whether it has an open error or warning. */
gboolean review_has_faults(const json_t *review);

/* A short sentence, as "Found 1 error, 2 warnings." The caller frees it. */
char *review_summary(const json_t *review);

/* The series' page in the web reader, for the caller to free; or NULL. */
char *publication_url(const Publication *item);

gboolean finding_is_shown(const json_t *finding);

/* These append lines that each begin with four spaces. */
void text_add_paragraph(GString *out, const char *text);
void text_add_evidence(GString *out, const json_t *owner);
void text_add_finding(GString *out, const json_t *finding);

/* Says who wrote it, and where to read more. */
void text_add_footer(GString *out, const Publication *item);
