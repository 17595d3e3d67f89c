#include "query/review/breaker.h"

#include "common/history/graph.h"
#include "common/history/paths.h"
#include "query/code/origins.h"

#define MAX_VERSIONS 1000

struct Breaker {
	ToolCall *call;
	Store *store;
	const Track *track;
	GHashTable *tried; /* the Outcomes of each version */
};

Breaker *
breaker_new(ToolCall *call, Store *store, const Track *track)
{
	Breaker breaker = { call, store, track,
			    g_hash_table_new_full(NULL, NULL, NULL, g_free) };

	return g_memdup2(&breaker, sizeof(breaker));
}

void
breaker_free(Breaker *breaker)
{
	g_hash_table_unref(breaker->tried);
	g_free(breaker);
}

/* Records that "commit" broke the step, if that applies to "version". */
static gboolean
try_version(Breaker *breaker, guint step, VersionId version, CommitId commit,
	    Breakage *breakage, GError **error)
{
	gpointer key = GUINT_TO_POINTER(version);
	Outcome *outcomes = g_hash_table_lookup(breaker->tried, key);

	if (!outcomes) {
		outcomes = track_apply(breaker->track, breaker->store, version,
				       error);
		if (!outcomes)
			return FALSE;
		g_hash_table_insert(breaker->tried, key, outcomes);
	}
	if (outcomes[step].status == HUNK_APPLIES)
		*breakage = (Breakage){ commit, version, outcomes[step] };
	return TRUE;
}

/* The latest ancestor of "base" that deleted or renamed the file, if any. */
static gboolean
find_removal(Breaker *breaker, CommitId base, CommitId *commit,
	     VersionId *version, GError **error)
{
	static const char sql[] =
		"SELECT commit, old_version FROM history_change WHERE generation = $1"
		"   AND (path = $2 AND version = 0 OR old_path = $2 AND old_path <> path)"
		" ORDER BY commit DESC";
	Store *store = breaker->store;
	const Paths *paths = store_paths(store, error);
	const Graph *graph = paths ? store_graph(store, error) : NULL;
	g_autoptr(PGresult) rows =
		graph ? db_query(store->db, sql,
				 DB_PARAMS(
					 db_int(store->generation),
					 db_int(paths_find(
						 paths, breaker->track->path))),
				 error) :
			NULL;
	if (!rows)
		return FALSE;

	g_autofree Bitset *ancestors = graph_ancestors(graph, base);

	for (int row = 0; row < PQntuples(rows) && !*version; row++)
		if (bitset_has(ancestors, (gsize)db_get_int(rows, row, 0))) {
			*commit = (CommitId)db_get_int(rows, row, 0);
			*version = (VersionId)db_get_int(rows, row, 1);
		}
	return TRUE;
}

/*
 * Goes one version back, or sets *id to 0. At a merge it takes the side where
 * the step fails too; the merge is at fault only if that side never took it.
 */
static gboolean
step_back(Breaker *breaker, guint step, VersionId *id, Breakage *breakage,
	  GError **error)
{
	g_autoptr(Version) version = store_version(breaker->store, *id, error);
	g_autoptr(GPtrArray) origins =
		version ? version_origins(breaker->store, version, error) :
			  NULL;
	if (!origins)
		return FALSE;

	*id = 0;
	for (guint i = 0; i < origins->len; i++) {
		VersionId origin = ((const Version *)origins->pdata[i])->id;

		if (!try_version(breaker, step, origin, version->commit,
				 breakage, error))
			return FALSE;
		if (!*id && breakage->version != origin)
			*id = origin;
	}
	return origins->len > 0 || breakage->commit ||
	       try_version(breaker, step, 0, version->commit, breakage, error);
}

gboolean
breaker_find(Breaker *breaker, guint step, CommitId base, VersionId version,
	     Breakage *breakage, GError **error)
{
	CommitId removal = 0;

	*breakage = (Breakage){ 0 };
	if (!version &&
	    (!find_removal(breaker, base, &removal, &version, error) ||
	     (version &&
	      !try_version(breaker, step, version, removal, breakage, error))))
		return FALSE;
	if (breakage->commit)
		return TRUE;
	for (guint left = MAX_VERSIONS;
	     version && left > 0 && !tool_out_of_time(breaker->call); left--)
		if (!step_back(breaker, step, &version, breakage, error))
			return FALSE;
	return TRUE;
}
