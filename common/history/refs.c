#include "common/history/refs.h"

#include "common/history/fence.h"
#include "common/project/reader.h"

static void
refs_clear(gpointer refs)
{
	PQclear(((Refs *)refs)->rows);
	free(((Refs *)refs)->branches_then);
}

static gpointer
load_refs(Store *store, GError **error)
{
	static const char sql[] =
		"SELECT kind = 'tag', name, commit, version, alias"
		"  FROM annals_store.history_ref WHERE generation = $1 ORDER BY rank";

	if (reader_is_fenced() && !store_graph(store, error))
		return NULL;

	PGresult *rows = store_query(store, sql, NULL, error);
	if (!rows)
		return NULL;

	int count = PQntuples(rows);
	Refs *refs = cached_new(sizeof *refs + count * sizeof(Ref), refs_clear);
	refs->cached.size += PQresultMemorySize(rows);
	refs->rows = rows;
	refs->branches_then = NULL;
	refs->count = count;
	if (count == 0 && store->last_commit > 0) {
		store_damaged(error, "ref", 1);
		cached_unref(refs);
		return NULL;
	}
	for (int i = 0; i < count; i++) {
		Ref *ref = &refs->refs[i];

		*ref = (Ref){ db_get_bool(rows, i, 0), db_get_text(rows, i, 1),
			      db_get_int(rows, i, 2), db_get_text(rows, i, 3),
			      db_get_text(rows, i, 4) };
		if (ref->commit == 0 || ref->commit > store->last_commit) {
			store_damaged(error, "commit", ref->commit);
			cached_unref(refs);
			return NULL;
		}
	}
	if (reader_is_fenced() && count > 0)
		fence_cut_refs(refs, store_graph(store, NULL));
	return refs;
}

const Refs *
store_refs(Store *store, GError **error)
{
	return store_keep(store, CACHED_REFS, load_refs, error);
}

const Ref *
refs_named(const Refs *refs, const char *name)
{
	for (guint i = 0; i < refs->count; i++)
		if (g_str_equal(refs->refs[i].name, name))
			return &refs->refs[i];
	return NULL;
}

guint32 *
refs_owners(const Ref *refs, guint count, const Graph *graph)
{
	gsize size = (graph_last(graph) + 1) * sizeof(guint32);
	guint32 *owners = memset(g_malloc(size), 0xff, size);

	for (guint i = count; i-- > 0;)
		owners[refs[i].commit] = i;
	for (CommitId id = graph_last(graph); id > 0; id--) {
		CommitId parent;

		for (guint32 n = 0; (parent = graph_parent(graph, id, n)); n++)
			owners[parent] = MIN(owners[parent], owners[id]);
	}
	return owners;
}

Bitset *
refs_reachable(const Refs *refs, const Graph *graph, gboolean with_tags)
{
	Bitset *commits = bitset_new(graph_last(graph));

	for (guint i = 0; i < refs->count; i++)
		if (with_tags || !refs->refs[i].is_tag)
			bitset_add(commits, refs->refs[i].commit);
	graph_add_ancestors(graph, commits);
	return commits;
}
