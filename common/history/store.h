/*
 * common/history/store.h - one state of the history store, for reading
 *
 * The other headers of this folder each load one kind of thing through a
 * Store. What they load never changes, and is kept in common/cache/cache.h:
 * under the generation, or under the sync if a sync replaces it.
 *
 * One thread at a time may use a Store, and any thread what it has loaded.
 */
#pragma once

#include "common/cache/cache.h"
#include "common/db/db.h"
#include "common/history/ids.h"

typedef enum {
	STORE_LIVE,
	STORE_STAGED,
} StoreState;

static inline DbParam
store_state_param(StoreState state)
{
	return db_text(state == STORE_LIVE ? "live" : "staged");
}

typedef enum {
	/* These hold for one sync. A Store keeps them until it closes. */
	CACHED_REFS,
	CACHED_GRAPH,
	CACHED_PATHS,
	CACHED_SEGMENTS,
	CACHED_ODDITIES,
	CACHED_REMOVALS_COUNTED,

	/* These too, but there are many. */
	CACHED_COMMIT,
	CACHED_REMOVALS,
	CACHED_OVERLAY, /* see query/code/overlay.h */

	/* These hold for the generation. */
	CACHED_TREE,
	CACHED_DELTA,
	CACHED_VERSION,
	CACHED_FILE,
	CACHED_BLOCK,
	CACHED_POSTINGS,
	CACHED_SOURCE, /* see query/code/source.h */
} CachedKind;

typedef struct {
	Db *db;
	guint32 generation, sync;
	guint64 stamp;
	const char *repo, *profile, *main_branch, *default_branch;
	GStrv paths; /* the folders kept; empty for the whole tree */
	GStrv version_prefixes;
	CommitId last_commit;
	VersionId last_version;
	LineageId last_lineage;
	BlockId last_block;
	guint32 unreadable_blobs, removal_rows, lineage_joins;

	PGresult *row;
	gpointer kept[CACHED_COMMIT];
	GHashTable *unstored; /* see store_lend() */

	/* For query/code/overlay.c. They go when the store closes. */
	gpointer overlays;
	GDestroyNotify free_overlays;
} Store;

/*
 * Call it first in a REPEATABLE READ transaction, or hold the writer's lock.
 * Fails with ANNALS_ERROR_NOT_FOUND if there is no such history.
 */
Store *store_open(Db *db, StoreState state, GError **error);
void store_close(Store *store);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* A version or a block with such an id exists only in memory. */
static inline gboolean
id_is_unstored(guint32 id)
{
	return id > G_MAXINT32;
}

/* One that no other in this process has. Any thread may call it. */
guint32 unstored_id_new(void);

/* Lets the store load such a value, which must last until it closes. */
void store_lend(Store *store, guint32 id, gpointer value);

/* For the loaders. */

CacheKey store_key(const Store *store, CachedKind kind, guint64 id);

/* Lends the one value of a kind, which "load" makes if the cache lacks it. */
typedef gpointer (*StoreLoadFunc)(Store *store, GError **error);
gconstpointer store_keep(Store *store, CachedKind kind, StoreLoadFunc load,
			 GError **error);

/*
 * Returns a reference for each of "count" ids, in order. Those that the cache
 * lacks go to "load", sorted and once each, which fills in "values" likewise;
 * one that it leaves out is reported as damage. Unless "keep" is set, they are
 * not added to the cache.
 */
typedef gboolean (*StoreLoadManyFunc)(Store *store, const Ids *ids,
				      GPtrArray *values, GError **error);
GPtrArray *store_load_many(Store *store, CachedKind kind, const guint32 *ids,
			   guint count, StoreLoadManyFunc load, gboolean keep,
			   GError **error);

/* Runs a statement whose $1 is the generation and $2, if given, the ids. */
PGresult *store_query(Store *store, const char *sql, const Ids *ids,
		      GError **error);

/* Sets ANNALS_ERROR_DAMAGED about one numbered thing, and returns FALSE. */
gboolean store_damaged(GError **error, const char *thing, guint32 id);
