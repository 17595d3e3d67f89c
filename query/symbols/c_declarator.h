/*
 * query/symbols/c_declarator.h - which name a declaration of C declares
 *
 * Macros stand before, between and after the parts of a declaration, and
 * nothing says which words they are. So the name is told by its place and its
 * spelling. Each function looks at the tokens from "from" up to "to".
 */
#pragma once

#include "query/symbols/c_readings.h"
#include "query/symbols/words.h"

typedef struct {
	guint32 name, last; /* the same token, but for "operator==" */
	guint32 parameters; /* a function's "("; otherwise 0 */
	gboolean has_type;  /* one stands before the name */
	guint32 maker;	    /* the macro of "int MACRO(name)(void)"; or 0 */
} Declarator;

/* In the heading of a body. Its name is 0 if that is no function's. */
Declarator declarator_of_function(const Reading *reading, guint32 from,
				  guint32 to);

typedef enum {
	TYPE_IS_WITHIN,
	TYPE_CAME_BEFORE, /* as for the "b" of "int a, b" */
} TypePlace;

/* In a declaration, less its initial value. Its name is 0 if there is none. */
Declarator declarator_of(const Reading *reading, guint32 from, guint32 to,
			 TypePlace type, gboolean is_typedef);

/* Whether a parenthesis starts like "(void)" or "(int count". */
gboolean opens_parameters(const Reading *reading, guint32 open);

/* Whether a token can stand in a declaration, outside brackets. */
gboolean fits_declaration(const Reading *reading, guint32 at);

static inline Keyword
keyword_at(const Reading *reading, guint32 at)
{
	return is_word_at(reading, at) ? keyword_of(text_at(reading, at)) :
					 KEYWORD_NONE;
}

/* A word that is no keyword. */
static inline gboolean
is_name_at(const Reading *reading, guint32 at)
{
	return is_word_at(reading, at) &&
	       keyword_of(text_at(reading, at)) == KEYWORD_NONE;
}

/* Whether the token is a "(" that is closed. */
static inline gboolean
opens_group(const Reading *reading, guint32 at)
{
	return mark_at(reading, at) == '(' && reading->closers[at];
}
