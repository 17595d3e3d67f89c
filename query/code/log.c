#include "query/code/log.h"

#include "query/code/copies.h"
#include "query/code/filter.h"

#define FIRST_BATCH 256
#define MAX_BATCH 8192

void
log_clear(Log *log)
{
	g_clear_pointer(&log->pickaxe, pickaxe_free);
	g_clear_pointer(&log->scanner, scanner_free);
	g_clear_pointer(&log->message, matcher_free);
	g_clear_pointer(&log->author, matcher_free);
	g_clear_pointer(&log->lines, matcher_free);
	g_clear_pointer(&log->paths, g_array_unref);
	g_clear_pointer(&log->followed, g_array_unref);
	g_strfreev(log->given_paths);
	range_clear(&log->range);
	g_clear_pointer(&log->store, store_close);
}

static void
narrow_by_time(Log *log)
{
	if (log->dates.since == 0 && log->dates.until == END_OF_TIME)
		return;
	for (CommitId id = 1; id <= graph_last(log->graph); id++)
		if (graph_node(log->graph, id)->time < log->dates.since ||
		    graph_node(log->graph, id)->time >= log->dates.until)
			bitset_remove(log->range.commits, id);
}

/* A name of the followed file, which it had in some commits. */
typedef struct {
	PathId path;
	CommitId last; /* these are it and its ancestors; 0 for all */
} Name;

static void
add_name(GArray *names, Name name)
{
	for (guint i = 0; i < names->len; i++)
		if (memcmp(&g_array_index(names, Name, i), &name,
			   sizeof name) == 0)
			return;
	g_array_append_val(names, name);
}

/* A file that a commit added may go on from one that it split or imported. */
static gboolean
add_original(Log *log, GArray *names, VersionId id, GError **error)
{
	g_autoptr(Version) version = store_version(log->store, id, error);
	Original original;

	if (!version ||
	    !original_find(log->call, log->store, version, &original, error))
		return FALSE;
	if (original.is_continued)
		add_name(names, (Name){ original.path, original.commit });
	return TRUE;
}

/*
 * Adds the commits that changed the file under one name, and its names before.
 */
static gboolean
follow_name(Log *log, Name name, GArray *names, Bitset *touching,
	    GError **error)
{
	static const char sql[] =
		"SELECT commit, old_path, old_version, version FROM history_change"
		" WHERE generation = $1 AND path = $2";
	g_autoptr(PGresult) rows = db_query(
		log->store->db, sql,
		DB_PARAMS(db_int(log->store->generation), db_int(name.path)),
		error);
	g_autofree Bitset *ancestors =
		name.last ? graph_ancestors(log->graph, name.last) : NULL;

	for (int i = 0; rows && i < PQntuples(rows); i++) {
		CommitId commit =
			MIN(db_get_int(rows, i, 0), graph_last(log->graph));
		PathId old_path = db_get_int(rows, i, 1);

		if (!bitset_has(ancestors ? ancestors : log->range.reached,
				commit))
			continue;
		bitset_add(touching, commit);
		g_array_append_vals(
			log->followed,
			&(LogName){ commit,
				    db_get_int(rows, i, 3) ? name.path : 0,
				    old_path != name.path ? old_path : 0 },
			1);
		if (old_path != name.path)
			add_name(names, (Name){ old_path, commit });
		else if (db_get_int(rows, i, 2) == 0 &&
			 !add_original(log, names, db_get_int(rows, i, 3),
				       error))
			return FALSE;
	}
	return rows != NULL;
}

static gboolean
follow_file(Log *log, PathId path, Bitset *touching, GError **error)
{
	g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(Name));

	log->followed = g_array_new(FALSE, FALSE, sizeof(LogName));
	add_name(names, (Name){ path, 0 });
	for (guint i = 0; i < names->len; i++)
		if (!tool_check_time(log->call, error) ||
		    !follow_name(log, g_array_index(names, Name, i), names,
				 touching, error))
			return FALSE;
	return TRUE;
}

/* Rather than a folder or a glob that happens to hold just one. */
static gboolean
names_one_file(const Log *log, const Paths *paths)
{
	return log->paths->len == 1 && !log->given_paths[1] &&
	       g_str_has_suffix(log->given_paths[0],
				paths_name(paths, ids_data(log->paths)[0]));
}

static gboolean
narrow_by_paths(Log *log, GError **error)
{
	static const char sql[] =
		"SELECT commit FROM history_change WHERE generation = $1"
		"   AND (path = ANY ($2) OR old_path <> path AND old_path = ANY ($2))";

	if (!*log->given_paths)
		return TRUE;

	g_autoptr(PathFilter) filter =
		filter_for_history(log->store, log->given_paths, error);
	const Paths *paths = filter ? store_paths(log->store, error) : NULL;
	if (!paths)
		return FALSE;
	log->paths = filter_path_ids(log->call, filter, paths, error);
	if (!log->paths || log->lines)
		return log->paths != NULL;

	g_autoptr(PGresult) rows =
		store_query(log->store, sql, log->paths, error);
	g_autofree Bitset *touching = bitset_new(graph_last(log->graph));
	for (int i = 0; rows && i < PQntuples(rows); i++)
		bitset_add(touching,
			   MIN(db_get_int(rows, i, 0), graph_last(log->graph)));
	if (!rows ||
	    (log->follows && names_one_file(log, paths) &&
	     !follow_file(log, ids_data(log->paths)[0], touching, error)))
		return FALSE;
	bitset_intersect(log->range.commits, touching, graph_last(log->graph));
	return TRUE;
}

static gboolean
narrow_by_lines(Log *log, GError **error)
{
	if (!log->lines)
		return TRUE;
	log->scanner = scanner_new(log->call, log->store, log->lines, error);
	log->pickaxe = log->scanner ? pickaxe_run(log->scanner, log->lines,
						  log->lines_kind, log->paths,
						  log->range.commits, error) :
				      NULL;
	log->incomplete = log->scanner && log->scanner->cut_short;
	return log->pickaxe != NULL;
}

/* 1 if a line of the cell matches or there is no matcher, 0 if not, or -1. */
static int
cell_matches(const Matcher *matcher, const PGresult *rows, int row, int column,
	     GError **error)
{
	gsize count = 1;

	if (matcher &&
	    !matcher_count(matcher, PQgetvalue(rows, row, column),
			   PQgetlength(rows, row, column), &count, error))
		return -1;
	return count > 0;
}

/* Adds to "passed" those of a batch whose message and authors match. */
static gboolean
test_batch(const Log *log, const Ids *batch, Bitset *passed, GError **error)
{
	static const char sql[] =
		"SELECT id, CASE WHEN $3 THEN message END,"
		"       CASE WHEN $4"
		"            THEN array_to_string(coalesce(proper_author, author_name) || ARRAY("
		"              SELECT jsonb_array_elements_text(trailers -> key)"
		"                FROM unnest('{Author,Co-authored-by}'::text[]) key), E'\\n') END"
		"  FROM history_commit WHERE generation = $1 AND id = ANY ($2)";
	g_autoptr(PGresult) rows = db_query(
		log->store->db, sql,
		DB_PARAMS(db_int(log->store->generation), ids_param(batch),
			  db_bool(log->message != NULL),
			  db_bool(log->author != NULL)),
		error);

	if (rows && (guint)PQntuples(rows) != batch->len)
		return store_damaged(error, "a commit up to",
				     log->store->last_commit);
	for (int i = 0; rows && i < PQntuples(rows); i++) {
		int matches = cell_matches(log->message, rows, i, 1, error);

		if (matches > 0)
			matches = cell_matches(log->author, rows, i, 2, error);
		if (matches < 0)
			return FALSE;
		if (matches)
			bitset_add(passed, db_get_int(rows, i, 0));
	}
	return rows != NULL;
}

static Ids *
find_commits(Log *log, guint64 wanted, GError **error)
{
	g_autofree Bitset *passed = bitset_new(graph_last(log->graph));
	g_autoptr(Ids) all = ids_new();
	g_autoptr(Ids) found = ids_new();
	g_autoptr(Ids) batch = ids_new();

	bitset_foreach(id, log->range.commits, graph_last(log->graph) + 1)
		ids_add(all, id);
	graph_sort_newest_first(log->graph, all);
	if (!log->message && !log->author)
		return g_steal_pointer(&all);

	for (guint at = 0; at < all->len && found->len < wanted;
	     at += batch->len) {
		if (at > 0 && tool_out_of_time(log->call)) {
			log->incomplete = TRUE;
			break;
		}
		g_array_append_vals(
			g_array_set_size(batch, 0), ids_data(all) + at,
			MIN(CLAMP(at, FIRST_BATCH, MAX_BATCH), all->len - at));
		if (!test_batch(log, batch, passed, error))
			return NULL;
		for (guint i = 0; i < batch->len; i++)
			if (bitset_has(passed, ids_data(batch)[i]))
				ids_add(found, ids_data(batch)[i]);
	}
	return g_steal_pointer(&found);
}

Ids *
log_search(Log *log, guint64 wanted, GError **error)
{
	if (!(log->graph = store_graph(log->store, error)))
		return NULL;
	narrow_by_time(log);
	if (!narrow_by_paths(log, error) || !narrow_by_lines(log, error))
		return NULL;
	return find_commits(log, wanted, error);
}
