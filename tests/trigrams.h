/*
 * tests/trigrams.h - whether a line satisfies a query, without an index
 */
#pragma once

#include "common/postings/trigram.h"

static inline gboolean
holds_trigram(const char *line, gsize length, Trigram wanted)
{
	Trigram trigram = 0;

	for (gsize i = 0; i < length; i++) {
		trigram = trigram_shift(trigram, line[i]);
		if (i >= 2 && trigram == wanted)
			return TRUE;
	}
	return FALSE;
}

static inline gboolean
satisfies(const TrigramQuery *query, const char *line, gsize length)
{
	guint held = 0;

	for (guint i = 0; i < query->trigrams->len; i++)
		held += holds_trigram(
			line, length,
			g_array_index(query->trigrams, Trigram, i));
	for (guint i = 0; i < query->children->len; i++)
		held += satisfies(g_ptr_array_index(query->children, i), line,
				  length);
	if (query->op == TRIGRAM_ONE_OF)
		return held > 0;
	return held == query->trigrams->len + query->children->len;
}
