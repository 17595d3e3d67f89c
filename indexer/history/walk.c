/*
 * indexer/history/walk.c - finds the commits that the store lacks
 *
 * The walk is depth first, from the main branch and along first parents
 * before others. That numbers a branch's commits consecutively, so that the
 * later steps mostly find the previous version of a file still in memory.
 */
#include "indexer/history/update.h"

#include "indexer/progress.h"

typedef struct {
	git_oid id, tree;
	gint64 time;
	guint32 parent_count, parents_done;
	git_oid parents[];
} Visit;

typedef struct {
	Update *update;
	GHashTable *known; /* from a git_oid of its own to the CommitId */
	GPtrArray *stack;  /* of Visit */
} Walk;

static CommitId
known_id(const Walk *walk, const git_oid *id)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(walk->known, id));
}

static void
remember(Walk *walk, CommitId id)
{
	g_hash_table_insert(
		walk->known,
		g_memdup2(graph_node(walk->update->graph, id)->sha, SHA_SIZE),
		GUINT_TO_POINTER(id));
}

static gboolean
push_unless_known(Walk *walk, const git_oid *id, GError **error)
{
	if (known_id(walk, id))
		return TRUE;

	g_autoptr(git_commit) commit = reader_commit(
		source_reader(walk->update->source, 0), id, error);
	if (!commit)
		return FALSE;

	guint32 count = git_commit_parentcount(commit);
	Visit *visit = g_malloc(sizeof *visit + count * sizeof(git_oid));
	*visit =
		(Visit){ *id, *git_commit_tree_id(commit),
			 commit_time_clamp(git_commit_time(commit)), count, 0 };
	for (guint32 i = 0; i < count; i++)
		visit->parents[i] = *git_commit_parent_id(commit, i);
	g_ptr_array_add(walk->stack, visit);
	progress_advance(1);
	return TRUE;
}

static void
add_commit(Walk *walk, const Visit *visit)
{
	g_autoptr(Ids) parents = ids_new();
	NewCommit commit = { .tree = visit->tree };

	for (guint32 i = 0; i < visit->parent_count; i++)
		ids_add(parents, known_id(walk, &visit->parents[i]));
	remember(walk, graph_add(walk->update->graph, visit->id.id, visit->time,
				 ids_data(parents), parents->len));
	g_array_append_val(walk->update->commits, commit);
}

static gboolean
walk_from(Walk *walk, const git_oid *tip, GError **error)
{
	if (!push_unless_known(walk, tip, error))
		return FALSE;
	while (walk->stack->len > 0) {
		Visit *top = walk->stack->pdata[walk->stack->len - 1];

		if (top->parents_done == top->parent_count) {
			add_commit(walk, top);
			g_ptr_array_remove_index(walk->stack,
						 walk->stack->len - 1);
		} else if (!push_unless_known(
				   walk, &top->parents[top->parents_done++],
				   error)) {
			return FALSE;
		}
	}
	return TRUE;
}

gboolean
update_walk(Update *update, GError **error)
{
	g_autoptr(GHashTable) known =
		g_hash_table_new_full(oid_hash, oid_equal, g_free, NULL);
	g_autoptr(GPtrArray) stack = g_ptr_array_new_with_free_func(g_free);
	Walk walk = { update, known, stack };

	for (CommitId id = 1; id <= graph_last(update->graph); id++)
		remember(&walk, id);

	progress_start("reading commits", 0);
	for (guint i = 0; i < update->refs->refs->len; i++) {
		const git_oid *tip = git_refs_target(update->refs, i);

		if (!walk_from(&walk, tip, error))
			return FALSE;
		git_refs_at(update->refs, i)->commit = known_id(&walk, tip);
	}
	progress_finish();
	return TRUE;
}
