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

/* How many arguments something takes, or has. */
typedef struct {
	guint least, most;
} Arity;

#define ANY_ARITY ((Arity){ 0, G_MAXUINT })

static inline gboolean
arities_meet(Arity a, Arity b)
{
	return a.least <= b.most && b.least <= a.most;
}

static inline gboolean
definition_is_macro_with_parameters(const Definition *definition)
{
	Span rest = span_between(span_end(definition->written),
				 span_end(definition->text));

	return definition->kind == DEFINES_MACRO && span_starts(rest, "(");
}

/* ANY_ARITY where the text does not tell, as for a pointer to a function. */
Arity definition_arity(const Code *code, const Definition *definition);

/* The same for the arguments of a call, or the parameters of a prototype. */
Arity mention_arity(const Code *code, const Mention *mention);

/*
 * Whether it would not compile without a definition. That is not so for a name
 * that is only tested, as by #ifdef; nor for a label, a parameter, a local
 * variable, a pointer to a struct, or anything under "#if 0".
 */
gboolean mention_needs_definition(const Code *code, const Mention *mention);

/* Whether it is under an #if that asks for it, as "#ifndef HAVE_STRLCPY". */
gboolean definition_is_fallback(const Code *code, const Definition *definition);

/* Whether it has an #include of a file with that base name. */
gboolean code_includes(const Code *code, const char *base_name);
