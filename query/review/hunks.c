/*
 * query/review/hunks.c - what review_patch says of each hunk
 */
#include "common/error.h"
#include "common/history/commit.h"
#include "common/patch/equal.h"
#include "query/links/authorship.h"
#include "query/mail/results.h"
#include "query/review/breaker.h"
#include "query/review/review.h"

#define MAX_ORIGINS 3
#define MAX_THREADS 2
#define MAX_TRACED_LINES 200
#define MAX_ROUNDS 4
#define MESSAGE_BYTES 400

/* A step of a track, with how it fared. */
typedef struct {
	const Track *track;
	guint index;
	VersionId version;
	Outcome outcome;
	Breaker *breaker;
	json_t *hunk; /* its place in the result, if it is on the page */
	gboolean has_history;
} Trial;

static const Step *
step_of(const Trial *trial)
{
	return &g_array_index(trial->track->steps, Step, trial->index);
}

static gboolean
push_origin(json_t *origins, const Review *review, CommitId id, GError **error)
{
	static const char sql[] =
		"SELECT message FROM history_commit"
		" WHERE generation = $1 AND id = $2";
	Store *store = review->store;
	g_autoptr(Commit) commit = store_commit(store, id, error);
	if (!commit)
		return FALSE;

	json_t *origin = answer_commit_by(commit);
	json_t *threads = json_put_array(origin, "threads");

	json_array_append_new(origins, origin);
	if (!result_put_query(origin, store->db, sql,
			      DB_PARAMS(db_int(store->generation), db_int(id)),
			      error) ||
	    !discussions_push(threads, store->db, review->until, commit->sha,
			      error))
		return FALSE;
	result_shorten(origin, "message", MESSAGE_BYTES);
	while (json_array_size(threads) > MAX_THREADS)
		json_array_remove(threads, MAX_THREADS);
	return TRUE;
}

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
push_origins(json_t *origins, const Review *review, VersionId id,
	     Outcome outcome, const PatchHunk *hunk, GError **error)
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

	keep_removed(slice, hunk);
	if (!authorship_trace(review->call, review->store, review->tree, slice,
			      NULL, error))
		return FALSE;

	g_autoptr(Ids) commits = authorship_commits(slice);

	for (guint i = 0; i < MIN(commits->len, MAX_ORIGINS); i++)
		if (!push_origin(origins, review, ids_data(commits)[i], error))
			return FALSE;
	return TRUE;
}

static gboolean
needs_breaker(const Trial *trial)
{
	return trial->outcome.status != HUNK_APPLIES &&
	       trial->outcome.status != HUNK_NAME_TAKEN;
}

/* A hunk that fails is explained by the last version that it applied to. */
static gboolean
put_history(const Review *review, const Trial *trial, gint64 deadline,
	    GError **error)
{
	Breakage breakage = { 0, trial->version, trial->outcome };

	if (needs_breaker(trial) &&
	    !breaker_find(trial->breaker, trial->index, review->base.commit,
			  trial->version, deadline, &breakage, error))
		return FALSE;
	if (breakage.commit) {
		g_autoptr(Commit) commit =
			store_commit(review->store, breakage.commit, error);

		if (!commit)
			return FALSE;
		json_put(trial->hunk, "broken_by", answer_commit(commit));
	}
	return push_origins(json_put_array(trial->hunk, "origins"), review,
			    breakage.version, breakage.outcome,
			    step_of(trial)->hunk, error);
}

/*
 * Gives each hunk that lacks its history an equal share of the time that is
 * left, so that one long search cannot starve the others. Returns how many
 * still lack it, or -1.
 */
static gint64
put_histories(const Review *review, Trial *trials, gint64 count, gint64 lacking,
	      GError **error)
{
	const ToolCall *call = review->call;
	gint64 waiting = lacking;

	for (Trial *trial = trials;
	     trial < trials + count && !tool_out_of_time(call); trial++) {
		g_autoptr(GError) failure = NULL;
		gint64 now = g_get_monotonic_time();

		if (trial->has_history)
			continue;
		trial->has_history = put_history(
			review, trial, now + (call->deadline - now) / waiting--,
			&failure);
		lacking -= trial->has_history;
		if (failure && !review_can_go_on(review, failure)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return -1;
		}
	}
	return lacking;
}

gboolean
review_can_go_on(const Review *review, const GError *failure)
{
	return g_error_matches(failure, ANNALS_ERROR, ANNALS_ERROR_LIMIT) &&
	       PQtransactionStatus(db_connection(review->call->db)) ==
		       PQTRANS_INTRANS;
}

static gboolean
put_attempts(const Review *review, const Trial *trials, gint64 count,
	     GError **error)
{
	ToolCall *call = review->call;
	g_autoptr(Attempts) attempts = NULL;

	if (!tool_out_of_time(call) &&
	    !(attempts = attempts_load(call, review->until, review->paths,
				       review->stored, error)))
		return FALSE;
	for (const Trial *trial = trials; trial < trials + count; trial++) {
		const Step *step = step_of(trial);

		if (tool_out_of_time(call)) {
			tool_note(
				call,
				"The time ran out, so earlier attempts may be missing.");
			break;
		}
		if (step->hunk &&
		    !attempts_push(
			    json_object_get(trial->hunk, "earlier_attempts"),
			    attempts, step->file->path, step->hunk, error))
			return FALSE;
	}
	return TRUE;
}

/* The searches that were stopped go on with whatever time the rest has left. */
static gboolean
describe_page(const Review *review, Trial *trials, gint64 count, GError **error)
{
	gint64 lacking = put_histories(review, trials, count, count, error);

	if (lacking < 0 || !put_attempts(review, trials, count, error))
		return FALSE;
	for (guint round = 1; round < MAX_ROUNDS && lacking > 0; round++)
		lacking = put_histories(review, trials, count, lacking, error);
	if (lacking > 0)
		tool_note(
			review->call,
			"The time ran out, so %" G_GINT64_FORMAT
			" hunks lack their history. Ask for fewer with limit.",
			lacking);
	return lacking >= 0;
}

static void
push_hunk(json_t *hunks, Trial *trial)
{
	static const char *const statuses[] = {
		[HUNK_APPLIES] = "applies",
		[HUNK_ALREADY_APPLIED] = "already_applied",
		[HUNK_CONFLICTS] = "conflicts",
		[HUNK_NO_FILE] = "no_file",
		[HUNK_NAME_TAKEN] = "conflicts",
	};
	const Step *step = step_of(trial);
	json_t *hunk = json_push_object(hunks);

	json_put_int(hunk, "part", step->part + 1);
	json_put_text(hunk, "path", step->file->path);
	if (step->hunk) {
		Span heading = span_trim(step->hunk->heading);

		json_put_int(hunk, "old_start", step->hunk->old_start);
		json_put_int(hunk, "old_count", step->hunk->old_count);
		if (heading.size)
			json_put_bytes(hunk, "heading", heading.data,
				       heading.size);
	}
	json_put_text(hunk, "status", statuses[trial->outcome.status]);
	json_put_bool(hunk, "applies", trial->outcome.status == HUNK_APPLIES);
	if (trial->outcome.line)
		json_put_int(hunk, "line", trial->outcome.line);
	json_put_array(hunk, "earlier_attempts");
	json_put_array(hunk, "origins");
	trial->hunk = hunk;
}

/* As they stand in the series. */
static int
compare_trials(gconstpointer one, gconstpointer other)
{
	const Step *a = step_of(one), *b = step_of(other);

	if (a->part != b->part)
		return a->part < b->part ? -1 : 1;
	if (a->file != b->file)
		return a->file < b->file ? -1 : 1;
	return (a->hunk > b->hunk) - (a->hunk < b->hunk);
}

static gboolean
try_all(const Review *review, GArray *trials, GPtrArray *breakers,
	GError **error)
{
	for (guint t = 0; t < review->tracks->len; t++) {
		const Track *track = review->tracks->pdata[t];
		const TreeEntry *entry = track_find(track, review->tree);
		VersionId version = entry ? entry->version : 0;
		g_autofree Outcome *outcomes =
			track_try(review->call, review->tracks, t,
				  review->store, review->tree, error);

		if (!outcomes)
			return FALSE;
		g_ptr_array_add(breakers, breaker_new(review->call,
						      review->store, track));
		for (guint i = 0; i < track->steps->len; i++) {
			Trial trial = { .track = track,
					.index = i,
					.version = version,
					.outcome = outcomes[i],
					.breaker = breakers->pdata[t] };

			g_array_append_val(trials, trial);
		}
	}
	g_array_sort(trials, compare_trials);
	return TRUE;
}

gboolean
review_put_hunks(json_t *result, const Review *review, GError **error)
{
	g_autoptr(GArray) trials = g_array_new(FALSE, FALSE, sizeof(Trial));
	g_autoptr(GPtrArray) breakers =
		g_ptr_array_new_with_free_func((GDestroyNotify)breaker_free);

	if (!try_all(review, trials, breakers, error))
		return FALSE;

	gint64 offset = tool_arg_int(review->call, "offset"), failing = 0;
	gint64 end =
		MIN(trials->len, offset + tool_arg_int(review->call, "limit"));

	for (guint i = 0; i < trials->len; i++)
		failing += g_array_index(trials, Trial, i).outcome.status !=
			   HUNK_APPLIES;
	json_put_bool(result, "applies", failing == 0);
	json_put_int(result, "total_hunks", trials->len);
	json_put_int(result, "failing_hunks", failing);
	answer_page(result, offset, MAX(end - offset, 0), end < trials->len);

	json_t *hunks = json_put_array(result, "hunks");

	for (gint64 i = offset; i < end; i++)
		push_hunk(hunks, &g_array_index(trials, Trial, i));
	return end <= offset ||
	       describe_page(review, &g_array_index(trials, Trial, offset),
			     end - offset, error);
}
