/*
 * query/symbols/usage.h - how a name of C is used, and how it may be
 *
 * These read the tokens around a Mention or a Definition of an Outline.
 */
#pragma once

#include "query/symbols/outline.h"
#include "query/symbols/tokens.h"

/* An outline with its tokens, comments aside. It borrows the outline. */
typedef struct {
	const Outline *outline;
	GArray *tokens;
} Code;

void code_init(Code *code, const Outline *outline);
void code_clear(Code *code);

/* C keeps these apart: "struct stat", "p->stat" and "stat()" are three names.
 */
typedef enum {
	NAMESPACE_ORDINARY,
	NAMESPACE_TAG,
	NAMESPACE_MEMBER,
} Namespace;

/* For a name that lies in the outline's text. */
Namespace namespace_at(const Code *code, const char *name);
Namespace definition_namespace(const Code *code, const Definition *definition);

#define MAX_TYPED_ARGUMENTS 8

/* The arguments that something takes, or has, as far as the text tells. */
typedef struct {
	guint least, most;

	/* For each that points to a struct, its tag. The others are empty. */
	Span structs[MAX_TYPED_ARGUMENTS];
} Arguments;

static inline gboolean
counts_fit(const Arguments *a, const Arguments *b)
{
	return a->least <= b->most && b->least <= a->most;
}

/* The first index at which they point to different structs, or -1. */
int find_other_struct(const Arguments *a, const Arguments *b);

static inline gboolean
arguments_fit(const Arguments *a, const Arguments *b)
{
	return counts_fit(a, b) && find_other_struct(a, b) < 0;
}

static inline gboolean
definition_is_macro_with_parameters(const Definition *definition)
{
	Span rest = span_between(span_end(definition->written),
				 span_end(definition->text));

	return definition->kind == DEFINES_MACRO && span_starts(rest, "(");
}

/* Whether it is a macro for one other name, as "#define open real_open" is. */
gboolean definition_is_alias(const Definition *definition);

/* A pointer to a function, say, takes any number. */
Arguments definition_arguments(const Code *code, const Definition *definition);

/* The same for the arguments of a call, or the parameters of a prototype. */
Arguments mention_arguments(const Code *code, const Mention *mention);

/*
 * Whether it would not compile without a definition. That is not so for a name
 * that is only tested, as by #ifdef; nor for a label, a parameter, a local
 * variable, a pointer to a struct, or anything under "#if 0".
 */
gboolean mention_needs_definition(const Code *code, const Mention *mention);

/* Whether it is under any #if. */
gboolean mention_is_conditional(const Code *code, const Mention *mention);

/* Whether it is there only if it is missing, as under "#ifndef HAVE_STRLCPY".
 */
gboolean definition_is_fallback(const Code *code, const Definition *definition);
