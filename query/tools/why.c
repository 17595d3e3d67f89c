/*
 * query/tools/why.c - the why tool
 */
#include "query/tools/why/why.h"
#include "common/history/paths.h"
#include "query/answer/size.h"
#include "query/links/authorship.h"
#include "query/links/provenance.h"
#include "query/tools/shared/aftermath.h"
#include "query/tools/shared/discussion.h"
#include "query/tools/why/checkout.h"

#define MAX_TARGET_BYTES (64 << 10)
#define MAX_ECHOED_LINES 5

/* Splits "FILE:12", "FILE:12-20" and "FILE:12,20"; one line is the default. */
static void
read_line_numbers(json_t *args)
{
	const char *path = json_get_text(args, "path");
	const char *colon = path ? strrchr(path, ':') : NULL;
	Span rest = span_of(colon ? colon + 1 : "");
	guint first, last = 0;

	if (!json_object_get(args, "start_line") &&
	    span_take_number(&rest, &first) &&
	    (!(span_take(&rest, "-") || span_take(&rest, ",")) ||
	     span_take_number(&rest, &last)) &&
	    rest.size == 0 && first > 0) {
		g_autofree char *file = span_dup(span_between(path, colon));

		json_put_text(args, "path", file);
		json_put_int(args, "start_line", first);
		if (last)
			json_put_int(args, "end_line", last);
	}
	if (json_object_get(args, "start_line") &&
	    !json_object_get(args, "end_line") &&
	    !json_object_get(args, "function"))
		json_object_set(args, "end_line",
				json_object_get(args, "start_line"));
}

static void
why_prepare(json_t *args)
{
	read_line_numbers(args);
	checkout_describe(args);
}

typedef struct {
	ToolCall *call;
	Store *store;
	const Target *target;
	const Slice *slice;
	const GPtrArray *passed;
} Inquiry;

/* Adds "lines", as ranges, and "through". */
static gboolean
put_lines(json_t *origin, const Inquiry *inquiry, CommitId commit,
	  GError **error)
{
	const Slice *slice = inquiry->slice;
	json_t *ranges = json_put_array(origin, "lines"), *range = NULL;
	g_autoptr(Ids) passed = ids_new();

	for (guint32 i = 0; i < slice->count; i++) {
		const Ids *more = inquiry->passed->pdata[i];

		if (slice->lines[i].tag.commit != commit) {
			range = NULL;
			continue;
		}
		if (!range) {
			range = json_push_object(ranges);
			json_put_int(range, "start",
				     inquiry->target->start + i + 1);
		}
		json_put_int(range, "end", inquiry->target->start + i + 1);
		g_array_append_vals(passed, more->data, more->len);
		json_put_text(origin, "path",
			      paths_name(store_paths(inquiry->store, NULL),
					 slice->lines[i].tag.path));
	}
	ids_sort(passed);

	g_autoptr(GPtrArray) commits = store_commits(
		inquiry->store, ids_data(passed), passed->len, error);
	json_t *through = json_put_array(origin, "through");

	for (guint i = 0; commits && i < commits->len; i++)
		json_array_append_new(through,
				      answer_commit(commits->pdata[i]));
	return commits != NULL;
}

static gboolean
put_message(json_t *origin, Db *db, const char *sha, GError **error)
{
	static const char sql[] =
		"SELECT message, (SELECT array_agg(value ORDER BY ord) FROM commit_mentions t"
		"         WHERE t.sha = c.sha AND kind = 'message' AND NOT EXISTS"
		"           (SELECT FROM messages WHERE message_id = t.value))"
		"         AS \"unindexed_messages?\""
		"  FROM code_commits c WHERE sha = $1";

	return result_put_query(origin, db, sql, DB_PARAMS(db_text(sha)),
				error);
}

static json_t *
describe_version(const PostedVersion *version, const char *message_id)
{
	json_t *object = json_object();

	json_put_int(object, "version", version->number);
	if (version->label)
		json_put_text(object, "label", version->label);
	json_put_text(object, "message_id", message_id);
	return object;
}

static gboolean
put_provenance(json_t *origin, const Inquiry *inquiry, const Commit *commit,
	       GError **error)
{
	g_auto(Provenance) found = { 0 };

	if (!provenance_init(&found, inquiry->call, inquiry->store, commit,
			     inquiry->slice, error))
		return FALSE;

	json_t *versions = json_put_array(origin, "versions");
	json_t *comments = json_put_array(origin, "comments");

	for (guint i = 0; i < found.versions->len; i++) {
		const PostedVersion *version =
			&g_array_index(found.versions, PostedVersion, i);
		json_t *object = describe_version(version, version->message_id);

		json_put_text(object, "date", version->date);
		if (version->is_applied)
			json_put_bool(object, "applied", TRUE);
		json_array_append_new(versions, object);
	}
	for (guint i = 0; i < found.comments->len; i++) {
		VersionComment on =
			g_array_index(found.comments, VersionComment, i);
		json_t *object =
			describe_version(on.version, on.comment->message_id);

		json_put_text(object, "date", on.comment->date);
		json_put_text(object, "author", on.comment->author);
		json_put_text(object, "line_text", on.comment->line_text);
		json_put_text(object, "comment", on.comment->text);
		json_array_append_new(comments, object);
	}
	if (found.first)
		json_put(
			origin, "first_appeared",
			describe_version(found.first, found.first->message_id));
	return TRUE;
}

static json_t *
describe_origin(const Inquiry *inquiry, CommitId id, GError **error)
{
	ToolCall *call = inquiry->call;
	g_autoptr(Commit) commit = store_commit(inquiry->store, id, error);
	if (!commit)
		return NULL;

	g_autoptr(json_t) origin = answer_commit_by(commit);

	if (!put_lines(origin, inquiry, id, error) ||
	    !put_message(origin, call->db, commit->sha, error) ||
	    !discussions_push(json_put_array(origin, "threads"), call->db,
			      END_OF_TIME, commit->sha, error) ||
	    !put_provenance(origin, inquiry, commit, error) ||
	    !aftermath_put_followups(json_put_object(origin, "since"), call->db,
				     commit->sha, error))
		return NULL;
	if (json_array_size(json_object_get(origin, "threads")) == 0)
		json_put_text(
			origin, "note",
			json_object_get(origin, "unindexed_messages") ?
				"No discussion is known: the mail that it names is not indexed." :
				"No discussion of this commit is known.");
	origin_fit(origin);
	return g_steal_pointer(&origin);
}

static gboolean
put_origins(json_t *result, const Inquiry *inquiry, GError **error)
{
	g_autoptr(Ids) commits = authorship_commits(inquiry->slice);
	json_t *origins = json_put_array(result, "origins");
	Page page = page_of(inquiry->call, commits->len);

	for (gint64 i = 0; i < page.count; i++) {
		g_autoptr(GError) failure = NULL;
		json_t *origin =
			tool_check_time(inquiry->call, &failure) ?
				describe_origin(
					inquiry,
					ids_data(commits)[page.offset + i],
					&failure) :
				NULL;

		if (origin) {
			json_array_append_new(origins, origin);
		} else if (i > 0 && tool_out_of_time(inquiry->call)) {
			tool_note(inquiry->call,
				  "The time ran out, so this page ends early.");
			page = (Page){ page.offset, i, TRUE };
		} else {
			g_propagate_error(error, g_steal_pointer(&failure));
			return FALSE;
		}
	}
	json_put_int(result, "total_origins", commits->len);
	page_put(inquiry->call, result, page);
	return TRUE;
}

static json_t *
why_run(ToolCall *call, GError **error)
{
	g_autoptr(Store) store = store_open(call->db, STORE_LIVE, error);
	g_auto(Target) target = { 0 };

	read_line_numbers(call->args);
	if (!store || !checkout_resolve(call, store, &target, error))
		return NULL;

	g_autoptr(Slice) slice =
		target_page(call, store, &target, MAX_TARGET_BYTES, error);
	g_autoptr(json_t) result =
		slice ? target_answer(store, &target, slice->count, error) :
			NULL;
	if (!result || !store_paths(store, error))
		return NULL;

	g_autoptr(GPtrArray) passed =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	Inquiry inquiry = { call, store, &target, slice, passed };
	json_t *text = json_put_array(result, "text");

	for (guint32 i = 0; i < slice->count; i++) {
		g_ptr_array_add(passed, ids_new());
		if (slice->count <= MAX_ECHOED_LINES)
			json_array_append_new(
				text, answer_line(call, slice->lines[i].text,
						  MAX_ECHOED_CHARS));
	}
	json_put_bool(result, "cut", target.start + slice->count < target.end);
	if (!authorship_trace(call, store, target.place.tree, slice, passed,
			      error) ||
	    !put_origins(result, &inquiry, error))
		return NULL;
	return g_steal_pointer(&result);
}

static const ToolParam why_params[] = {
	TARGET_PARAMS, PAGE_PARAMS("origins", 10, 100), CHECKOUT_PARAM, { 0 }
};

const Tool why_tool = {
	.name = "why",
	.summary =
		"Explain lines of code: the commits, threads and reviews behind them.",
	.description =
		"Start here for \"why is this so?\". Gives each commit that wrote the lines, those with the most first, looking through reformatting and moved code, with its threads, the posted versions of its patch, the review comments on these very lines, and later fixes and reverts. start_line alone means one line; the path may end in :LINE or :FIRST-LAST. In a checkout, the command counts lines as your copy does.",
	.example = "annals why src/backend/access/heap/heapam.c:120",
	.params = why_params,
	.core = "path start_line end_line function version offset",
	.result = TARGET_FIELDS
	"text:[str] cut:bool total_origins:int " OLD_PAGE_FIELDS
	"origins:[{" COMMIT_BY_FIELDS
	" path:str lines:[{start:int end:int}]"
	" through:[" COMMIT_FIELDS "] message?:str threads:[" DISCUSSION_FIELDS
	"]"
	" unindexed_messages?:[str] note?:str "
	" versions:[{version:int label?:str message_id:str date:str applied?:bool}]"
	" first_appeared?:{version:int label?:str message_id:str}"
	" comments:[{" POSTED_FIELDS
	" version:int label?:str line_text:str comment:str}]"
	" since:{" FOLLOWUP_FIELDS "} omitted?:{*:int}}]",
	.prepare = why_prepare,
	.paging = PAGED("origins"),
	.run = why_run,
	.print = why_print,
};
