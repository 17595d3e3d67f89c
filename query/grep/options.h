/*
 * query/grep/options.h - options as GNU programs read them
 *
 * Like getopt_long(), but with no global state: long names and their
 * prefixes, bundled letters, any order, and "--".
 */
#pragma once

#include <glib.h>

typedef enum {
	VALUE_NONE,
	VALUE_REQUIRED,
	VALUE_OPTIONAL, /* only as --name=value */
} OptionValue;

/* Keys from here on have no letter. */
enum {
	OPTION_NUMBER = 256, /* "-5", if the table has it */
	OPTION_FIRST_LONG,
};

typedef struct {
	int key; /* its letter, if it has one; 0 ends a table */
	const char *name;
	OptionValue value;
} Option;

/* "value" is NULL if there is none, and lives only as long as the call. */
typedef gboolean (*OptionFunc)(gpointer data, int key, const char *value,
			       GError **error);

/*
 * Calls "func" for each option after words[0], and appends the other words,
 * borrowed, to "operands". An error's message starts with words[0].
 */
gboolean options_read(char *const *words, const Option *table, OptionFunc func,
		      gpointer data, GPtrArray *operands, GError **error);

/* Digits alone; a huge number saturates. "what" names it in the message. */
gboolean option_count(const char *text, const char *what, gint64 *count,
		      GError **error);
