/*
 * query/grep/words.h - reading and expanding one word of a command line
 */
#pragma once

#include <glib.h>

/*
 * Reads from *text up to a blank or an operator. Returns the word escaped, as
 * shell.h describes, for the caller to g_free().
 */
char *word_read(const char **text, GError **error);

/* What braces have made so far, in all of a line's commands. */
typedef struct {
	gsize words, bytes;
} BraceTally;

/* Appends the words that an escaped word's braces make, as bash does. */
gboolean word_expand_braces(const char *word, BraceTally *tally,
			    GPtrArray *words, GError **error);

/* Fails with a message that says what the language has instead. */
gboolean shell_refuse(const char *what, GError **error);
