/*
 * query/cypher/compiler.h - the memory and the errors of one compilation
 *
 * All memory belongs to the Compiler and is freed with it, so an error can jump
 * straight out of the recursion, as in PostgreSQL. Therefore no code in this
 * folder may hold other memory, or a g_autoptr, across a call that can refuse.
 */
#pragma once

#include <setjmp.h>

#include "query/cypher/cypher.h"

typedef struct {
	const CypherGraph *graph;
	const char *text;
	GPtrArray *parameters;
	GPtrArray *blocks, *lists;
	gsize used; /* bytes in the blocks */
	int aliases;
	char **note;
	GError **error;
	jmp_buf refused;
} Compiler;

/* "at" points into the text, or is NULL. A hint may follow on a second line. */
G_NORETURN void cy_refuse(Compiler *c, const char *at, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
G_NORETURN void cy_exceed(Compiler *c, const char *at, const char *what,
			  int limit);

/* For what is valid, but surely a mistake. Only the first note is kept. */
void cy_note(Compiler *c, const char *at, const char *what);

/* Zeroed. */
void *cy_alloc(Compiler *c, gsize size);
#define cy_new(c, Type) ((Type *)cy_alloc(c, sizeof(Type)))

const char *cy_format(Compiler *c, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *cy_copy(Compiler *c, const char *start, const char *end);

GPtrArray *cy_list(Compiler *c);
void cy_add(GPtrArray *list, const void *item);
const char *cy_join(Compiler *c, const GPtrArray *texts, const char *separator);

/* A name for a table or a column that no other has. */
const char *cy_alias(Compiler *c, const char *prefix);

/* The SQL that stands for a string. */
const char *cy_parameter(Compiler *c, const char *text);
