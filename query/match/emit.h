/*
 * query/match/emit.h - a parsed pattern, in the syntax of an engine
 */
#pragma once

#include "query/match/tree.h"

typedef struct {
	char *text;	   /* for the caller to g_free(); NULL if too large */
	gboolean too_wide; /* it also matches some lines that it should not */
} Re2Source;

/*
 * Whether RE2 knows all that the tree says of characters beyond ASCII: without
 * being told of Unicode properties, or only once it is, or never.
 */
typedef enum {
	UNICODE_PLAIN,
	UNICODE_PROPERTIES,
	UNICODE_WORDS,
} UnicodeNeed;

UnicodeNeed emit_unicode_need(const SyntaxTree *tree);

/*
 * For text of many lines. Properties are written in full only if "complete";
 * word edges are always those of ASCII.
 */
Re2Source emit_re2(const SyntaxTree *tree, gboolean complete);

/* For one line; for the caller to g_free(). */
char *emit_pcre(const SyntaxTree *tree);
