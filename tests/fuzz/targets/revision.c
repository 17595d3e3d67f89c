/*
 * The input is a revision or a range, in a small history that is held in
 * memory. A revision must be an ancestor of the ref that it begins with, and
 * as a range must mean just its own ancestors.
 */
#include "query/code/revision.h"
#include "common/text/dates.h"
#include "tests/fuzz/fuzz.h"

#define COMMITS 12
#define FIRST_DAY 1704067200 /* 2024-01-01 */
#define DAYS_APART 30

static const Ref known_refs[] = {
	{ .name = "master", .commit = COMMITS },
	{ .name = "REL_17_STABLE", .commit = 7, .version = "17" },
	{ .name = "a@b", .commit = 3 },
	{ .is_tag = TRUE, .name = "Master", .commit = 2 },
	{ .is_tag = TRUE, .name = "REL_17_0", .commit = 6, .alias = "17.0" },
};

static Refs *
make_refs(void)
{
	Refs *refs = cached_new(sizeof *refs + sizeof known_refs, NULL);

	refs->count = G_N_ELEMENTS(known_refs);
	memcpy(refs->refs, known_refs, sizeof known_refs);
	return refs;
}

/* Every fourth commit is a merge. */
static Graph *
make_graph(void)
{
	static const guint8 sha[SHA_SIZE];
	Graph *graph = g_new0(Graph, 1);

	graph->nodes = g_array_new(FALSE, TRUE, sizeof(GraphNode));
	graph->parents = ids_new();
	g_array_set_size(graph->nodes, 1);
	for (CommitId id = 1; id <= COMMITS; id++)
		graph_add(graph, sha,
			  FIRST_DAY + (gint64)id * DAYS_APART * SECONDS_PER_DAY,
			  (CommitId[]){ id - 1, id - 3 },
			  (id > 1) + (id % 4 == 0));
	return graph;
}

/* Its connection is a lost one, so looking for a SHA fails. */
static Store *
small_history(void)
{
	static char *prefixes[] = { "v", "pg", NULL };
	static Store store = { .main_branch = "master",
			       .default_branch = "REL_17_STABLE",
			       .version_prefixes = prefixes,
			       .last_commit = COMMITS };

	if (!store.db) {
		store.db = db_adopt(NULL);
		store.kept[CACHED_REFS] = make_refs();
		store.kept[CACHED_GRAPH] = make_graph();
	}
	return &store;
}

void
fuzz_target(Span input)
{
	Store *store = small_history();
	const Graph *graph = store_graph(store, NULL);
	g_autofree char *spelling = span_dup(input);
	g_autoptr(GError) range_error = NULL;
	g_autoptr(GError) error = NULL;
	g_auto(Range) range = { 0 };
	Revision revision;
	gboolean is_range =
		range_resolve(store, spelling, &range, &range_error);
	gboolean is_revision =
		revision_resolve(store, spelling, &revision, &error);

	g_assert_true(is_range == !range_error);
	g_assert_true(is_revision == !error);
	if (is_range)
		g_assert_cmphex(*range.commits & ~*range.reached, ==, 0);
	if (!is_revision)
		return;

	g_autofree Bitset *of_base =
		graph_ancestors(graph, revision.base->commit);
	g_autofree Bitset *own = graph_ancestors(graph, revision.commit);

	g_assert_cmpuint(revision.commit, >, 0);
	g_assert_true(bitset_has(of_base, revision.commit));
	g_assert_true(is_range);
	if (*spelling)
		g_assert_cmphex(*range.commits, ==, *own);
}
