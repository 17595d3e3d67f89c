#include "indexer/history/backpatch.h"

#include "common/history/refs.h"
#include "common/history/segments.h"
#include "common/text/dates.h"

/* A change that this many commits make is routine, such as a version stamp. */
#define MAX_SHARING_PATCH_ID 64
#define SUBJECT_WINDOW ((gint64)7 * SECONDS_PER_DAY)

typedef struct {
	gint64 key;
	CommitId commit;
} Keyed;

typedef struct {
	CommitId older, newer;
} Pair;

typedef struct {
	PathId path;
	LineageId family;
} ChangedFile;

typedef struct {
	Store *store;
	const Graph *graph;
	const guint32 *owners;
	CommitId *next; /* by commit: each group is a ring */
} Groups;

static gint64
time_apart(const Groups *groups, Pair pair)
{
	return graph_node(groups->graph, pair.newer)->time -
	       graph_node(groups->graph, pair.older)->time;
}

static int
compare_keyed(gconstpointer a, gconstpointer b, gpointer graph)
{
	const Keyed *left = a, *right = b;

	if (left->key != right->key)
		return left->key < right->key ? -1 : 1;
	return graph_compare(graph, left->commit, right->commit);
}

static int
compare_nearest_first(gconstpointer a, gconstpointer b, gpointer data)
{
	const Groups *groups = data;
	gint64 left = time_apart(groups, *(const Pair *)a);
	gint64 right = time_apart(groups, *(const Pair *)b);

	return (left > right) - (left < right);
}

/* Also false within one group, since a commit shares its own branch. */
static gboolean
may_join(const Groups *groups, Pair pair)
{
	CommitId a = pair.older;

	do {
		CommitId b = pair.newer;

		do {
			if (groups->owners[a] == groups->owners[b])
				return FALSE;
		} while ((b = groups->next[b]) != pair.newer);
	} while ((a = groups->next[a]) != pair.older);
	return TRUE;
}

static void
join_pairs(Groups *groups, GArray *pairs)
{
	g_array_sort_with_data(pairs, compare_nearest_first, groups);
	for (guint i = 0; i < pairs->len; i++) {
		Pair pair = g_array_index(pairs, Pair, i);
		CommitId after_older = groups->next[pair.older];

		if (!may_join(groups, pair))
			continue;
		groups->next[pair.older] = groups->next[pair.newer];
		groups->next[pair.newer] = after_older;
	}
}

/* Pairs the commits that have the same value in a column of "rows". */
static GArray *
find_pairs(const Groups *groups, const PGresult *rows, int column,
	   guint max_sharing, gint64 window)
{
	g_autoptr(GArray) keyed = g_array_new(FALSE, FALSE, sizeof(Keyed));
	GArray *pairs = g_array_new(FALSE, FALSE, sizeof(Pair));

	for (int i = 0; i < PQntuples(rows); i++)
		g_array_append_val(keyed, ((Keyed){ db_get_int(rows, i, column),
						    db_get_int(rows, i, 0) }));
	g_array_sort_with_data(keyed, compare_keyed, (gpointer)groups->graph);

	const Keyed *all = (const Keyed *)keyed->data;
	for (guint start = 0, end = 0; start < keyed->len; start = end) {
		while (end < keyed->len && all[end].key == all[start].key)
			end++;
		for (guint i = start; end - start <= max_sharing && i < end;
		     i++)
			for (guint j = i + 1; j < end; j++) {
				Pair pair = { all[i].commit, all[j].commit };

				if (time_apart(groups, pair) > window)
					break;
				if (may_join(groups, pair))
					g_array_append_val(pairs, pair);
			}
	}
	return pairs;
}

/* A commit's files are the rows from a[0] up to a[1]; likewise for "b". */
static gboolean
share_a_file(const ChangedFile *files, const int *a, const int *b)
{
	for (int x = a[0]; x < a[1]; x++)
		for (int y = b[0]; y < b[1]; y++)
			if (files[x].path == files[y].path ||
			    files[x].family == files[y].family)
				return TRUE;
	return FALSE;
}

/* A file that one of the branches has renamed is still the same file. */
static gboolean
keep_pairs_sharing_a_file(const Groups *groups, GArray *pairs, GError **error)
{
	static const char sql[] =
		"SELECT commit, path, (SELECT lineage FROM history_version"
		"         WHERE generation = $1 AND id = greatest(c.version, c.old_version))"
		"  FROM history_change c"
		" WHERE generation = $1 AND commit = ANY ($2) ORDER BY commit";
	const Segments *segments = store_segments(groups->store, error);
	g_autoptr(Ids) ids = ids_new();

	g_array_append_vals(ids, pairs->data, 2 * pairs->len);
	ids_sort(ids);
	g_autoptr(PGresult) rows =
		segments ? store_query(groups->store, sql, ids, error) : NULL;
	if (!rows)
		return FALSE;

	g_autofree ChangedFile *files =
		g_new0(ChangedFile, PQntuples(rows) + 1);
	g_autofree int *starts = g_new0(int, ids->len + 1);
	for (int i = 0; i < PQntuples(rows); i++) {
		LineageId lineage = MIN(db_get_int(rows, i, 2),
					groups->store->last_lineage);

		files[i] = (ChangedFile){ db_get_int(rows, i, 1),
					  segments_family(segments, lineage) };
		starts[ids_position(ids, db_get_int(rows, i, 0)) + 1] = i + 1;
	}

	guint kept = 0;
	for (guint i = 0; i < pairs->len; i++) {
		Pair pair = g_array_index(pairs, Pair, i);

		if (share_a_file(files, &starts[ids_position(ids, pair.older)],
				 &starts[ids_position(ids, pair.newer)]))
			g_array_index(pairs, Pair, kept++) = pair;
	}
	g_array_set_size(pairs, kept);
	return TRUE;
}

static gboolean
form_groups(Groups *groups, GError **error)
{
	static const char sql[] =
		"SELECT id, patch_id, hashtextextended(author_name || subject, 0)"
		"  FROM history_commit"
		" WHERE generation = $1 AND branch IS NOT NULL AND files > 0";
	g_autoptr(PGresult) rows = store_query(groups->store, sql, NULL, error);

	if (!rows)
		return FALSE;

	g_autoptr(GArray) by_patch =
		find_pairs(groups, rows, 1, MAX_SHARING_PATCH_ID, G_MAXINT64);
	join_pairs(groups, by_patch);

	g_autoptr(GArray) by_subject =
		find_pairs(groups, rows, 2, G_MAXUINT, SUBJECT_WINDOW);
	if (!keep_pairs_sharing_a_file(groups, by_subject, error))
		return FALSE;
	join_pairs(groups, by_subject);
	return TRUE;
}

/* The commit of the main branch, else the earliest. */
static CommitId
head_of(const Groups *groups, CommitId member)
{
	CommitId head = member;

	for (CommitId id = groups->next[member]; id != member;
	     id = groups->next[id])
		if (groups->owners[head] != 0 &&
		    (groups->owners[id] == 0 ||
		     graph_compare(groups->graph, id, head) < 0))
			head = id;
	return head;
}

static gboolean
store_groups(const Groups *groups, GError **error)
{
	static const char sql[] =
		"WITH now AS MATERIALIZED (SELECT * FROM unnest($2, $3) n(commit, head)),"
		"     was AS (SELECT * FROM history_backpatch WHERE generation = $1),"
		"     differ AS (SELECT commit, now.head FROM now FULL JOIN was USING (commit)"
		"                 WHERE now.head IS DISTINCT FROM was.head),"
		"     gone AS (DELETE FROM history_backpatch WHERE generation = $1"
		"               AND commit = ANY (ARRAY(SELECT commit FROM differ WHERE head IS NULL)))"
		"INSERT INTO history_backpatch"
		" SELECT $1, commit, head FROM differ WHERE head IS NOT NULL"
		" ON CONFLICT (generation, commit) DO UPDATE SET head = excluded.head";
	g_autoptr(Ids) members = ids_new();
	g_autoptr(Ids) heads = ids_new();

	for (CommitId id = 1; id <= graph_last(groups->graph); id++)
		if (groups->next[id] != id) {
			ids_add(members, id);
			ids_add(heads, head_of(groups, id));
		}
	return db_exec(groups->store->db, sql,
		       DB_PARAMS(db_int(groups->store->generation),
				 ids_param(members), ids_param(heads)),
		       error);
}

gboolean
backpatch_regroup(Store *store, GError **error)
{
	const Refs *refs = store_refs(store, error);
	const Graph *graph = refs ? store_graph(store, error) : NULL;

	if (!graph)
		return FALSE;

	g_autofree guint32 *owners =
		refs_owners(refs->refs, refs->count, graph);
	g_autofree CommitId *next = g_new(CommitId, graph_last(graph) + 1);
	Groups groups = { store, graph, owners, next };

	for (CommitId id = 0; id <= graph_last(graph); id++)
		next[id] = id;
	return form_groups(&groups, error) && store_groups(&groups, error);
}
