#include "query/review/checks/units.h"

static void
unit_free(gpointer data)
{
	Unit *unit = data;

	code_clear(&unit->code);
	g_clear_pointer(&unit->included, g_array_unref);
	if (unit->source)
		cached_unref(unit->source);
	else
		outline_clear(&unit->own);
	g_free(unit);
}

static Unit *
add_stored(Units *units, const char *path, Source *source)
{
	Unit *unit = g_new(Unit, 1);

	*unit = (Unit){ .path = path,
			.outline = &source->outline,
			.before = unit,
			.source = cached_ref(source) };
	g_ptr_array_add(units->all, unit);
	return unit;
}

static gboolean
add_changed(Units *units, const DraftFile *file, GError **error)
{
	const TreeEntry *entry = tree_find(units->search.tree, file->path);
	g_autoptr(Source) source = source_of_file(
		units->search.store,
		(SourceId){ entry ? entry->version : 0, file->path }, error);
	if (!source)
		return FALSE;

	Span text = draft_file_text(file);
	Unit *unit = g_new(Unit, 1);

	*unit = (Unit){ .path = file->path,
			.outline = &unit->own,
			.before = add_stored(units, file->path, source) };
	outline_init(&unit->own, text, language_of(file->path, text));
	g_ptr_array_add(units->all, unit);
	g_ptr_array_add(units->changed, unit);
	g_hash_table_insert(units->by_path, file->path, unit);
	return TRUE;
}

gboolean
units_open(Units *units, ToolCall *call, Store *store, CommitId base,
	   const GPtrArray *patches, GError **error)
{
	gboolean applies;

	*units = (Units){ .draft = draft_new(call, store, base, 0, error),
			  .changed = g_ptr_array_new(),
			  .by_path = g_hash_table_new(g_str_hash, g_str_equal),
			  .all = g_ptr_array_new_with_free_func(unit_free) };
	if (!units->draft || !draft_try(units->draft, patches, &applies, error))
		return FALSE;
	units->search = (SourceSearch){ .call = call,
					.store = store,
					.tree = units->draft->tree };

	g_autoptr(GList) paths =
		g_list_sort(g_hash_table_get_keys(units->draft->files),
			    (GCompareFunc)strcmp);

	for (GList *path = paths; applies && path; path = path->next) {
		const DraftFile *file =
			g_hash_table_lookup(units->draft->files, path->data);

		if (file->step > 0 && path_may_be_source(file->path) &&
		    (!tool_check_time(call, error) ||
		     !add_changed(units, file, error)))
			return FALSE;
	}
	return TRUE;
}

void
units_clear(Units *units)
{
	g_clear_pointer(&units->changed, g_ptr_array_unref);
	g_clear_pointer(&units->by_path, g_hash_table_unref);
	g_clear_pointer(&units->all, g_ptr_array_unref);
	g_clear_pointer(&units->draft, draft_free);
}

const Code *
unit_code(const Unit *unit)
{
	if (!unit->code.tokens)
		code_init((Code *)&unit->code, unit->outline);
	return &unit->code;
}

typedef struct {
	Units *units;
	GPtrArray *found;
} Gathering;

static void
gather(const TreeEntry *entry, Source *source, gpointer data)
{
	const Gathering *gathering = data;
	GHashTable *by_path = gathering->units->by_path;
	Unit *unit = g_hash_table_lookup(by_path, entry->name);

	if (!unit) {
		unit = add_stored(gathering->units, entry->name, source);
		g_hash_table_insert(by_path, (gpointer)entry->name, unit);
	}
	if (unit->before == unit)
		g_ptr_array_add(gathering->found, unit);
}

GPtrArray *
units_with_name(Units *units, const char *name, GError **error)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new();

	for (guint i = 0; i < units->changed->len; i++) {
		Unit *unit = units->changed->pdata[i];

		if (span_find(unit->outline->text, name) ||
		    span_find(unit->before->outline->text, name))
			g_ptr_array_add(found, unit);
	}
	if (!sources_with_name(&units->search, name, gather,
			       &(Gathering){ units, found }, error))
		return NULL;

	/* A file that was not read may have a definition. */
	if (units->search.cut_short) {
		tool_fail_late(units->search.call, error);
		return NULL;
	}
	return g_steal_pointer(&found);
}
