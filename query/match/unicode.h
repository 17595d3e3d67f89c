/*
 * query/match/unicode.h - the named sets of characters, and letter case
 *
 * Properties come from PCRE2's tables and case mappings from GLib's.
 */
#pragma once

#include "query/match/charset.h"

/* Whose idea of a letter, a digit or a space applies. */
typedef enum {
	ALPHABET_ASCII,
	ALPHABET_UNICODE, /* ripgrep's: Unicode Technical Standard 18 */
	ALPHABET_POSIX,	  /* the C.UTF-8 locale's */
} Alphabet;

/*
 * These fill an empty set, or return FALSE for an unknown name. A class is
 * "word" or one of POSIX's, such as "alpha".
 */
gboolean unicode_class(CharSet *set, const char *name, Alphabet alphabet);
gboolean unicode_property(CharSet *set, const char *name, gboolean any_case);

/*
 * The CharRanges beyond ASCII that a set's expression matches, for the caller
 * to unref; NULL if the expression is too large.
 */
GArray *unicode_members(const char *expression);

#define MAX_CASES 8

/* Stores the characters that equal "c" but for case, and counts them. */
guint unicode_cases(gunichar c, CaseFold fold, gunichar cases[MAX_CASES]);
