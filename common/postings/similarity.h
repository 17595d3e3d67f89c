/*
 * common/postings/similarity.h - how alike two names are, as pg_trgm has it
 */
#pragma once

#include <glib.h>

/*
 * The share of the two texts' trigrams that both have, from 0 to 1. Trigrams
 * are taken from each word, padded with spaces; ASCII case is ignored.
 */
double text_similarity(const char *one, const char *other);
