#include "query/links/unfixed.h"

#include "common/text/dates.h"
#include "query/code/backpatches.h"

#define MAINTAINED_SECONDS ((gint64)183 * SECONDS_PER_DAY)

/* A revert may be reverted in turn, and groups can close that into a circle. */
#define MAX_REVERTS 4

/* The SHAs of the back-patch groups of the commits $1. */
#define SQL_GROUPS                                                                            \
	"WITH given AS MATERIALIZED (SELECT c.* FROM unnest($1) wanted, LATERAL"              \
	"   (SELECT sha, backpatch FROM code_commits WHERE addr = wanted OFFSET 0) c),"       \
	" copy AS MATERIALIZED (SELECT sha FROM given UNION SELECT c.sha FROM given, LATERAL" \
	"   (SELECT sha FROM code_commits WHERE backpatch = given.backpatch OFFSET 0) c)"

typedef struct {
	ToolCall *call;
	Store *store;
	const Refs *refs;
	const Graph *graph;
	guint32 *owners;
	Bitset *maintained;
	GPtrArray *ancestors; /* by ref; NULL where it does not matter */
} Search;

/*
 * A branch is a stable one if its name has a version or says so, or if a
 * release was made on it. The others are topics. The caller frees the set.
 */
static Bitset *
maintained_branches(const Search *search)
{
	const Refs *refs = search->refs;
	const Graph *graph = search->graph;
	gint64 since = graph_node(graph, refs->refs[0].commit)->time -
		       MAINTAINED_SECONDS;
	Bitset *branches = bitset_new(refs->count);

	bitset_add(branches, 0);
	for (guint i = 1; i < refs->count; i++) {
		const Ref *ref = &refs->refs[i];
		guint index = ref->is_tag ? search->owners[ref->commit] : i;
		const Ref *branch = &refs->refs[index];

		if (!branch->is_tag &&
		    graph_node(graph, branch->commit)->time >= since &&
		    (ref->version || g_str_has_prefix(branch->name, "maint") ||
		     g_str_has_prefix(branch->name, "stable")))
			bitset_add(branches, index);
	}
	return branches;
}

/* A release may have thousands of fixes, and few branches matter to them. */
static void
include_ref(const Search *search, gsize ref)
{
	if (!search->ancestors->pdata[ref])
		search->ancestors->pdata[ref] = graph_ancestors(
			search->graph, search->refs->refs[ref].commit);
}

static gboolean
search_open(Search *search, ToolCall *call, Store *store, GError **error)
{
	const Refs *refs = store_refs(store, error);
	const Graph *graph = refs ? store_graph(store, error) : NULL;
	if (!graph)
		return FALSE;

	*search =
		(Search){ .call = call,
			  .store = store,
			  .refs = refs,
			  .graph = graph,
			  .owners = refs_owners(refs->refs, refs->count, graph),
			  .ancestors = g_ptr_array_new_with_free_func(g_free) };
	search->maintained = maintained_branches(search);
	g_ptr_array_set_size(search->ancestors, (int)refs->count);
	bitset_foreach(ref, search->maintained, refs->count)
		include_ref(search, ref);
	return TRUE;
}

static void
search_clear(Search *search)
{
	g_clear_pointer(&search->ancestors, g_ptr_array_unref);
	g_free(search->maintained);
	g_free(search->owners);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

/*
 * For each ref that matters, the commit by which it has a change, or 0. The
 * caller frees the array.
 */
static CommitId *
find_copies(const Search *search, CommitId commit, guint depth, GError **error)
{
	static const char reverts_sql[] = SQL_GROUPS
		" SELECT DISTINCT coalesce(c.backpatch, c.addr)"
		"   FROM copy JOIN followup_links f ON f.target_sha = copy.sha"
		"   JOIN code_commits c ON c.sha = f.sha WHERE f.kind = 'reverts'";
	guint count = search->refs->count;
	g_autofree CommitId *copies = g_new0(CommitId, count);
	g_autoptr(Ids) reverts = ids_new();
	g_autoptr(GPtrArray) group =
		tool_check_overtime(search->call, error) ?
			backpatch_group(search->store, commit, error) :
			NULL;

	if (!group || (depth < MAX_REVERTS &&
		       !ids_query(reverts, search->store->db, reverts_sql,
				  DB_PARAMS(db_ints(&commit, 1)), error)))
		return NULL;
	for (guint i = 0; i < group->len; i++) {
		CommitId copy = ((const Commit *)group->pdata[i])->id;

		for (guint ref = 0; ref < count; ref++)
			if (search->ancestors->pdata[ref] &&
			    bitset_has(search->ancestors->pdata[ref], copy))
				copies[ref] = copy;
	}
	for (guint i = 0; i < reverts->len; i++) {
		g_autofree CommitId *reverted = find_copies(
			search, ids_data(reverts)[i], depth + 1, error);

		if (!reverted)
			return NULL;

		/* A copy that came after the revert has put the change back. */
		for (guint ref = 0; ref < count; ref++)
			if (reverted[ref] && copies[ref] &&
			    graph_compare(search->graph, reverted[ref],
					  copies[ref]) > 0)
				copies[ref] = 0;
	}
	return g_steal_pointer(&copies);
}

static gboolean
add_branches(GArray *found, const Search *search, Unfixed pair, GError **error)
{
	const Refs *refs = search->refs;
	g_autofree CommitId *faults =
		find_copies(search, pair.faulty, 0, error);
	g_autofree CommitId *fixes =
		faults ? find_copies(search, pair.fix, 0, error) : NULL;

	if (!fixes)
		return FALSE;

	/* A fix that its own branch has taken back is missing nowhere. */
	if (!fixes[search->owners[pair.fix]])
		return TRUE;

	/* The main branch comes first, then the others from the newest. */
	for (guint n = 0; n < refs->count; n++) {
		guint i = n ? refs->count - n : 0;
		Unfixed unfixed = { &refs->refs[i], faults[i], pair.fix,
				    pair.is_from_prose };

		if (bitset_has(search->maintained, i) && faults[i] && !fixes[i])
			g_array_append_val(found, unfixed);
	}
	return TRUE;
}

GArray *
find_unfixed(ToolCall *call, Store *store, const CommitId *commits, guint count,
	     GError **error)
{
	static const char pairs_sql[] = SQL_GROUPS
		", link AS (SELECT f.* FROM copy JOIN commit_followups f USING (sha)"
		"     UNION SELECT f.* FROM copy JOIN commit_followups f ON f.target_sha = copy.sha)"
		" SELECT coalesce(t.backpatch, t.addr), coalesce(c.backpatch, c.addr),"
		"        bool_and(via = 'prose')"
		"   FROM link JOIN code_commits c USING (sha)"
		"   JOIN code_commits t ON t.sha = link.target_sha"
		"  WHERE kind = 'fixes' GROUP BY 1, 2"
		"  ORDER BY min(c.committed_at), min(c.sha), min(t.sha)";
	g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Unfixed));
	g_autoptr(PGresult) pairs =
		db_query(store->db, pairs_sql,
			 DB_PARAMS(db_ints(commits, count)), error);

	if (!pairs || PQntuples(pairs) == 0)
		return pairs ? g_steal_pointer(&found) : NULL;

	g_auto(Search) search = { 0 };

	if (!search_open(&search, call, store, error))
		return NULL;
	for (int row = 0; row < PQntuples(pairs); row++) {
		Unfixed pair = { .faulty = db_get_int(pairs, row, 0),
				 .fix = db_get_int(pairs, row, 1),
				 .is_from_prose = db_get_bool(pairs, row, 2) };

		include_ref(&search, search.owners[pair.fix]);
		if (!add_branches(found, &search, pair, error))
			return NULL;
	}
	return g_steal_pointer(&found);
}

GArray *
find_branches_with(ToolCall *call, Store *store, CommitId commit,
		   GError **error)
{
	g_auto(Search) search = { 0 };
	g_autofree CommitId *copies =
		search_open(&search, call, store, error) ?
			find_copies(&search, commit, 0, error) :
			NULL;
	if (!copies)
		return NULL;

	GArray *found = g_array_new(FALSE, FALSE, sizeof(Unfixed));

	for (guint i = search.refs->count; i-- > 0;) {
		Unfixed unfixed = { .branch = &search.refs->refs[i],
				    .faulty = copies[i] };

		if (copies[i])
			g_array_append_val(found, unfixed);
	}
	return found;
}
