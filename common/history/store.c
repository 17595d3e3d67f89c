#include "common/history/store.h"

#include "common/error.h"
#include "common/history/fence.h"
#include "common/project/reader.h"

static const char *const kind_names[] = {
	[CACHED_COMMIT] = "commit",
	[CACHED_REMOVALS] = "removals of block",
	[CACHED_VERSION] = "file version",
	[CACHED_FILE] = "file version",
	[CACHED_BLOCK] = "block",
};

static PGresult *
generation_row(Db *db, StoreState state, GError **error)
{
	static const char sql[] =
		"SELECT id, sync, stamp, repo, profile, main_branch,"
		"       default_branch, paths, version_prefixes, last_commit,"
		"       last_version, last_lineage, last_block, unreadable_blobs,"
		"       removal_rows, lineage_joins"
		"  FROM history_generation WHERE state = $1";

	/*
	 * Left to itself, PostgreSQL plans a statement on a partitioned table
	 * anew each time, which takes longer than running it.
	 */
	static const char prepare[] = SQL_HOLD_HISTORY
		"; SET LOCAL plan_cache_mode = force_generic_plan";

	if (PQtransactionStatus(db_connection(db)) == PQTRANS_INTRANS &&
	    !db_script(db, prepare, error))
		return NULL;
	return db_query(db, sql, DB_PARAMS(store_state_param(state)), error);
}

Store *
store_open(Db *db, StoreState state, GError **error)
{
	g_autoptr(PGresult) row = generation_row(db, state, error);

	if (!row)
		return NULL;
	if (PQntuples(row) == 0)
		return fail_null(
			error, ANNALS_ERROR_NOT_FOUND,
			"no history is %s\n"
			"hint: Run \"annals-index history build --git-dir DIR%s\" first.",
			state == STORE_LIVE ? "loaded" : "staged",
			state == STORE_LIVE ? "" : " --stage");

	g_autoptr(Store) store = g_new(Store, 1);
	*store = (Store){ .db = db,
			  .generation = db_get_int(row, 0, 0),
			  .sync = db_get_int(row, 0, 1),
			  .stamp = db_get_int(row, 0, 2),
			  .repo = db_get_text(row, 0, 3),
			  .profile = db_get_text(row, 0, 4),
			  .main_branch = db_get_text(row, 0, 5),
			  .default_branch = db_get_text(row, 0, 6),
			  .paths = db_get_texts(row, 0, 7),
			  .version_prefixes = db_get_texts(row, 0, 8),
			  .last_commit = db_get_int(row, 0, 9),
			  .last_version = db_get_int(row, 0, 10),
			  .last_lineage = db_get_int(row, 0, 11),
			  .last_block = db_get_int(row, 0, 12),
			  .unreadable_blobs = db_get_int(row, 0, 13),
			  .removal_rows = db_get_int(row, 0, 14),
			  .lineage_joins = db_get_int(row, 0, 15) };
	store->row = g_steal_pointer(&row);
	if (reader_is_fenced() && !fence_open_store(store, error))
		return NULL;
	return g_steal_pointer(&store);
}

void
store_close(Store *store)
{
	for (gsize i = 0; i < G_N_ELEMENTS(store->kept); i++)
		cached_unref(store->kept[i]);
	g_clear_pointer(&store->unstored, g_hash_table_unref);
	if (store->overlays)
		store->free_overlays(store->overlays);
	g_strfreev(store->paths);
	g_strfreev(store->version_prefixes);
	PQclear(store->row);
	g_free(store);
}

guint32
unstored_id_new(void)
{
	static atomic_uint count;

	return atomic_fetch_add(&count, 1) | ((guint32)G_MAXINT32 + 1);
}

void
store_lend(Store *store, guint32 id, gpointer value)
{
	if (!store->unstored)
		store->unstored = g_hash_table_new(NULL, NULL);
	g_hash_table_insert(store->unstored, GUINT_TO_POINTER(id), value);
}

CacheKey
store_key(const Store *store, CachedKind kind, guint64 id)
{
	guint64 sync = kind < CACHED_TREE ? store->sync : 0;

	return (CacheKey){
		db_cache_scope(store->db, store->stamp + (sync << 32)), id, kind
	};
}

gconstpointer
store_keep(Store *store, CachedKind kind, StoreLoadFunc load, GError **error)
{
	CacheKey key = store_key(store, kind, 0);
	gpointer *kept = &store->kept[kind];

	if (!*kept)
		*kept = cache_get(key);
	if (!*kept && (*kept = load(store, error)))
		cache_put(key, *kept);
	return *kept;
}

/* A new reference, or NULL. */
static gpointer
find_in_memory(const Store *store, CachedKind kind, guint32 id)
{
	gpointer lent = store->unstored && (kind == CACHED_VERSION ||
					    kind == CACHED_BLOCK) ?
				g_hash_table_lookup(store->unstored,
						    GUINT_TO_POINTER(id)) :
				NULL;

	return lent ? cached_ref(lent) : cache_get(store_key(store, kind, id));
}

GPtrArray *
store_load_many(Store *store, CachedKind kind, const guint32 *ids, guint count,
		StoreLoadManyFunc load, gboolean keep, GError **error)
{
	g_autoptr(GPtrArray) values = cached_array_new(count);
	g_autoptr(Ids) missing = ids_new();

	for (guint i = 0; i < count; i++)
		if (!(values->pdata[i] = find_in_memory(store, kind, ids[i])))
			ids_add(missing, ids[i]);
	if (missing->len == 0)
		return g_steal_pointer(&values);

	ids_sort(missing);
	g_autoptr(GPtrArray) loaded = cached_array_new(missing->len);
	if (!load(store, missing, loaded, error))
		return NULL;

	for (guint i = 0; i < missing->len; i++) {
		guint32 id = ids_data(missing)[i];

		if (!loaded->pdata[i]) {
			store_damaged(error, kind_names[kind], id);
			return NULL;
		}
		if (keep)
			cache_put(store_key(store, kind, id), loaded->pdata[i]);
	}
	for (guint i = 0; i < count; i++)
		if (!values->pdata[i])
			values->pdata[i] = cached_ref(
				loaded->pdata[ids_position(missing, ids[i])]);
	return g_steal_pointer(&values);
}

PGresult *
store_query(Store *store, const char *sql, const Ids *ids, GError **error)
{
	DbParam second = ids ? ids_param(ids) : (DbParam){ .type = DB_END };

	return db_query(store->db, sql,
			DB_PARAMS(db_int(store->generation), second), error);
}

gboolean
store_damaged(GError **error, const char *thing, guint32 id)
{
	return fail(error, ANNALS_ERROR_DAMAGED,
		    "the stored history is damaged: %s %u is missing or wrong\n"
		    "hint: Run \"annals-index history build\" to make it anew.",
		    thing, id);
}
