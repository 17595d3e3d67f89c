/*
 * indexer/phrase.h - turns of English that the indexer looks for in prose
 *
 *	static Phrase thanks = { .pattern = "\\bthank(?:s| you)\\b" };
 *
 *	if (phrase_is_in(&thanks, sentence))
 *
 * A pattern is a constant in PCRE's syntax, and case makes no difference. It is
 * compiled at its first use. Any thread may call this.
 */
#pragma once

#include "common/span.h"

typedef struct {
	const char *pattern;
	GRegex *regex;
} Phrase;

gboolean phrase_is_in(Phrase *phrase, Span text);
