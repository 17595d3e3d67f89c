#include "query/review/review.h"

#include "common/error.h"
#include "common/history/paths.h"
#include "query/patch/encoding.h"

#define MAX_BRANCHES 30

static gboolean
open_base(Review *review, const char *version, GError **error)
{
	const Refs *refs = store_refs(review->store, error);
	if (!refs)
		return FALSE;

	const char *name =
		version && *version ? version : review->store->main_branch;
	const Ref *branch = refs_find(refs, name, FALSE);

	if (branch ? !revision_of_branch_at(review->store, branch->name,
					    review->until, &review->base,
					    error) :
		     !revision_resolve(review->store, name, &review->base,
				       error))
		return FALSE;
	review->tree = store_tree(review->store, review->base.commit, error);
	return review->tree != NULL;
}

static void
add_path(Review *review, GHashTable *seen, const char *path)
{
	if (g_hash_table_add(seen, (gpointer)path))
		g_ptr_array_add(review->paths, g_utf8_make_valid(path, -1));
}

/* Sets *fits if the repository has ever had any of them, or all are new. */
static gboolean
gather_paths(Review *review, gboolean *fits, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	gboolean is_known = FALSE, changes_any = FALSE;

	review->paths = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; i < review->tracks->len; i++) {
		const Track *track = review->tracks->pdata[i];
		const TreeEntry *entry = track_find(track, review->tree);

		if (!tool_check_overtime(review->call, error))
			return FALSE;
		if (!review_owns_step(review,
				      &g_array_index(track->steps, Step,
						     track->steps->len - 1)))
			continue;
		add_path(review, seen, track->path);
		if (entry)
			add_path(review, seen, entry->name);
		is_known |=
			entry || paths_find(review->tree->paths, track->path);
		changes_any |=
			g_array_index(track->steps, Step, 0).file->action !=
			PATCH_CREATES;
	}
	*fits = is_known || !changes_any;
	return TRUE;
}

/* A list may serve several repositories, and then its mail is still of use. */
static gboolean
check_paths(Review *review, GError **error)
{
	gboolean fits;

	if (!gather_paths(review, &fits, error))
		return FALSE;
	if (fits)
		return TRUE;

	g_autoptr(PGresult) rows =
		db_query(review->call->db,
			 "SELECT FROM patches WHERE paths && $1 LIMIT 1",
			 DB_PARAMS(texts_param(review->paths)), error);
	if (!rows)
		return FALSE;
	if (PQntuples(rows) == 0 && review->stored->len == 0)
		return fail(
			error, ANNALS_ERROR_NOT_FOUND,
			"%s has none of the diff's files, such as \"%.200s\"\n"
			"hint: Make the diff at the top of a checkout of %s; list_files shows its paths.",
			review->store->repo, (char *)review->paths->pdata[0],
			review->store->repo);
	tool_note(
		review->call,
		"%s has none of these files, so this rests on the mail alone.",
		review->store->repo);
	return TRUE;
}

gboolean
review_open(Review *review, const char *version, GError **error)
{
	if (!open_base(review, version, error))
		return FALSE;
	for (guint i = 0; i < review->patches->len; i++) {
		Patch *patch = review->patches->pdata[i];

		if (patch->id && !patch_restore_encoding(patch, review->store,
							 review->tree, error))
			return FALSE;
	}
	review->stored = patches_ids(review->patches);
	return review_add_prerequisites(review, error) &&
	       check_paths(review, error);
}

void
review_clear(Review *review)
{
	g_clear_pointer(&review->companions, g_array_unref);
	g_clear_pointer(&review->trials, g_array_unref);
	g_clear_pointer(&review->breakers, g_ptr_array_unref);
	g_clear_pointer(&review->paths, g_ptr_array_unref);
	g_clear_pointer(&review->tracks, g_ptr_array_unref);
	g_clear_pointer(&review->applied, g_ptr_array_unref);
	stack_clear(&review->stack);
	g_clear_pointer(&review->patches, g_ptr_array_unref);
	g_clear_pointer(&review->stored, g_array_unref);
	g_clear_pointer(&review->ancestors, g_free);
	g_clear_pointer(&review->main_tree, cached_unref);
	g_clear_pointer(&review->tree, cached_unref);
	g_clear_pointer(&review->store, store_close);
}

gboolean
review_can_go_on(const ToolCall *call, const GError *failure)
{
	return g_error_matches(failure, ANNALS_ERROR, ANNALS_ERROR_LIMIT) &&
	       PQtransactionStatus(db_connection(call->db)) == PQTRANS_INTRANS;
}

const GArray *
review_companions(Review *review, GError **error)
{
	if (!review->companions)
		review->companions =
			find_companions(review->store, review->base.commit,
					review->tree, review->paths, error);
	return review->companions;
}

static gboolean
try_branch(GArray *branches, const Review *review, const char *name,
	   GError **error)
{
	Revision revision;
	guint failing = 0;

	/* It may not have been there yet. */
	if (!revision_of_branch_at(review->store, name, review->until,
				   &revision, NULL))
		return TRUE;

	g_autoptr(Tree) tree =
		store_tree(review->store, revision.commit, error);
	g_autoptr(GPtrArray) files = g_ptr_array_new();

	for (guint t = 0; tree && t < review->tracks->len; t++) {
		const Track *track = review->tracks->pdata[t];
		g_autofree Outcome *outcomes =
			track_try(review->call, review->tracks, t,
				  review->store, tree, error);
		guint before = failing;

		if (!outcomes)
			return FALSE;
		for (guint i = 0; i < track->steps->len; i++)
			failing += outcomes[i].status != HUNK_APPLIES &&
				   review_owns_step(review,
						    &g_array_index(track->steps,
								   Step, i));
		if (failing > before)
			g_ptr_array_add(files, (gpointer)track->path);
	}
	if (!tree)
		return FALSE;

	BranchTrial trial = { name, revision.commit, failing,
			      g_steal_pointer(&files) };

	g_array_append_val(branches, trial);
	return TRUE;
}

static void
branch_trial_clear(gpointer data)
{
	g_ptr_array_unref(((BranchTrial *)data)->failing_files);
}

GArray *
review_try_branches(const Review *review, GError **error)
{
	g_autoptr(GArray) branches =
		g_array_new(FALSE, FALSE, sizeof(BranchTrial));
	const Refs *refs = store_refs(review->store, error);
	gboolean has_releases = FALSE;

	g_array_set_clear_func(branches, branch_trial_clear);
	for (guint i = 1; refs && i < refs->count; i++)
		has_releases |= !refs->refs[i].is_tag && refs->refs[i].version;
	for (guint i = refs ? refs->count : 0; i-- > 1;) {
		const Ref *ref = &refs->refs[i];
		g_autoptr(GError) failure = NULL;

		if (ref->is_tag || (!ref->version && has_releases))
			continue;
		if (branches->len < MAX_BRANCHES &&
		    tool_check_overtime(review->call, &failure) &&
		    try_branch(branches, review, ref->name, &failure))
			continue;
		if (failure && !review_can_go_on(review->call, failure)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return NULL;
		}
		tool_note(
			review->call,
			"%s, so %s and older branches were not tried. Give one as version to try it.",
			failure ? "The time ran out" :
				  "There are more than " G_STRINGIFY(
					  MAX_BRANCHES) " branches",
			ref->name);
		break;
	}
	return refs ? g_steal_pointer(&branches) : NULL;
}
