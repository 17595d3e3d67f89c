/*
 * indexer/history/update.c - runs the steps, then moves the refs
 */
#include "indexer/history/update.h"

#include "indexer/db/copy.h"
#include "indexer/history/backpatch.h"

static void
new_commit_clear(gpointer data)
{
	NewCommit *commit = data;

	for (guint32 i = 0; i < commit->change_count; i++)
		g_free(commit->changes[i].origins);
	g_free(commit->changes);
}

static void
update_clear(Update *update)
{
	cached_unref(update->graph);
	g_array_unref(update->commits);
	g_hash_table_unref(update->paths);
	g_array_unref(update->families);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Update, update_clear)

static gboolean
add_new_commits(Update *update, GError **error)
{
	return update_find_changes(update, error) &&
	       update_trees(update, error) && update_lineages(update, error) &&
	       update_commits(update, error);
}

static gboolean
refs_are_unchanged(const Refs *stored, const GitRefs *current)
{
	if (stored->count != current->refs->len)
		return FALSE;
	for (guint i = 0; i < stored->count; i++) {
		const Ref *was = &stored->refs[i],
			  *is = git_refs_at(current, i);

		if (was->commit != is->commit || was->is_tag != is->is_tag ||
		    !g_str_equal(was->name, is->name) ||
		    g_strcmp0(was->version, is->version) != 0 ||
		    g_strcmp0(was->alias, is->alias) != 0)
			return FALSE;
	}
	return TRUE;
}

static gboolean
replace_refs(const Update *update, GError **error)
{
	const Store *store = update->store;
	g_autoptr(Copy) copy = copy_new(
		"COPY history_ref (generation, rank, kind, name, commit, version, alias)"
		" FROM STDIN (FORMAT binary)");

	for (guint i = 0; i < update->refs->refs->len; i++) {
		const Ref *ref = git_refs_at(update->refs, i);

		copy_add(copy,
			 DB_PARAMS(copy_int4(store->generation), copy_int4(i),
				   db_text(ref->is_tag ? "tag" : "branch"),
				   db_text(ref->name), copy_int4(ref->commit),
				   db_text(ref->version), db_text(ref->alias)));
	}
	return db_exec(store->db,
		       "DELETE FROM history_ref WHERE generation = $1",
		       DB_PARAMS(db_int(store->generation)), error) &&
	       copy_flush(copy, store->db, error);
}

static const char *
owner_name(const Ref *refs, guint32 owner)
{
	return owner == OWNER_NONE ? NULL : refs[owner].name;
}

/*
 * A merge, a force-push or a deleted branch changes the branch of stored
 * commits. Returns how many commits are now reachable, or -1.
 */
static gint64
update_branches(const Update *update, const Refs *stored, GError **error)
{
	static const char sql[] =
		"UPDATE history_commit c SET branch = moved.branch"
		"  FROM unnest($2, $3) AS moved(id, branch)"
		" WHERE c.generation = $1 AND c.id = moved.id";
	const Ref *current = git_refs_at(update->refs, 0);
	g_autofree guint32 *was =
		refs_owners(stored->refs, stored->count, update->graph);
	g_autofree guint32 *is =
		refs_owners(current, update->refs->refs->len, update->graph);
	g_autoptr(Ids) ids = ids_new();
	g_autoptr(GPtrArray) branches = g_ptr_array_new();
	gint64 reachable = 0;

	for (CommitId id = 1; id <= graph_last(update->graph); id++) {
		const char *branch = owner_name(current, is[id]);

		reachable += branch != NULL;
		if (id <= update->store->last_commit &&
		    g_strcmp0(branch, owner_name(stored->refs, was[id])) != 0) {
			ids_add(ids, id);
			g_ptr_array_add(branches, (gpointer)branch);
		}
	}

	if (!db_exec(update->store->db, sql,
		     DB_PARAMS(db_int(update->store->generation),
			       ids_param(ids), texts_param(branches)),
		     error))
		return -1;
	return reachable;
}

static gboolean
begin_next_sync(const Update *update, gint64 reachable, GError **error)
{
	static const char sql[] =
		"UPDATE history_generation"
		"   SET sync = sync + 1, main_branch = $2, default_branch = $3,"
		"       commits = $4, last_commit = $5, last_version = $6,"
		"       last_lineage = greatest(last_lineage, $7), last_block = $8,"
		"       unreadable_blobs = unreadable_blobs + $9,"
		"       removal_rows = removal_rows + $10,"
		"       lineage_joins = lineage_joins + $11"
		" WHERE id = $1";

	return db_exec(update->store->db, sql,
		       DB_PARAMS(db_int(update->store->generation),
				 db_text(git_refs_at(update->refs, 0)->name),
				 db_text(update->refs->default_branch),
				 db_int(reachable),
				 db_int(graph_last(update->graph)),
				 db_int(update->last_version),
				 db_int((gint64)update->families->len - 1),
				 db_int(update->last_block),
				 db_int(update->unreadable_blobs),
				 db_int(update->removal_rows),
				 db_int(update->lineage_joins)),
		       error);
}

gint64
history_update(Store *store, Source *source, GitRefs *refs, GError **error)
{
	const Refs *stored = store_refs(store, error);
	g_auto(Update) update = {
		.store = store,
		.source = source,
		.refs = refs,
		.graph = stored ? graph_load(store, error) : NULL,
		.commits = g_array_new(FALSE, FALSE, sizeof(NewCommit)),
		.paths = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
					       g_free),
		.families = ids_new(),
		.last_version = store->last_version,
		.last_block = store->last_block,
	};
	gboolean must_regroup, mailmap_is_changed;

	g_array_set_clear_func(update.commits, new_commit_clear);
	if (!update.graph || !update_walk(&update, error) ||
	    !backpatch_check_rules(store, &must_regroup, error) ||
	    !update_check_mailmap(&update, &mailmap_is_changed, error))
		return -1;

	/* Readers notice new groups or names only by a new sync's number. */
	if (refs_are_unchanged(stored, refs) && !must_regroup &&
	    !mailmap_is_changed)
		return 0;
	if ((update.commits->len > 0 && !add_new_commits(&update, error)) ||
	    !update_proper_names(&update, mailmap_is_changed, error))
		return -1;

	gint64 reachable = update_branches(&update, stored, error);
	if (reachable < 0 || !replace_refs(&update, error) ||
	    !begin_next_sync(&update, reachable, error))
		return -1;
	return update.commits->len;
}
