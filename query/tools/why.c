/*
 * query/tools/why.c - the why tool
 */
#include "query/tools/why/why.h"
#include "common/history/paths.h"
#include "query/answer/size.h"
#include "query/code/attribution.h"
#include "query/links/authorship.h"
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

static gboolean
put_through(json_t *origin, const Inquiry *inquiry, CommitId commit,
	    GError **error)
{
	g_autoptr(Ids) passed = ids_new();

	for (guint32 i = 0; i < inquiry->slice->count; i++) {
		const Ids *more = inquiry->passed->pdata[i];

		if (inquiry->slice->lines[i].tag.commit == commit)
			g_array_append_vals(passed, more->data, more->len);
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

static json_t *
describe_origin(const Inquiry *inquiry, CommitId id, GError **error)
{
	g_autoptr(Commit) commit = store_commit(inquiry->store, id, error);
	if (!commit)
		return NULL;

	g_autoptr(json_t) origin = answer_commit_by(commit);

	commit_put_lines(origin, inquiry, inquiry->slice, id);
	if (!put_through(origin, inquiry, id, error) ||
	    !discussions_push(json_put_array(origin, "threads"),
			      inquiry->call->db, END_OF_TIME, commit->sha,
			      error) ||
	    !commit_put_story(origin, inquiry, inquiry->slice, commit, error) ||
	    !origin_put_earlier(origin, inquiry, id, error))
		return NULL;
	origin_fit(origin);
	return g_steal_pointer(&origin);
}

static gboolean
put_origins(json_t *result, const Inquiry *inquiry, GError **error)
{
	g_autoptr(Ids) commits = authorship_commits(inquiry->slice);
	json_t *origins = json_put_array(result, "origins");
	Page page = page_of(inquiry->call, commits->len);

	for (gint64 i = 0; i < page.count; i++)
		ids_add(inquiry->described, ids_data(commits)[page.offset + i]);
	ids_sort(inquiry->described);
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
	if (inquiry->trail->is_cut)
		tool_note(
			inquiry->call,
			"The time ran out, so some lines were not followed back to their first commit. Ask for fewer lines.");
	json_put_int(result, "total_origins", commits->len);
	page_put(inquiry->call, result, page);
	return TRUE;
}

static json_t *
why_run(ToolCall *call, GError **error)
{
	g_autoptr(Store) store = store_open_with_series(call, error);
	g_auto(Target) target = { 0 };

	read_line_numbers(call->args);
	if (!store || !checkout_resolve(call, store, &target, error))
		return NULL;

	g_autoptr(Slice) slice =
		target_page(call, store, &target, MAX_TARGET_BYTES, error);
	g_autoptr(json_t) result =
		slice ? target_answer(store, &target, slice->count, error) :
			NULL;
	g_autoptr(GHashTable) ignored =
		result ? attribution_ignored(store, target.place.tree, error) :
			 NULL;
	if (!ignored || !store_paths(store, error))
		return NULL;

	g_autoptr(GPtrArray) passed =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	g_autoptr(Ids) described = ids_new();
	Trail trail = { .call = call, .store = store, .ignored = ignored };
	Inquiry inquiry = { call,   store,  &target,  slice,
			    passed, &trail, described };
	json_t *text = json_put_array(result, "text");

	for (guint32 i = 0; i < slice->count; i++) {
		g_ptr_array_add(passed, ids_new());
		if (slice->count <= MAX_ECHOED_LINES)
			json_array_append_new(
				text, answer_line(call, slice->lines[i].text,
						  MAX_ECHOED_CHARS));
	}
	json_put_bool(result, "cut", target.start + slice->count < target.end);
	if (target.place.revision.overlay &&
	    tool_arg_int(call, "offset") == 0 &&
	    !patches_put(result, &inquiry, error))
		return NULL;
	if (!authorship_trace(call, store, target.place.tree, slice, passed,
			      error) ||
	    !put_origins(result, &inquiry, error))
		return NULL;
	return g_steal_pointer(&result);
}

/* An origin and an earlier commit share these. */
#define LINES_FIELDS "[{start:int end:int}]"
#define VERSIONS_FIELDS                                                        \
	"[{version:int label?:str message_id:str date:str applied?:bool}]"
#define COMMENTS_FIELDS                                                        \
	"[{" POSTED_FIELDS " version:int label?:str line_text:str comment:str}]"
#define STORY_FIELDS                                                           \
	" mechanical:bool sweep?:str message?:str threads:[" DISCUSSION_FIELDS \
	"]"                                                                    \
	" unindexed_messages?:[str] note?:str omitted?:{*:int}"                \
	" first_appeared?:{version:int label?:str message_id:str}"

static const ToolParam why_params[] = { TARGET_PARAMS,
					VERSION_PARAM,
					PAGE_PARAMS("origins", 10, 100),
					CHECKOUT_PARAM,
					{ 0 } };

const Tool why_tool = {
	.name = "why",
	.summary =
		"Explain lines of code: the commits, threads and reviews behind them.",
	.description =
		"Start here for \"why is this so?\". Gives each commit that wrote the lines, those with the most first, looking through reformatting and moved code, with its threads, the posted versions of its patch, the review comments on these very lines, and later fixes and reverts. If one is mechanical (a rename, a new argument) or an adaptation, read the commit of earlier that explained_by names. start_line alone means one line; the path may end in :LINE or :FIRST-LAST. In a checkout, the command counts lines as your copy does.",
	.example = "annals why src/backend/access/heap/heapam.c:120",
	.params = why_params,
	.core = "path start_line end_line function version offset",
	.result = TARGET_FIELDS
	"text:[str] cut:bool total_origins:int " OLD_PAGE_FIELDS
	"patches?:[{" POSTED_PART_FIELDS
	" thread_id:int subject:str message:str lines:" LINES_FIELDS
	" comments:[{" COMMENT_FIELDS
	"}] omitted?:{*:int}}] "
	"origins:[{" COMMIT_BY_FIELDS " path:str lines:" LINES_FIELDS
	" through:[" COMMIT_FIELDS "]" STORY_FIELDS " versions:" VERSIONS_FIELDS
	" comments:" COMMENTS_FIELDS " since:{" FOLLOWUP_FIELDS
	"} explained_by?:str"
	" earlier:[{" COMMIT_BY_FIELDS
	" path?:str lines?:" LINES_FIELDS STORY_FIELDS
	" versions?:" VERSIONS_FIELDS " comments?:" COMMENTS_FIELDS
	" since?:{" FOLLOWUP_FIELDS "}}]}]",
	.prepare = why_prepare,
	.paging = PAGED("origins"),
	.run = why_run,
	.print = why_print,
};
