#include "query/code/symbol.h"

typedef struct {
	Symbols *symbols;
	const char *name;
	const TreeEntry *asking;
} Lookup;

static void
symbol_clear(gpointer symbol)
{
	cached_unref(((Symbol *)symbol)->source);
}

void
symbols_clear(Symbols *symbols)
{
	g_clear_pointer(&symbols->list, g_array_unref);
}

static GArray *
list_of(Symbols *symbols)
{
	if (!symbols->list) {
		symbols->list = g_array_new(FALSE, FALSE, sizeof(Symbol));
		g_array_set_clear_func(symbols->list, symbol_clear);
	}
	return symbols->list;
}

gboolean
definition_is_private(const Definition *definition, const char *path)
{
	return (definition->is_static || definition->kind == DEFINES_MACRO) &&
	       !path_is_header(path);
}

static gboolean
is_mentioned(const Outline *outline, const char *name)
{
	Span wanted = span_of(name_without_scope(name));

	for (guint i = 0; i < outline->mentions->len; i++)
		if (mention_is(outline, outline_mention(outline, i), wanted))
			return TRUE;
	return FALSE;
}

void
symbols_add_from(Symbols *symbols, const char *name, const TreeEntry *entry,
		 Source *source)
{
	const Outline *outline = &source->outline;
	const Definition *last = NULL;

	symbols->users += is_mentioned(outline, name);
	for (guint i = 0; i < outline->definitions->len; i++) {
		const Definition *next = outline_definition(outline, i);

		if (!definition_is_named(next, name) &&
		    !definition_is_made_by(next, name))
			continue;

		/* "typedef struct name { ... } name;" defines one thing. */
		if (!last || last->text.data != next->text.data ||
		    last->kind != next->kind)
			g_array_append_val(
				list_of(symbols),
				((Symbol){ entry, cached_ref(source), next }));
		last = next;
	}
}

guint
symbol_rank(const Symbol *symbol, const char *name)
{
	const Definition *definition = symbol->definition;
	Language language = symbol->source->outline.language;
	gboolean is_doubtful = language == LANGUAGE_UNKNOWN ||
			       !definition_is_named(definition, name);

	/* An SQL function mostly gives its name to one that is written in C. */
	return is_doubtful * (DEFINES_MEMBER + 1) +
	       MAX(definition->kind,
		   language == LANGUAGE_SQL ? DEFINES_TYPE : DEFINES_FUNCTION);
}

static int
compare_symbols(gconstpointer a, gconstpointer b, gpointer data)
{
	const Symbol *left = a, *right = b;
	const Lookup *lookup = data;

	if ((left->entry == lookup->asking) != (right->entry == lookup->asking))
		return left->entry == lookup->asking ? -1 : 1;
	return (int)symbol_rank(left, lookup->name) -
	       (int)symbol_rank(right, lookup->name);
}

static gboolean
is_private(const Symbol *symbol)
{
	return definition_is_private(symbol->definition, symbol->entry->name);
}

/* For "Lock.owner", a plain "owner" counts only if Lock has none. */
static void
keep_scoped(GArray *list)
{
	gboolean has_scoped = FALSE;

	for (guint i = 0; i < list->len; i++)
		has_scoped |=
			g_array_index(list, Symbol, i).definition->scope.size >
			0;
	for (guint i = list->len; has_scoped && i-- > 0;)
		if (g_array_index(list, Symbol, i).definition->scope.size == 0)
			g_array_remove_index(list, i);
}

void
symbols_rank(Symbols *symbols, const char *name, const TreeEntry *asking)
{
	GArray *list = list_of(symbols);
	gboolean has_own = FALSE, has_visible = FALSE;

	if (name_without_scope(name) > name + strspn(name, ":."))
		keep_scoped(list);
	g_array_sort_with_data(list, compare_symbols,
			       &(Lookup){ symbols, name, asking });
	for (guint i = 0; asking && i < list->len; i++) {
		const Symbol *symbol = symbols_at(symbols, i);

		has_own |=
			symbol->entry == asking &&
			(is_private(symbol) || symbol->definition->is_static);
		has_visible |= symbol->entry == asking || !is_private(symbol);
	}
	for (guint i = list->len; has_visible && i-- > 0;) {
		const Symbol *symbol = symbols_at(symbols, i);

		if (symbol->entry != asking &&
		    (has_own || is_private(symbol))) {
			g_array_remove_index(list, i);
			symbols->hidden++;
		}
	}
}

static void
add_definitions(const TreeEntry *entry, Source *source, gpointer data)
{
	const Lookup *lookup = data;

	symbols_add_from(lookup->symbols, lookup->name, entry, source);
}

gboolean
symbols_find(SourceSearch *search, const char *name, const TreeEntry *asking,
	     Symbols *symbols, GError **error)
{
	if (!sources_with_name(search, name, add_definitions,
			       &(Lookup){ symbols, name, asking }, error))
		return FALSE;
	symbols_rank(symbols, name, asking);
	return TRUE;
}
