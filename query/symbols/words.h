/*
 * query/symbols/words.h - what a word of C says by itself
 */
#pragma once

#include "common/span.h"

/* A list for span_is_one_of() and its kin. */
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

typedef enum {
	KEYWORD_NONE,
	KEYWORD_TYPE,	   /* int */
	KEYWORD_TAG,	   /* struct */
	KEYWORD_QUALIFIER, /* static, const, typedef */
	KEYWORD_ATTRIBUTE, /* __attribute__, with its parentheses */
	KEYWORD_TYPEOF,	   /* a type, with its parentheses */
	KEYWORD_STATEMENT, /* if, return, sizeof */
} Keyword;

/* Words of C++ that C programs use as names, such as "class", are none. */
Keyword keyword_of(Span word);

gboolean span_is_one_of(Span span, const char *const *words);

/* Whether it has no lower-case letter, as is the custom for a macro. */
gboolean is_macro_like(Span word);

/* Whether it may well be a macro for an attribute: UNUSED, or __init. */
gboolean is_attribute_like(Span word);
