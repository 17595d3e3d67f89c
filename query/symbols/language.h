/*
 * query/symbols/language.h - what a file is written in
 */
#pragma once

#include "common/span.h"

/* Languages that have the same comments and strings share a value. */
typedef enum {
	LANGUAGE_UNKNOWN, /* prose and data too */
	LANGUAGE_C,	  /* also C++, Java, C#, and yacc and lex files */
	LANGUAGE_PERL,
	LANGUAGE_PYTHON,
	LANGUAGE_SHELL,
	LANGUAGE_SQL,
	LANGUAGE_JAVASCRIPT, /* also TypeScript and PHP */
	LANGUAGE_GO,
	LANGUAGE_RUST,
	LANGUAGE_TCL, /* also awk and Ruby */
} Language;

/*
 * By the ending of the path, or else by the "#!" line that the text starts
 * with. The text may be empty.
 */
Language language_of(const char *path, Span text);

/* Whether only its text can tell: the file's name has no ending. */
gboolean language_needs_text(const char *path);

/* Whether other files include it, and so can use what it defines as static. */
gboolean path_is_header(const char *path);
