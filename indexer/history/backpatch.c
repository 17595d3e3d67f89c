#include "indexer/history/backpatch.h"

#include "common/history/refs.h"
#include "common/text/dates.h"
#include "indexer/history/cherry_picks.h"
#include "indexer/history/namesakes.h"

/* Raise it when the groups change. Each history's next sync then regroups. */
#define RULES 2

/* A change that this many commits make is routine, such as a version stamp. */
#define MAX_COPIES 64
#define SUBJECT_WINDOW ((gint64)7 * SECONDS_PER_DAY)

typedef struct {
	gint64 key;
	CommitId commit;
} Keyed;

typedef struct {
	Store *store;
	const Graph *graph;
	const Refs *refs;
	const guint32 *owners;
	GPtrArray *reached; /* by ref: a Bitset of its commits, once needed */
	CommitId *next;	    /* by commit: each group is a ring */
} Groups;

static gint64
time_apart(const Groups *groups, CommitPair pair)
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
	gint64 left = time_apart(groups, *(const CommitPair *)a);
	gint64 right = time_apart(groups, *(const CommitPair *)b);

	return (left > right) - (left < right);
}

/* A change that a branch makes a second time, in another place, is no copy. */
static gboolean
share_a_branch(const Groups *groups, CommitId a, CommitId b)
{
	CommitId first = MIN(a, b), second = MAX(a, b);
	guint32 owner = groups->owners[second];

	if (owner == groups->owners[first])
		return TRUE;

	/*
	 * The branch's commits rule out nearly every pair, and are found once.
	 */
	gpointer *reached = &groups->reached->pdata[owner];

	if (!*reached)
		*reached = graph_ancestors(groups->graph,
					   groups->refs->refs[owner].commit);
	if (!bitset_has(*reached, first))
		return FALSE;

	g_autofree Bitset *ancestors = graph_ancestors(groups->graph, second);

	return bitset_has(ancestors, first);
}

/* Also false within one group, since a commit shares its own branch. */
static gboolean
may_join(const Groups *groups, CommitPair pair)
{
	CommitId a = pair.older;

	do {
		CommitId b = pair.newer;

		do {
			if (share_a_branch(groups, a, b))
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
		CommitPair pair = g_array_index(pairs, CommitPair, i);
		CommitId after_older = groups->next[pair.older];

		if (!may_join(groups, pair))
			continue;
		groups->next[pair.older] = groups->next[pair.newer];
		groups->next[pair.newer] = after_older;
	}
}

/* The commits of "rows" with their values in a column, equal ones together. */
static GArray *
sort_by_column(const Groups *groups, const PGresult *rows, int column)
{
	GArray *keyed = g_array_new(FALSE, FALSE, sizeof(Keyed));

	for (int i = 0; i < PQntuples(rows); i++)
		g_array_append_val(keyed, ((Keyed){ db_get_int(rows, i, column),
						    db_get_int(rows, i, 0) }));
	g_array_sort_with_data(keyed, compare_keyed, (gpointer)groups->graph);
	return keyed;
}

static guint
end_of_key(const GArray *keyed, guint start)
{
	const Keyed *all = (const Keyed *)keyed->data;
	guint end = start;

	while (end < keyed->len && all[end].key == all[start].key)
		end++;
	return end;
}

/* Pairs the commits that have the same key. */
static void
add_pairs(GArray *pairs, const Groups *groups, const GArray *keyed,
	  guint max_sharing, gint64 window)
{
	const Keyed *all = (const Keyed *)keyed->data;

	for (guint start = 0, end; start < keyed->len; start = end) {
		end = end_of_key(keyed, start);
		for (guint i = start; end - start <= max_sharing && i < end;
		     i++)
			for (guint j = i + 1; j < end; j++) {
				CommitPair pair = { all[i].commit,
						    all[j].commit };

				if (time_apart(groups, pair) > window)
					break;
				if (may_join(groups, pair))
					g_array_append_val(pairs, pair);
			}
	}
}

static void
join_by_column(Groups *groups, const PGresult *rows, int column)
{
	g_autoptr(GArray) keyed = sort_by_column(groups, rows, column);
	g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(CommitPair));

	add_pairs(pairs, groups, keyed, MAX_COPIES, G_MAXINT64);
	join_pairs(groups, pairs);
}

/* The copies of a commit that the clone lacks are still a group. */
static gboolean
join_cherry_picks(Groups *groups, GError **error)
{
	static const char sql[] =
		"WITH named AS MATERIALIZED ("
		"  SELECT o.commit, found.id, coalesce(found.sha, o.original) AS sha"
		"    FROM history_original o LEFT JOIN LATERAL ("
		"      SELECT min(id) AS id, min(sha) AS sha FROM history_commit"
		"       WHERE generation = $1 AND sha >= o.original AND sha < o.original || 'g'"
		"         AND branch IS NOT NULL HAVING count(*) = 1) found ON true"
		"   WHERE o.generation = $1 AND (SELECT branch FROM history_commit"
		"          WHERE generation = $1 AND id = o.commit) IS NOT NULL)"
		"SELECT commit, hashtextextended(sha, 0) FROM named UNION"
		" SELECT id, hashtextextended(sha, 0) FROM named WHERE id IS NOT NULL";
	g_autoptr(PGresult) rows = store_query(groups->store, sql, NULL, error);

	if (rows)
		join_by_column(groups, rows, 1);
	return rows != NULL;
}

/* The commits whose key some branch has twice. The caller frees the set. */
static Bitset *
find_repeated(const Groups *groups, const GArray *keyed)
{
	const Keyed *all = (const Keyed *)keyed->data;
	Bitset *repeated = bitset_new(graph_last(groups->graph));
	g_autoptr(Ids) owners = ids_new();

	for (guint start = 0, end; start < keyed->len; start = end) {
		end = end_of_key(keyed, start);
		g_array_set_size(owners, 0);
		for (guint i = start; i < end; i++)
			ids_add(owners, groups->owners[all[i].commit]);
		ids_sort(owners);
		for (guint i = start; owners->len < end - start && i < end; i++)
			bitset_add(repeated, all[i].commit);
	}
	return repeated;
}

static gboolean
form_groups(Groups *groups, GError **error)
{
	enum {
		PATCH_ID = 1,
		SUBJECT,
		AUTHORSHIP
	};

	/* A copy's subject may gain "[1.2] " before it, or " (#34)" after. */
	static const char sql[] =
		"SELECT id, patch_id, title, hashtextextended(author_name,"
		"         title # date_part('epoch', authored_at)::bigint)"
		"  FROM history_commit, LATERAL (SELECT hashtextextended(CASE"
		"         WHEN left(subject, 1) <> '[' AND right(subject, 1) <> ')' THEN subject"
		"         ELSE regexp_replace(subject, '^\\[[^]]*\\] +|( \\(#\\d+\\))+$', '', 'g')"
		"         END, 0) OFFSET 0) s(title)"
		" WHERE generation = $1 AND branch IS NOT NULL AND files > 0";
	g_autoptr(PGresult) rows = store_query(groups->store, sql, NULL, error);

	if (!rows || !join_cherry_picks(groups, error))
		return FALSE;
	join_by_column(groups, rows, PATCH_ID);

	g_autoptr(GArray) subjects = sort_by_column(groups, rows, SUBJECT);
	g_autoptr(GArray) authorships =
		sort_by_column(groups, rows, AUTHORSHIP);
	g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(CommitPair));
	g_autofree Bitset *repeated = find_repeated(groups, subjects);

	add_pairs(pairs, groups, subjects, G_MAXUINT, SUBJECT_WINDOW);
	add_pairs(pairs, groups, authorships, MAX_COPIES, G_MAXINT64);
	if (!namesakes_keep_copies(groups->store, pairs, repeated, error))
		return FALSE;
	join_pairs(groups, pairs);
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
backpatch_check_rules(Store *store, gboolean *is_due, GError **error)
{
	g_autoptr(PGresult) row = db_query(
		store->db,
		"SELECT FROM history_source WHERE generation = $1 AND backpatch_rules = $2",
		DB_PARAMS(db_int(store->generation), db_int(RULES)), error);

	*is_due = row && PQntuples(row) == 0;
	return row != NULL;
}

/* What other rules have learnt of the commits is learnt again. */
static gboolean
read_new_commits(Store *store, CommitId first_new, GError **error)
{
	static const char forget_sql[] =
		"WITH originals AS (DELETE FROM history_original WHERE generation = $1),"
		"     verdicts AS (DELETE FROM history_comparison WHERE generation = $1)"
		"UPDATE history_source SET backpatch_rules = $2 WHERE generation = $1";
	gboolean is_due;

	return backpatch_check_rules(store, &is_due, error) &&
	       (!is_due ||
		db_exec(store->db, forget_sql,
			DB_PARAMS(db_int(store->generation), db_int(RULES)),
			error)) &&
	       cherry_picks_store(store, is_due ? 1 : first_new, error);
}

gboolean
backpatch_regroup(Store *store, CommitId first_new, GError **error)
{
	const Refs *refs = store_refs(store, error);
	const Graph *graph = refs ? store_graph(store, error) : NULL;

	if (!graph || !read_new_commits(store, first_new, error))
		return FALSE;

	g_autofree guint32 *owners =
		refs_owners(refs->refs, refs->count, graph);
	g_autofree CommitId *next = g_new(CommitId, graph_last(graph) + 1);
	g_autoptr(GPtrArray) reached = g_ptr_array_new_with_free_func(g_free);
	Groups groups = { store, graph, refs, owners, reached, next };

	g_ptr_array_set_size(reached, (gint)refs->count);
	for (CommitId id = 0; id <= graph_last(graph); id++)
		next[id] = id;
	return form_groups(&groups, error) && store_groups(&groups, error);
}
