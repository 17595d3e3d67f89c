/*
 * query/review/hunks.c - whether each hunk applies, and what lies behind it
 */
#include "common/patch/equal.h"
#include "query/links/authorship.h"
#include "query/review/review.h"

#define MAX_TRACED_LINES 200
#define MAX_ROUNDS 4

/*
 * A hunk that fits later code fits older code only where a change was undone,
 * and one of long ago explains nothing.
 */
#define MAX_VERSIONS_IF_LATER 100

/* The lines between a hunk's removals are only its context. */
static void
keep_removed(Slice *slice, const PatchHunk *hunk)
{
	guint32 kept = 0;

	for (guint32 i = 0; i < slice->count; i++)
		for (guint k = 0; k < hunk->line_count; k++)
			if (hunk->lines[k].sign == '-' &&
			    patch_lines_equal(hunk->lines[k].text,
					      slice->lines[i].text)) {
				slice->lines[kept++] = slice->lines[i];
				break;
			}
	if (kept > 0)
		slice->count = kept;
}

static gboolean
find_origins(HunkTrial *trial, const Review *review, VersionId id,
	     Outcome outcome, GError **error)
{
	if (outcome.end == 0)
		return TRUE;

	g_autoptr(Version) version = store_version(review->store, id, error);
	g_autoptr(Slice) slice =
		version ? store_slice(review->store, version, outcome.start,
				      MIN(outcome.end,
					  outcome.start + MAX_TRACED_LINES),
				      error) :
			  NULL;

	if (!slice)
		return FALSE;

	keep_removed(slice, trial->step->hunk);
	if (!authorship_trace(review->call, review->store,
			      trial->origins_are_on_main ? review->main_tree :
							   review->tree,
			      slice, NULL, error))
		return FALSE;

	g_autoptr(Ids) commits = authorship_commits(slice);

	for (guint i = 0; i < MIN(commits->len, MAX_HUNK_ORIGINS); i++)
		trial->origins[i] = ids_data(commits)[i];
	return TRUE;
}

static gboolean
needs_breaker(const HunkTrial *trial)
{
	return trial->outcome.status != HUNK_APPLIES &&
	       trial->outcome.status != HUNK_NAME_TAKEN;
}

/* Sets *is_later if the version that it fits is not in the base's past. */
static gboolean
find_on_main(const Review *review, const HunkTrial *trial, gint64 deadline,
	     Breakage *found, gboolean *is_later, GError **error)
{
	if (!breaker_find(trial->main_breaker, trial->index,
			  MAX_BREAKER_VERSIONS, deadline, found, error))
		return FALSE;
	if (!found->version)
		return TRUE;

	g_autoptr(Version) version =
		store_version(review->store, found->version, error);

	*is_later = version && !bitset_has(review->ancestors, version->commit);
	return version != NULL;
}

/*
 * A hunk that fails is explained by the last version that it applied to. If the
 * base's past has none, the main branch may: it was likely written for that.
 */
static gboolean
find_history(const Review *review, HunkTrial *trial, gint64 deadline,
	     GError **error)
{
	Breakage here, on_main = { 0 };
	gboolean is_later = FALSE;

	if (!needs_breaker(trial))
		return find_origins(trial, review, trial->version,
				    trial->outcome, error);
	if ((trial->main_breaker &&
	     !find_on_main(review, trial, deadline, &on_main, &is_later,
			   error)) ||
	    !breaker_find(trial->breaker, trial->index,
			  is_later ? MAX_VERSIONS_IF_LATER :
				     MAX_BREAKER_VERSIONS,
			  deadline, &here, error))
		return FALSE;
	trial->broken_by = here.commit;
	trial->origins_are_on_main = !here.commit && on_main.version;

	const Breakage *found = trial->origins_are_on_main ? &on_main : &here;

	return find_origins(trial, review, found->version, found->outcome,
			    error);
}

gboolean
review_find_history(const Review *review, HunkTrial *trial, gint64 share,
		    GError **error)
{
	const ToolCall *call = review->call;
	g_autoptr(GError) failure = NULL;
	gint64 now = g_get_monotonic_time();

	if (trial->has_history || tool_out_of_time(call))
		return TRUE;
	trial->has_history = find_history(
		review, trial, now + (call->deadline - now) / share, &failure);
	if (!failure || review_can_go_on(call, failure))
		return TRUE;
	g_propagate_error(error, g_steal_pointer(&failure));
	return FALSE;
}

/*
 * Gives each hunk that lacks its history an equal share of the time that is
 * left, so that one long search cannot starve the others. Returns how many
 * still lack it, or -1.
 */
static gint64
find_histories(const Review *review, HunkTrial *trials, gint64 count,
	       gint64 lacking, GError **error)
{
	gint64 waiting = lacking;

	for (HunkTrial *trial = trials; trial < trials + count && waiting > 0;
	     trial++) {
		if (trial->has_history)
			continue;
		if (!review_find_history(review, trial, waiting--, error))
			return -1;
		lacking -= trial->has_history;
	}
	return lacking;
}

static gboolean
find_attempts(const Review *review, HunkTrial *trials, gint64 count,
	      GError **error)
{
	ToolCall *call = review->call;
	g_autoptr(Attempts) attempts = NULL;

	if (!tool_out_of_time(call) &&
	    !(attempts = attempts_load(call, review->until, review->paths,
				       review->stored, error)))
		return FALSE;
	for (HunkTrial *trial = trials; trial < trials + count; trial++) {
		const Step *step = trial->step;

		if (tool_out_of_time(call)) {
			tool_note(
				call,
				"The time ran out, so earlier attempts may be missing.");
			break;
		}
		trial->attempts = g_array_new(FALSE, FALSE, sizeof(Attempt));
		if (step->hunk &&
		    !attempts_on_hunk(attempts, step->file->path, step->hunk,
				      trial->attempts, error))
			return FALSE;
	}
	return TRUE;
}

/* The searches that were stopped go on with whatever time the rest has left. */
gboolean
review_explain_hunks(const Review *review, HunkTrial *trials, gint64 count,
		     GError **error)
{
	gint64 lacking = 0;

	for (gint64 i = 0; i < count; i++)
		lacking += !trials[i].has_history;
	lacking = find_histories(review, trials, count, lacking, error);
	if (lacking < 0 || !find_attempts(review, trials, count, error))
		return FALSE;
	for (guint round = 1; round < MAX_ROUNDS && lacking > 0; round++)
		lacking = find_histories(review, trials, count, lacking, error);
	if (lacking > 0)
		tool_note(
			review->call,
			"The time ran out, so %" G_GINT64_FORMAT
			" hunks lack their history. Ask for fewer with limit.",
			lacking);
	return lacking >= 0;
}

/* As they stand in the series. */
static int
compare_trials(gconstpointer one, gconstpointer other)
{
	const Step *a = ((const HunkTrial *)one)->step,
		   *b = ((const HunkTrial *)other)->step;

	if (a->part != b->part)
		return a->part < b->part ? -1 : 1;
	if (a->file != b->file)
		return a->file < b->file ? -1 : 1;
	return (a->hunk > b->hunk) - (a->hunk < b->hunk);
}

static void
trial_clear(gpointer data)
{
	g_clear_pointer(&((HunkTrial *)data)->attempts, g_array_unref);
}

static Breaker *
add_breaker(Review *review, const Track *track, CommitId base, const Tree *tree)
{
	Breaker *breaker =
		breaker_new(review->call, review->store, track, base, tree);

	g_ptr_array_add(review->breakers, breaker);
	return breaker;
}

static gboolean
open_main(Review *review, GError **error)
{
	Store *store = review->store;

	/* It may not have been there yet. */
	if (review->main.commit ||
	    !revision_of_branch_at(store, store->main_branch, review->until,
				   &review->main, NULL) ||
	    review->main.commit == review->base.commit)
		return TRUE;
	review->ancestors =
		graph_ancestors(store_graph(store, NULL), review->base.commit);
	review->main_tree = store_tree(store, review->main.commit, error);
	return review->main_tree != NULL;
}

static gboolean
add_trials(Review *review, guint index, GError **error)
{
	const Track *track = review->tracks->pdata[index];
	const TreeEntry *entry = track_find(track, review->tree);
	g_autofree Outcome *outcomes =
		track_try(review->call, review->tracks, index, review->store,
			  review->tree, error);
	HunkTrial trial = { .version = entry ? entry->version : 0 };

	if (!outcomes)
		return FALSE;
	for (guint i = 0; i < track->steps->len; i++) {
		trial.step = &g_array_index(track->steps, Step, i);
		if (!review_owns_step(review, trial.step))
			continue;
		trial.part = trial.step->part - review->prerequisites;
		trial.index = i;
		trial.outcome = outcomes[i];
		if (needs_breaker(&trial) && !trial.breaker) {
			if (!open_main(review, error))
				return FALSE;
			trial.breaker =
				add_breaker(review, track, review->base.commit,
					    review->tree);
			if (review->main_tree)
				trial.main_breaker = add_breaker(
					review, track, review->main.commit,
					review->main_tree);
		}
		g_array_append_val(review->trials, trial);
	}
	return TRUE;
}

gboolean
review_try_hunks(Review *review, GError **error)
{
	review->trials = g_array_new(FALSE, FALSE, sizeof(HunkTrial));
	review->breakers =
		g_ptr_array_new_with_free_func((GDestroyNotify)breaker_free);
	g_array_set_clear_func(review->trials, trial_clear);
	for (guint t = 0; t < review->tracks->len; t++)
		if (!add_trials(review, t, error))
			return FALSE;
	g_array_sort(review->trials, compare_trials);
	return TRUE;
}
