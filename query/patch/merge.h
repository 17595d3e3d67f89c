/*
 * query/patch/merge.h - two changes to one text, made into one
 */
#pragma once

#include "common/span.h"

typedef enum {
	MERGE_LINES, /* as git does */
	MERGE_WORDS, /* so that both sides may change one line */
} MergeUnit;

/* Sets *merged to a new string, or to NULL if the changes conflict. */
gboolean merge_texts(Span ancestor, Span ours, Span theirs, MergeUnit unit,
		     GString **merged, GError **error);
