/*
 * query/symbols/finders.h - the steps that fill an Outline, for this folder
 *
 * "code" is an array of Token without the comments. "tokens" has them too.
 */
#pragma once

#include "query/symbols/outline.h"
#include "query/symbols/tokens.h"

/* mentions.c: each name, with the role that its neighbours suggest. */
void mentions_find(Outline *outline, const GArray *code);

/* These two know better. The first also makes the name a ROLE_DEFINITION. */
void outline_define(Outline *outline, Definition definition);
void outline_declare(Outline *outline, Span name);

/* c_definitions.c */
void c_find_definitions(Outline *outline, const GArray *code);

/* The name that a macro such as SYSCALL_DEFINE3 makes of its first argument. */
Span outline_pasted_name(Outline *outline, Span macro, Span argument);

/* layout.c: for the languages whose definitions begin with a keyword. */
void layout_find_definitions(Outline *outline, const GArray *tokens);

/* comments.c */
void comment_find(const Outline *outline, const GArray *tokens,
		  Definition *definition);

/* The index of the first token that ends after a byte of the text. */
guint token_index_at(Span text, const GArray *tokens, const char *at);
