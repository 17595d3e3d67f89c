/*
 * query/symbols/outline.h - what a file defines, and the names that it uses
 *
 * Nothing is compiled or preprocessed: it must work on one file of any
 * revision, with any macros. query/symbols/README.md gives the rules. An
 * Outline does not change once made, so any number of threads may read it.
 */
#pragma once

#include "query/symbols/language.h"

/* Where a name has several, a reader most likely means the earlier kind. */
typedef enum {
	DEFINES_FUNCTION,
	DEFINES_MACRO,
	DEFINES_TYPE,
	DEFINES_VARIABLE,
	DEFINES_ENUMERATOR,
	DEFINES_MEMBER,
} DefinitionKind;

/* By kind, and then NULL. */
extern const char *const definition_kind_names[];

typedef struct Definition Definition;

struct Definition {
	DefinitionKind kind;
	gboolean is_static;
	Span name;
	Span scope; /* the type that it is in; may be empty */

	/* These lie in the file. */
	Span written; /* the name; but "read" for SYSCALL_DEFINE3(read, ...) */
	Span maker;   /* that macro; empty unless one makes a function's name */
	Span text;    /* all of it */
	Span heading; /* its start, as far as the signature goes */
	Span comment; /* above it or beside it; may be empty */

	/* Lines count from 0, and "end" is past the last. */
	guint32 start, end;
	guint32 comment_start; /* "start", unless the comment is above */

	const Definition *parent; /* the innermost one that it starts within */
};

typedef enum {
	ROLE_CALL,
	ROLE_USE,
	ROLE_DECLARATION,
	ROLE_DEFINITION,
} Role;

/* A name in the code: not a keyword, and in no comment or string. */
typedef struct {
	guint32 offset, line;
	guint16 size;
	guint8 role;
} Mention;

/* Both arrays are in the order of the text. */
typedef struct {
	Span text;
	Language language;
	GArray *definitions, *mentions;
	GStringChunk *names; /* those that are not in the text */
} Outline;

/* Borrows the text, which may be any bytes, under 4 GiB. */
void outline_init(Outline *outline, Span text, Language language);
void outline_clear(Outline *outline);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outline, outline_clear)

/* About the memory that it takes, without the text. */
gsize outline_bytes(const Outline *outline);

static inline const Definition *
outline_definition(const Outline *outline, guint index)
{
	return &g_array_index(outline->definitions, Definition, index);
}

static inline const Mention *
outline_mention(const Outline *outline, guint index)
{
	return &g_array_index(outline->mentions, Mention, index);
}

static inline Span
mention_name(const Outline *outline, const Mention *mention)
{
	return (Span){ outline->text.data + mention->offset, mention->size };
}

static inline gboolean
mention_is(const Outline *outline, const Mention *mention, Span name)
{
	return mention->size == name.size &&
	       memcmp(outline->text.data + mention->offset, name.data,
		      name.size) == 0;
}

/* The index of the first mention that is at or after a byte of the text. */
guint outline_mention_from(const Outline *outline, const char *at);

/* The innermost definition that a byte of the text is in; or NULL. */
const Definition *outline_definition_at(const Outline *outline, const char *at);

/* The same for a function; else a macro, if the byte is outside all those. */
const Definition *outline_function_at(const Outline *outline, const char *at);

/* The same for a line. */
const Definition *outline_function_of_line(const Outline *outline,
					   guint32 line);

/*
 * Of those with that name, the first of the earliest kind. Failing that, the
 * first that a macro of that name makes; or NULL.
 */
const Definition *outline_find(const Outline *outline, const char *name);

/* A name may have its scope before it, as in "Lock::wait" and "Lock.owner". */
gboolean definition_is_named(const Definition *definition, const char *name);

/* The same, for a definition that is known by its parts. */
gboolean name_means(const char *asked, Span name, Span scope,
		    DefinitionKind kind);

/* Whether a macro of that name makes its name. */
static inline gboolean
definition_is_made_by(const Definition *definition, const char *name)
{
	return definition->maker.size > 0 && span_is(definition->maker, name);
}

/* The end of such a name, without the scope. */
const char *name_without_scope(const char *name);

/* Adds the words, one of which is in any text that defines a name. */
void name_add_spellings(const char *name, GStrvBuilder *spellings);

/* The heading on one line, without comments. The caller frees it. */
char *definition_signature(const Outline *outline,
			   const Definition *definition);
