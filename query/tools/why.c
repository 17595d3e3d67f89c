/*
 * query/tools/why.c - the why tool
 */
#include "common/history/paths.h"
#include "common/json/write.h"
#include "query/links/aftermath.h"
#include "query/links/authorship.h"
#include "query/links/checkout.h"
#include "query/links/discussion.h"
#include "query/links/provenance.h"
#include "query/links/why_print.h"
#include "query/mail/results.h"

#define MAX_TARGET_BYTES (64 << 10)
#define MAX_ECHOED_LINES 5
#define MAX_ECHOED_CHARS 200

/* SHAs and Message-IDs take a token for every two or three bytes. */
#define ORIGIN_BYTES 4000
#define MESSAGE_BYTES 1200
#define COMMENT_BYTES 400

/* No origin has room for this many items of a list. */
#define TOO_MANY_ITEMS 100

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

static gsize
json_bytes(const json_t *value)
{
	g_autoptr(GString) text = g_string_new(NULL);

	json_write(text, value, JSON_REPAIRED);
	return text->len;
}

/* Drops a list's least useful item, if it has more than "least". */
static gboolean
drop_item(json_t *origin, const char *key, gsize least)
{
	json_t *list = json_object_get(origin, key);
	json_t *omitted = json_object_get(origin, "omitted");

	if (!list)
		list = json_object_get(json_object_get(origin, "since"), key);

	gsize index = json_array_size(list);

	if (index-- <= least)
		return FALSE;
	/* The first version and the applied one say the most. */
	while (index > 1 &&
	       json_get_bool(json_array_get(list, index), "applied"))
		index--;
	json_array_remove(list, index);
	if (!omitted)
		omitted = json_put_object(origin, "omitted");
	json_put_int(omitted, key, json_get_int(omitted, key) + 1);
	return TRUE;
}

static void
fit(json_t *origin)
{
	static const struct {
		const char *key;
		gsize least;
	} steps[] = { { "mentioned_by", 1 }, { "through", 2 },
		      { "cited_in", 2 },     { "threads", 3 },
		      { "fixed_by", 3 },     { "versions", 6 },
		      { "comments", 3 },     { "mentioned_by", 0 },
		      { "threads", 1 },	     { "cited_in", 1 },
		      { "versions", 2 },     { "through", 1 },
		      { "fixed_by", 1 },     { "comments", 1 },
		      { "reverted_by", 1 },  { "unindexed_messages", 1 } };
	json_t *comment;
	gsize i;

	if (json_bytes(origin) <= ORIGIN_BYTES)
		return;
	result_shorten(origin, "message", MESSAGE_BYTES);
	json_array_foreach(json_object_get(origin, "comments"), i, comment) {
		result_shorten(comment, "comment", COMMENT_BYTES);
		result_shorten(comment, "line_text", MAX_ECHOED_CHARS);
	}
	/* Measuring after each of thousands would take quadratic time. */
	for (i = 0; i < G_N_ELEMENTS(steps);)
		if (!drop_item(origin, steps[i].key, TOO_MANY_ITEMS))
			i++;
	for (i = 0;
	     i < G_N_ELEMENTS(steps) && json_bytes(origin) > ORIGIN_BYTES;)
		if (!drop_item(origin, steps[i].key, steps[i].least))
			i++;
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
			      MAIL_END_OF_TIME, commit->sha, error) ||
	    !provenance_put(origin, call, inquiry->store, commit,
			    inquiry->slice, error) ||
	    !aftermath_put_followups(json_put_object(origin, "since"), call->db,
				     commit->sha, error))
		return NULL;
	if (json_array_size(json_object_get(origin, "threads")) == 0)
		json_put_text(
			origin, "note",
			json_object_get(origin, "unindexed_messages") ?
				"No discussion is known: the mail that it names is not indexed." :
				"No discussion of this commit is known.");
	fit(origin);
	return g_steal_pointer(&origin);
}

static gboolean
put_origins(json_t *result, const Inquiry *inquiry, GError **error)
{
	g_autoptr(Ids) commits = authorship_commits(inquiry->slice);
	json_t *origins = json_put_array(result, "origins");
	gint64 offset = tool_arg_int(inquiry->call, "offset");
	gint64 end = MIN(commits->len,
			 offset + tool_arg_int(inquiry->call, "limit"));

	for (gint64 i = offset; i < end; i++) {
		g_autoptr(GError) failure = NULL;
		json_t *origin =
			tool_check_time(inquiry->call, &failure) ?
				describe_origin(inquiry, ids_data(commits)[i],
						&failure) :
				NULL;

		if (origin) {
			json_array_append_new(origins, origin);
		} else if (i > offset && tool_out_of_time(inquiry->call)) {
			tool_note(inquiry->call,
				  "The time ran out, so this page ends early.");
			end = i;
		} else {
			g_propagate_error(error, g_steal_pointer(&failure));
			return FALSE;
		}
	}
	json_put_int(result, "total_origins", commits->len);
	answer_page(result, offset, (gint64)json_array_size(origins),
		    end < commits->len);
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
	TARGET_PARAMS,
	{ .name = "limit",
	  .type = PARAM_INT,
	  .min = 1,
	  .max = 100,
	  .fallback = 10,
	  .letter = 'n',
	  .help = "Most origins to return; those that wrote the most lines come first." },
	OFFSET_PARAM("origins"),
	CHECKOUT_PARAM,
	{ 0 }
};

const Tool why_tool = {
	.name = "why",
	.summary =
		"Explain lines of code: the commits, threads and reviews behind them.",
	.description =
		"Start here for \"why is this so?\". Gives each commit that wrote the lines, looking through reformatting and moved code, with its threads, the posted versions of its patch, the review comments on these very lines, and later fixes and reverts. start_line alone means one line; the path may end in :LINE or :FIRST-LAST. In a checkout, the command counts lines as your copy does.",
	.example = "annals why src/backend/access/heap/heapam.c:120",
	.params = why_params,
	.result = TARGET_FIELDS
	"text:[str] cut:bool total_origins:int " PAGE_FIELDS
	"origins:[{" COMMIT_BY_FIELDS
	" path:str lines:[{start:int end:int}]"
	" through:[" COMMIT_FIELDS "] message?:str threads:[" DISCUSSION_FIELDS
	"]"
	" unindexed_messages?:[str] note?:str " PROVENANCE_FIELDS
	" since:{" FOLLOWUP_FIELDS "} omitted?:{*:int}}]",
	.prepare = why_prepare,
	.run = why_run,
	.print = why_print,
};
