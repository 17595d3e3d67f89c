/*
 * indexer/history/walk.c - finds the commits that the store lacks
 *
 * The walk is depth first, from the main branch and along first parents
 * before others. That numbers a branch's commits consecutively, so that the
 * later steps mostly find the previous version of a file still in memory.
 */
#include "indexer/history/update.h"

#include "common/error.h"
#include "indexer/progress.h"

/* In the place of the id of a commit that is still on the stack. */
#define VISITING G_MAXUINT32

typedef struct {
	git_oid id, tree;
	gint64 time;
	GArray *parents; /* of git_oid */
	guint32 parents_done;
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
remember(Walk *walk, const guint8 *sha, CommitId id)
{
	g_hash_table_insert(walk->known, g_memdup2(sha, SHA_SIZE),
			    GUINT_TO_POINTER(id));
}

static void
visit_free(gpointer data)
{
	g_array_unref(((Visit *)data)->parents);
	g_free(data);
}

static gboolean
push_unless_known(Walk *walk, const git_oid *id, GError **error)
{
	const Reader *reader = source_reader(walk->update->source, 0);
	CommitId known = known_id(walk, id);

	if (known == VISITING)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"could not use repository \"%s\": a replace ref or a graft makes commit %s its own ancestor\n"
			"hint: Remove it with \"git replace -d\", or from info/grafts.",
			git_repository_path(reader->repo), git_oid_tostr_s(id));
	if (known)
		return TRUE;

	g_autoptr(git_commit) commit = reader_commit(reader, id, error);
	if (!commit)
		return FALSE;

	Visit visit = { *id, *git_commit_tree_id(commit),
			commit_time_clamp(git_commit_time(commit)),
			reader_parents(reader, id, commit), 0 };

	g_ptr_array_add(walk->stack, g_memdup2(&visit, sizeof visit));
	remember(walk, id->id, VISITING);
	progress_advance(1);
	return TRUE;
}

static const git_oid *
parent_of(const Visit *visit, guint32 n)
{
	return &g_array_index(visit->parents, git_oid, n);
}

static void
add_commit(Walk *walk, const Visit *visit)
{
	g_autoptr(Ids) parents = ids_new();
	NewCommit commit = { .tree = visit->tree };

	for (guint32 i = 0; i < visit->parents->len; i++)
		ids_add(parents, known_id(walk, parent_of(visit, i)));
	remember(walk, visit->id.id,
		 graph_add(walk->update->graph, visit->id.id, visit->time,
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

		if (top->parents_done == top->parents->len) {
			add_commit(walk, top);
			g_ptr_array_remove_index(walk->stack,
						 walk->stack->len - 1);
		} else if (!push_unless_known(
				   walk, parent_of(top, top->parents_done++),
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
	g_autoptr(GPtrArray) stack = g_ptr_array_new_with_free_func(visit_free);
	Walk walk = { update, known, stack };

	for (CommitId id = 1; id <= graph_last(update->graph); id++)
		remember(&walk, graph_node(update->graph, id)->sha, id);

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
