/*
 * query/code/symbol.h - the definitions of a name in a tree
 */
#pragma once

#include "query/code/source.h"

/* It holds a reference to its source. */
typedef struct {
	const TreeEntry *entry;
	Source *source;
	const Definition *definition;
} Symbol;

typedef struct {
	GArray *list; /* of Symbol: the likeliest first, then by path */
	guint hidden; /* how many more the asking file cannot mean */
	guint users; /* how many of the files that were read mention the name */
} Symbols;

void symbols_clear(Symbols *symbols);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Symbols, symbols_clear)

static inline const Symbol *
symbols_at(const Symbols *symbols, guint index)
{
	return &g_array_index(symbols->list, Symbol, index);
}

/*
 * Lists every definition of a name, unless an "asking" file is given. If that
 * has private definitions, only those are listed. If not, the private ones of
 * other files are left out, unless there are no others.
 */
gboolean symbols_find(SourceSearch *search, const char *name,
		      const TreeEntry *asking, Symbols *symbols,
		      GError **error);

/* The same in two steps, for a caller that reads the files anyway. */
void symbols_add_from(Symbols *symbols, const char *name,
		      const TreeEntry *entry, Source *source);
void symbols_rank(Symbols *symbols, const char *name, const TreeEntry *asking);

/* Lower for a definition that a bare name more likely means. */
guint symbol_rank(const Symbol *symbol, const char *name);

/* Whether it is static or a macro, and in no header: no other file sees it. */
gboolean definition_is_private(const Definition *definition, const char *path);
