/*
 * query/tools/review_patch/hunks.c - what review_patch says of each hunk
 */
#include "query/answer/size.h"
#include "query/code/source.h"
#include "query/symbols/hunk.h"
#include "query/tools/review_patch/review_patch.h"

#define MAX_THREADS 2
#define MESSAGE_BYTES 400

/* Many hunks share their commits and attempts, so each is described once. */
typedef struct {
	const Review *review;
	GHashTable *origins, *attempts; /* JSON objects, by id */
} Described;

static json_t *
describe_origin(const Review *review, CommitId id, GError **error)
{
	static const char sql[] =
		"SELECT message FROM history_commit"
		" WHERE generation = $1 AND id = $2";
	Store *store = review->store;
	g_autoptr(Commit) commit = store_commit(store, id, error);
	if (!commit)
		return NULL;

	g_autoptr(json_t) origin = answer_commit_by(commit);
	json_t *threads = json_put_array(origin, "threads");

	if (!result_put_query(origin, store->db, sql,
			      DB_PARAMS(db_int(store->generation), db_int(id)),
			      error) ||
	    !discussions_push(threads, store->db, review->until, commit->sha,
			      error))
		return NULL;
	answer_shorten(origin, "message", MESSAGE_BYTES);
	while (json_array_size(threads) > MAX_THREADS)
		json_array_remove(threads, MAX_THREADS);
	return g_steal_pointer(&origin);
}

static json_t *
describe_attempt(const Review *review, const Attempt *attempt, GError **error)
{
	static const char post_sql[] = SQL_POSTS(
		"m.thread_id, m.subject, (SELECT fate FROM patch_fates($1)"
		" WHERE patch_id = ANY ($2)) AS \"fate?\"");
	static const char replies_sql[] =
		"SELECT " SQL_POSTED
		", m.body_clean AS text FROM messages m"
		" WHERE id = ANY ($2) ORDER BY array_position($2, id)";
	Db *db = review->call->db;
	DbParam until = db_time(review->until);
	guint shown = MIN(attempt->reply_count, MAX_REPLIES_SHOWN);
	g_autoptr(json_t) object = json_object();

	if (!result_put_query(object, db, post_sql,
			      DB_PARAMS(until, db_ints(&attempt->patch, 1)),
			      error))
		return NULL;
	json_put_bool(object, "same_series", attempt->same_series);
	json_put_int(object, "reply_count", attempt->reply_count);

	json_t *replies = json_put_array(object, "replies");
	if (shown > 0 &&
	    !result_push_rows(
		    replies, db, replies_sql,
		    DB_PARAMS(until, db_ints(attempt->replies, shown)), error))
		return NULL;
	for (guint i = 0; i < shown; i++)
		answer_shorten(json_array_get(replies, i), "text",
			       MESSAGE_BYTES);
	return g_steal_pointer(&object);
}

static gboolean
put_past(json_t *hunk, const HunkTrial *trial, const Described *known,
	 GError **error)
{
	const Review *review = known->review;

	if (trial->broken_by) {
		g_autoptr(Commit) commit =
			store_commit(review->store, trial->broken_by, error);

		if (!commit)
			return FALSE;
		json_put(hunk, "broken_by", answer_commit(commit));
	}
	if (trial->origins[0] && trial->origins_are_on_main)
		json_put_text(hunk, "origins_on", review->store->main_branch);
	for (guint i = 0; i < MAX_HUNK_ORIGINS && trial->origins[i]; i++) {
		gpointer key = GUINT_TO_POINTER(trial->origins[i]);

		if (!g_hash_table_contains(known->origins, key))
			g_hash_table_insert(known->origins, key,
					    describe_origin(review,
							    trial->origins[i],
							    error));
		if (json_array_append(
			    json_object_get(hunk, "origins"),
			    g_hash_table_lookup(known->origins, key)) < 0)
			return FALSE;
	}
	for (guint i = 0; trial->attempts && i < trial->attempts->len; i++) {
		const Attempt *attempt =
			&g_array_index(trial->attempts, Attempt, i);
		gpointer key = GUINT_TO_POINTER(attempt->patch);

		if (!g_hash_table_contains(known->attempts, key))
			g_hash_table_insert(
				known->attempts, key,
				describe_attempt(review, attempt, error));
		if (json_array_append(
			    json_object_get(hunk, "earlier_attempts"),
			    g_hash_table_lookup(known->attempts, key)) < 0)
			return FALSE;
	}
	return TRUE;
}

/*
 * That of the hunk's first change. The patch knows the functions that it adds,
 * and the tree knows one whose heading is a label.
 */
static gboolean
put_function(json_t *object, const HunkTrial *trial, Store *store,
	     GError **error)
{
	const PatchHunk *hunk = trial->step->hunk;
	const char *path = trial->step->file->path;
	Outcome outcome = trial->outcome;
	g_autofree char *name = NULL;

	for (guint i = 0; hunk && i < hunk->line_count; i++)
		if (hunk->lines[i].sign != ' ' &&
		    span_trim(hunk->lines[i].text).size > 0) {
			name = hunk_function(path, hunk, i);
			break;
		}
	if (!name && outcome.end > 0 && path_may_be_source(path)) {
		g_autoptr(Source) source = source_of_file(
			store, (SourceId){ trial->version, path }, error);
		if (!source)
			return FALSE;

		const Definition *function = outline_function_of_line(
			&source->outline, outcome.start);
		if (function && outcome.end <= function->end)
			name = span_dup(function->name);
	}
	if (name)
		json_put_text(object, "function", name);
	return TRUE;
}

static json_t *
push_hunk(json_t *hunks, const HunkTrial *trial)
{
	static const char *const statuses[] = {
		[HUNK_APPLIES] = "applies",
		[HUNK_ALREADY_APPLIED] = "already_applied",
		[HUNK_CONFLICTS] = "conflicts",
		[HUNK_NO_FILE] = "no_file",
		[HUNK_NAME_TAKEN] = "conflicts",
	};
	const Step *step = trial->step;
	json_t *hunk = json_push_object(hunks);

	json_put_int(hunk, "part", trial->part + 1);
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
	return hunk;
}

static gboolean
push_hunks(json_t *hunks, const Review *review, const HunkTrial *trials,
	   gint64 count, GError **error)
{
	g_autoptr(GHashTable) origins = g_hash_table_new_full(
		NULL, NULL, NULL, (GDestroyNotify)json_decref);
	g_autoptr(GHashTable) attempts = g_hash_table_new_full(
		NULL, NULL, NULL, (GDestroyNotify)json_decref);
	const Described known = { review, origins, attempts };
	gboolean is_late = FALSE;

	for (gint64 i = 0; i < count; i++) {
		json_t *hunk = push_hunk(hunks, &trials[i]);

		is_late = !tool_check_overtime(review->call, NULL);
		if (!is_late &&
		    (!put_function(hunk, &trials[i], review->store, error) ||
		     !put_past(hunk, &trials[i], &known, error)))
			return FALSE;
	}
	if (is_late)
		tool_note(
			review->call,
			"The time ran out, so the last hunks lack their history. Ask for fewer with limit.");
	return TRUE;
}

gboolean
review_put_hunks(json_t *result, const Review *review, GError **error)
{
	const GArray *trials = review->trials;
	Page page = page_of(review->call, trials->len);
	gint64 failing = 0;

	for (guint i = 0; i < trials->len; i++)
		failing += g_array_index(trials, HunkTrial, i).outcome.status !=
			   HUNK_APPLIES;
	json_put_bool(result, "applies", failing == 0);
	json_put_int(result, "total_hunks", trials->len);
	json_put_int(result, "failing_hunks", failing);
	page_put(review->call, result, page);

	json_t *hunks = json_put_array(result, "hunks");
	if (page.count == 0)
		return TRUE;

	HunkTrial *first = &g_array_index(trials, HunkTrial, page.offset);

	return review_explain_hunks(review, first, page.count, error) &&
	       push_hunks(hunks, review, first, page.count, error);
}
