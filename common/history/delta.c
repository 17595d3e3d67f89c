#include "common/history/delta.h"

#include "common/history/checksum.h"
#include "common/pack.h"

Delta *
delta_new(CommitId base, gsize capacity)
{
	Delta *delta =
		cached_new(sizeof *delta + capacity * sizeof(DeltaEntry), NULL);

	delta->base = base;
	delta->count = 0;
	return delta;
}

void
delta_pack(GByteArray *out, const Delta *delta)
{
	DeltaEntry last = { 0 };

	for (guint32 i = 0; i < delta->count; last = delta->entries[i++]) {
		pack_uint(out, delta->entries[i].path - last.path);
		pack_uint(out, delta->entries[i].version);
		pack_int(out, (gint64)delta->entries[i].lineage - last.lineage);
	}
}

Delta *
delta_unpack(const Store *store, CommitId base, const guint8 *bytes, gsize size)
{
	Unpacker in = unpacker(bytes, size);
	Delta *delta = delta_new(base, size / 3);
	DeltaEntry entry = { 0 };

	while (unpack_more(&in)) {
		guint64 gap = unpack_uint(&in);

		/* delta_find() relies on the order. */
		if (gap == 0 || gap > G_MAXUINT32 - entry.path)
			unpack_reject(&in);
		entry.path += (guint32)gap;
		entry.version = (guint32)unpack_uint(&in);
		entry.lineage += (guint32)unpack_int(&in);
		if (in.damaged || entry.lineage > store->last_lineage) {
			cached_unref(delta);
			return NULL;
		}
		delta->entries[delta->count++] = entry;
	}
	return delta;
}

const DeltaEntry *
delta_find(const Delta *delta, PathId path)
{
	guint32 low = 0, high = delta->count;

	while (low < high) {
		guint32 middle = low + (high - low) / 2;

		if (delta->entries[middle].path == path)
			return &delta->entries[middle];
		if (delta->entries[middle].path < path)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

/* Adds the deltas from "commit" down to the empty tree. */
static gboolean
load_chain(Store *store, CommitId commit, GPtrArray *deltas, GError **error)
{
	static const char sql[] =
		"WITH RECURSIVE chain AS ("
		"  SELECT * FROM history_tree"
		"   WHERE generation = $1 AND commit = $2"
		"  UNION ALL"
		"  SELECT t.* FROM chain, LATERAL ("
		"    SELECT * FROM history_tree"
		"     WHERE generation = $1 AND commit = chain.base OFFSET 0) t"
		"   WHERE chain.base < chain.commit)"
		"SELECT base, entries, checksum FROM chain ORDER BY commit DESC";
	g_autoptr(PGresult) rows = db_query(
		store->db, sql,
		DB_PARAMS(db_int(store->generation), db_int(commit)), error);

	if (!rows)
		return FALSE;
	for (int i = 0; i < PQntuples(rows); i++) {
		CacheKey key = store_key(store, CACHED_DELTA, commit);
		Delta *delta = cache_get(key);
		CommitId base = db_get_int(rows, i, 0);
		gsize size = 0;
		const guint8 *bytes = db_get_bytes(rows, i, 1, &size);

		if (!delta && ROW_CHECKSUM(bytes, size, commit, base) ==
				      db_get_int(rows, i, 2))
			delta = delta_unpack(store, base, bytes, size);
		if (!delta || delta->base >= commit) {
			cached_unref(delta);
			break;
		}
		cache_put(key, delta);
		g_ptr_array_add(deltas, delta);
		commit = delta->base;
	}
	return commit == 0 || store_damaged(error, "tree of commit", commit);
}

GPtrArray *
store_deltas(Store *store, CommitId commit, GError **error)
{
	g_autoptr(GPtrArray) deltas = cached_array_new(0);

	for (Delta *delta;
	     commit &&
	     (delta = cache_get(store_key(store, CACHED_DELTA, commit)));
	     commit = delta->base)
		g_ptr_array_add(deltas, delta);
	if (commit && !load_chain(store, commit, deltas, error))
		return NULL;
	return g_steal_pointer(&deltas);
}

gboolean
store_entry(Store *store, CommitId commit, PathId path, DeltaEntry *entry,
	    GError **error)
{
	g_autoptr(GPtrArray) deltas = store_deltas(store, commit, error);
	const DeltaEntry *found = NULL;

	for (guint i = 0; deltas && i < deltas->len && !found; i++)
		found = delta_find(deltas->pdata[i], path);
	*entry = found ? *found : (DeltaEntry){ .path = path };
	return deltas != NULL;
}
