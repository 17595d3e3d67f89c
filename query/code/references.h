/*
 * query/code/references.h - where a name is used, and what a function uses
 *
 * Names are matched as they are spelt, without types. So a call through a
 * pointer is a call of the pointer's name, not of what it points to.
 */
#pragma once

#include "query/code/symbol.h"

/* A tree is cut once it has followed so many functions, or is so long. */
#define MAX_TREE_FUNCTIONS 200
#define MAX_TREE_REFERENCES 5000

typedef struct {
	const char *name;
	const TreeEntry *asking; /* as for symbols_find(); may be NULL */
	gboolean goes_to_callees;
	guint roles; /* a bit for each Role that is wanted */
	guint depth; /* 1 for the name's own references */
} ReferenceQuery;

typedef struct {
	const TreeEntry *entry;
	guint32 offset, line; /* of the name; lines count from 0 */
	Role role;
	guint depth;
	const char *name;
	const char *function; /* or the macro that it is in; may be NULL */
	const char *within;   /* otherwise the variable or type; may be NULL */
} Reference;

/* A function that the tree names, but was cut before it could follow. */
typedef struct {
	const char *name;
	const TreeEntry *entry; /* where it is named */
	guint depth;		/* that its references would have */
} Unfollowed;

typedef struct {
	/*
	 * Of Reference, by path and line. Those of a function come right after
	 * the references that led to it, and only the first time.
	 */
	GArray *list;
	GArray *unfollowed;
	Symbols symbols; /* the name's definitions */
	GStringChunk *names;
} References;

/* The search's filter chooses references. Definitions are found without it. */
gboolean references_find(SourceSearch *search, const ReferenceQuery *query,
			 References *references, GError **error);
void references_clear(References *references);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(References, references_clear)
