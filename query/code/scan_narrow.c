/*
 * query/code/scan_narrow.c - from paths to the files that have had them
 */
#include "query/code/scan.h"

#include "common/history/refs.h"

static gboolean
add_families(const Scanner *scanner, const Ids *paths, Bitset *families,
	     GError **error)
{
	/* Files come to a path, and leave it, by these changes. */
	static const char sql[] =
		"SELECT v.lineage FROM history_change c, LATERAL ("
		"    SELECT lineage FROM history_version WHERE generation = $1"
		"       AND id IN (c.version, c.old_version) OFFSET 0) v"
		" WHERE c.generation = $1"
		"   AND (c.path = ANY ($2) AND (c.old_version = 0 OR c.irregular = 2)"
		"     OR c.old_path <> c.path AND (c.path = ANY ($2) OR c.old_path = ANY ($2)))";
	Store *store = scanner->store;
	g_autoptr(PGresult) rows = store_query(store, sql, paths, error);

	for (int i = 0; rows && i < PQntuples(rows); i++)
		bitset_add(families, segments_family(scanner->segments,
						     MIN(db_get_int(rows, i, 0),
							 store->last_lineage)));
	return rows != NULL;
}

/* A merge can move files too, as when it brings in a project as a folder. */
static gboolean
add_merged_in(const Scanner *scanner, const Ids *paths, Bitset *families,
	      Ids *names, GError **error)
{
	Store *store = scanner->store;
	const Refs *refs = store_refs(store, error);
	g_autoptr(Tree) tree =
		refs ? store_tree(store, refs->refs[0].commit, error) : NULL;
	g_autoptr(Ids) ids = ids_new();

	if (!tree)
		return FALSE;
	for (const TreeEntry *entry = tree->entries;
	     entry < tree->entries + tree->count; entry++) {
		LineageId family =
			segments_family(scanner->segments, entry->lineage);

		if (!bitset_has(families, family) &&
		    ids_contain(paths, entry->path)) {
			bitset_add(families, family);
			ids_add(ids, entry->version);
		}
	}

	g_autoptr(GPtrArray) versions =
		store_versions(store, ids_data(ids), ids->len, error);
	for (guint i = 0; versions && i < versions->len; i++)
		ids_add(names, ((const Version *)versions->pdata[i])->path);
	return versions != NULL;
}

static gboolean
add_earlier_names(Store *store, Ids *names, GError **error)
{
	static const char sql[] =
		"SELECT path, old_path FROM history_change"
		" WHERE generation = $1 AND old_path <> path ORDER BY commit DESC";
	g_autoptr(PGresult) rows = store_query(store, sql, NULL, error);

	ids_sort(names);
	for (int i = 0; rows && i < PQntuples(rows); i++) {
		PathId earlier = db_get_int(rows, i, 1);

		if (ids_contain(names, db_get_int(rows, i, 0)) &&
		    !ids_contain(names, earlier))
			g_array_insert_val(names, ids_position(names, earlier),
					   earlier);
	}
	return rows != NULL;
}

Ids *
scanner_narrow(Scanner *scanner, const Ids *paths, GError **error)
{
	Store *store = scanner->store;
	g_autofree Bitset *families = bitset_new(store->last_lineage);
	g_autoptr(Ids) names =
		g_array_append_vals(ids_new(), paths->data, paths->len);

	if (!add_families(scanner, paths, families, error) ||
	    !add_merged_in(scanner, paths, families, names, error) ||
	    !add_earlier_names(store, names, error))
		return NULL;

	bitset_foreach(id, scanner->blocks, store->last_block + 1)
		if (!bitset_has(families,
				scanner->segments->family_of_block[id]))
			bitset_remove(scanner->blocks, id);
	return g_steal_pointer(&names);
}
