/*
 * query/review/companions.c - files that usually change together
 */
#include "common/history/graph.h"
#include "common/history/paths.h"
#include "query/review/advice.h"

#define RECENT_COMMITS 100
#define MAX_COMPANIONS 10
#define MAX_PATHS 100

/* A commit of more files is a sweep, and says nothing about any two. */
#define MAX_COMMIT_FILES 40

/* Adds a file's latest commits up to the base to the pairs. */
static gboolean
add_commits(Store *store, PathId path, const Bitset *ancestors, Ids *paths,
	    Ids *commits, GError **error)
{
	static const char sql[] =
		"SELECT commit FROM history_change"
		" WHERE generation = $1 AND path = $2 ORDER BY commit DESC";
	g_autoptr(Ids) all = ids_new();
	guint taken = 0;

	if (!ids_query(all, store->db, sql,
		       DB_PARAMS(db_int(store->generation), db_int(path)),
		       error))
		return FALSE;
	for (guint i = 0; i < all->len && taken < RECENT_COMMITS; i++)
		if (bitset_has(ancestors, ids_data(all)[i])) {
			ids_add(paths, path);
			ids_add(commits, ids_data(all)[i]);
			taken++;
		}
	return TRUE;
}

static PGresult *
count_companions(Store *store, CommitId base, const GPtrArray *names,
		 GError **error)
{
	static const char sql[] =
		"WITH change AS MATERIALIZED (SELECT w.*, count(*) OVER (PARTITION BY w.path) AS total"
		"   FROM unnest($2, $3) w(path, commit)"
		"  WHERE (SELECT files FROM history_commit"
		"          WHERE generation = $1 AND id = w.commit) <= $4)"
		" SELECT * FROM (SELECT DISTINCT ON (o.path) o.path AS other, c.path,"
		"         count(*) AS together, total,"
		"         (array_agg(c.commit ORDER BY c.commit DESC))[:3]"
		"    FROM change c, LATERAL (SELECT path FROM history_change"
		"         WHERE generation = $1 AND commit = c.commit OFFSET 0) o"
		"   GROUP BY o.path, c.path, total HAVING count(*) >= 3 AND 2 * count(*) >= total"
		"   ORDER BY o.path, count(*)::float8 / total DESC, c.path) best"
		" ORDER BY together::float8 / total DESC, together DESC, other";
	const Graph *graph = store_graph(store, error);
	const Paths *known = graph ? store_paths(store, error) : NULL;
	if (!known)
		return NULL;

	g_autofree Bitset *ancestors = graph_ancestors(graph, base);
	g_autoptr(Ids) paths = ids_new();
	g_autoptr(Ids) commits = ids_new();

	for (guint i = 0; i < MIN(names->len, MAX_PATHS); i++)
		if (!add_commits(store, paths_find(known, names->pdata[i]),
				 ancestors, paths, commits, error))
			return NULL;
	return db_query(store->db, sql,
			DB_PARAMS(db_int(store->generation), ids_param(paths),
				  ids_param(commits), db_int(MAX_COMMIT_FILES)),
			error);
}

GArray *
find_companions(Store *store, CommitId base, const Tree *tree,
		const GPtrArray *paths, GError **error)
{
	g_autoptr(PGresult) rows = count_companions(store, base, paths, error);
	if (!rows)
		return NULL;

	GArray *companions = g_array_new(FALSE, FALSE, sizeof(Companion));

	for (int row = 0;
	     row < PQntuples(rows) && companions->len < MAX_COMPANIONS; row++) {
		const Paths *known = store_paths(store, NULL);
		const char *path =
			paths_name(known, (PathId)db_get_int(rows, row, 0));

		if (!tree_find(tree, path) ||
		    g_ptr_array_find_with_equal_func((GPtrArray *)paths, path,
						     g_str_equal, NULL))
			continue;

		g_autoptr(Ids) examples = ids_new();
		Companion companion = {
			.path = path,
			.with = paths_name(known,
					   (PathId)db_get_int(rows, row, 1)),
			.together = (guint)db_get_int(rows, row, 2),
			.of = (guint)db_get_int(rows, row, 3)
		};

		/* The statement asks for at least three commits. */
		ids_add_array(examples, rows, row, 4);
		memcpy(companion.examples, examples->data,
		       sizeof companion.examples);
		g_array_append_val(companions, companion);
	}
	return companions;
}
