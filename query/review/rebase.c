#include "query/review/rebase.h"

#include "common/error.h"
#include "common/libgit2.h"
#include "query/patch/merge.h"
#include "query/review/posted.h"
#include "query/review/review.h"

typedef struct {
	RebaseSide named;
	Stack stack;
	Draft *draft;
} Side;

struct Rebase {
	ToolCall *call;
	gboolean whole, is_open;
	Store *store;
	Side old, new; /* both have a draft, or "new" has none */
};

/* What one patch did to one file. */
typedef struct {
	const DraftFile *before, *after; /* "before" is NULL for a new file */
} Edit;

Rebase *
rebase_new(ToolCall *call, RebaseSide old, RebaseSide new, gboolean whole)
{
	Rebase rebase = {
		.call = call, .whole = whole, .old.named = old, .new.named = new
	};

	return g_memdup2(&rebase, sizeof rebase);
}

static void
side_clear(Side *side)
{
	g_clear_pointer(&side->draft, draft_free);
	stack_clear(&side->stack);
}

void
rebase_free(Rebase *rebase)
{
	side_clear(&rebase->old);
	side_clear(&rebase->new);
	g_clear_pointer(&rebase->store, store_close);
	g_free(rebase);
}

static Draft *
draft_of_commit(const Rebase *rebase, RebaseSide side, GError **error)
{
	const Graph *graph = store_graph(rebase->store, error);
	g_autoptr(Draft) draft =
		graph ? draft_new(rebase->call, rebase->store,
				  graph_parent(graph, side.commit, 0), 0,
				  error) :
			NULL;
	Conflict conflict;

	if (!draft || !draft_apply(draft, side.diff, &conflict, error) ||
	    conflict.file)
		return NULL;
	return g_steal_pointer(&draft);
}

static gboolean
open_side(const Rebase *rebase, Side *side, GError **error)
{
	if (!side->named.message_id)
		side->draft = draft_of_commit(rebase, side->named, error);
	else if (stack_find(&side->stack, rebase->call, side->named.message_id,
			    rebase->whole, error) &&
		 stack_load(&side->stack, rebase->store, error))
		stack_apply(&side->stack, rebase->store, 0, &side->draft,
			    error);
	return side->draft != NULL;
}

/*
 * The diffs can be compared all the same if there is no history or no base, or
 * if a series is too large to open. Any other failure could pass, and the same
 * call would then give another answer.
 */
static gboolean
can_do_without(const ToolCall *call, const GError *failure)
{
	return failure->code == ANNALS_ERROR_NOT_FOUND ||
	       failure->code == ANNALS_ERROR_INVALID ||
	       (review_can_go_on(call, failure) && !tool_out_of_time(call));
}

static gboolean
open_sides(Rebase *rebase, GError **error)
{
	g_autoptr(GError) failure = NULL;
	Db *db = rebase->call->db;

	rebase->is_open = TRUE;
	if ((rebase->store = store_open(db, STORE_LIVE, &failure)) &&
	    open_side(rebase, &rebase->old, &failure))
		open_side(rebase, &rebase->new, &failure);
	if (!failure || can_do_without(rebase->call, failure))
		return TRUE;
	g_propagate_error(error, g_steal_pointer(&failure));
	return FALSE;
}

/* How many patches it takes to have applied that one; 0 if it was not. */
static guint
step_of(const Draft *draft, const Patch *patch)
{
	for (guint i = 0; i < draft->patches->len; i++)
		if (((const Patch *)draft->patches->pdata[i])->id == patch->id)
			return i + 1;
	return 0;
}

static Edit
find_edit(const Draft *draft, guint step, const char *path)
{
	Edit edit = { 0 };

	for (guint i = 0; i < draft->states->len; i++) {
		const DraftFile *file = draft->states->pdata[i];

		if (file->step != step || !file->change ||
		    !g_str_equal(file->change->path, path))
			continue;
		if (!edit.after)
			edit.before = file->source;
		edit.after = file;
	}
	return edit;
}

/*
 * Leaves *step 0 unless both patches were applied, the later one as that step.
 */
static gboolean
locate(Rebase *rebase, const FilePair *pair, Edit *old, guint *step,
       GError **error)
{
	*step = 0;
	if (!rebase->is_open && !open_sides(rebase, error))
		return FALSE;
	if (!rebase->new.draft)
		return TRUE;
	*old = find_edit(rebase->old.draft,
			 step_of(rebase->old.draft, pair->old), pair->old_path);
	if (old->after)
		*step = step_of(rebase->new.draft, pair->new);
	return TRUE;
}

static gboolean
find_renamed(gpointer data, FilePair *pair, GError **error)
{
	Rebase *rebase = data;
	Edit edit;
	guint step;

	if (!locate(rebase, pair, &edit, &step, error))
		return FALSE;

	const Draft *later = rebase->new.draft;
	const TreeEntry *old = step ? draft_file_origin(edit.after) : NULL;

	if (!old || tree_find(later->tree, old->name))
		return TRUE;

	const Segments *segments = store_segments(rebase->store, error);

	for (guint i = 0; segments && i < later->states->len && !pair->new_path;
	     i++) {
		const DraftFile *file = later->states->pdata[i];
		const TreeEntry *new = file->step == step && file->change ?
					       draft_file_origin(file) :
					       NULL;

		if (new &&segments_family(segments, new->lineage) ==
		    segments_family(segments, old->lineage))
			pair->new_path = file->change->path;
	}
	return segments != NULL;
}

static gboolean
is_of_text(Edit edit)
{
	return edit.before && edit.before->mode && edit.after->mode &&
	       edit.before->content == CONTENT_TEXT &&
	       edit.after->content == CONTENT_TEXT;
}

static Patch *
patch_between(Span old, Span new, GError **error)
{
	git_patch *patch = NULL;
	git_buf text = { 0 };
	Patch *made = NULL;

	if (git_patch_from_buffers(&patch, old.data, old.size, REBASED_PATH,
				   new.data, new.size, REBASED_PATH,
				   NULL) == 0 &&
	    git_patch_to_buf(&text, patch) == 0)
		made = patch_of_text(
			g_string_new_len(text.ptr, (gssize)text.size), "");
	else
		g_set_error(error, ANNALS_ERROR, ANNALS_ERROR_SYSTEM,
			    "could not compare two files: %s",
			    libgit2_reason());
	git_buf_dispose(&text);
	git_patch_free(patch);
	return made;
}

static gboolean
rebase_edit(Edit old, Edit new, RebasedFile *rebased, GError **error)
{
	Span onto = draft_file_text(new.before);
	g_autoptr(GString) merged = NULL;

	for (MergeUnit unit = MERGE_LINES; !merged && unit <= MERGE_WORDS;
	     unit++)
		if (!merge_texts(draft_file_text(old.before), onto,
				 draft_file_text(old.after), unit, &merged,
				 error))
			return FALSE;
	return !merged ||
	       ((rebased->old =
			 patch_between(onto, span_of_string(merged), error)) &&
		(rebased->new = patch_between(onto, draft_file_text(new.after),
					      error)));
}

static gboolean
rebase_file(gpointer data, const FilePair *pair, RebasedFile *rebased,
	    GError **error)
{
	Rebase *rebase = data;
	Edit old, new;
	guint step;

	if (!locate(rebase, pair, &old, &step, error))
		return FALSE;
	if (step == 0 || !is_of_text(old))
		return TRUE;

	/*
	 * A file may be dropped from a patch because its base has the change.
	 */
	if (pair->new_path)
		new = find_edit(rebase->new.draft, step, pair->new_path);
	else if (!(new.before = new.after = draft_file(
			   rebase->new.draft, old.after->path, step, error)))
		return FALSE;
	return !is_of_text(new) ||
	       g_bytes_equal(old.before->text, new.before->text) ||
	       rebase_edit(old, new, rebased, error);
}

Rebaser
rebaser_of(Rebase *rebase)
{
	return (Rebaser){ find_renamed, rebase_file, rebase };
}
