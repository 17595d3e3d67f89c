/*
 * query/tools/line_history.c - the line_history tool
 */
#include "query/answer/size.h"
#include "query/code/line_log.h"
#include "query/tools/shared/diff.h"
#include "query/tools/shared/target.h"

static gboolean
push_touch(json_t *items, ToolCall *call, Store *store, const Touch *touch,
	   gsize *bytes, GError **error)
{
	const Paths *paths = store_paths(store, error);
	g_autoptr(Commit) commit =
		paths ? store_commit(store, touch->commit, error) : NULL;
	g_auto(DiffPage) diff = diff_page(call, 0);
	gboolean with_diff = tool_arg_bool(call, "diff");

	if (!commit ||
	    (with_diff && !touch_add_diff(touch, store, &diff, error)))
		return FALSE;

	json_t *item = answer_commit_by(commit);

	json_array_append_new(items, item);
	json_put_time(item, "committed_at", commit->time);
	json_put_text(item, "path", paths_name(paths, touch->path));
	json_put_bytes(item, "diff", diff.text->str, diff.text->len);
	if (diff.is_full)
		json_put_bool(item, "cut", TRUE);
	if (commit->is_reformat)
		json_put_bool(item, "reformat", TRUE);
	*bytes += diff.text->len;
	return TRUE;
}

static json_t *
line_history_run(ToolCall *call, GError **error)
{
	g_autoptr(Store) store = store_open(call->db, STORE_LIVE, error);
	g_auto(Target) target = { 0 };

	if (!store || !target_resolve(call, store, &target, error))
		return NULL;

	g_autoptr(GArray) touches = line_log(
		call, store, &target, tool_arg_bool(call, "follow"), error);
	g_autoptr(json_t) result =
		touches ? target_answer(store, &target,
					target.end - target.start, error) :
			  NULL;
	if (!result)
		return NULL;

	g_autoptr(json_t) items = json_array();
	Page page = page_of(call, touches->len);
	gsize bytes = 0;

	for (gint64 i = 0; i < page.count; i++)
		if (bytes >= MAX_PAGE_BYTES && !call_is_unlimited(call))
			page = (Page){ page.offset, i, TRUE };
		else if (!push_touch(items, call, store,
				     &g_array_index(touches, Touch,
						    page.offset + i),
				     &bytes, error))
			return NULL;

	json_put_int(result, "total", touches->len);
	page_put(call, result, page);
	json_put(result, "commits", g_steal_pointer(&items));
	return g_steal_pointer(&result);
}

static void
line_history_print(Printer *out, const json_t *args, const json_t *result)
{
	size_t i;
	json_t *commit;

	json_array_foreach(json_object_get(result, "commits"), i, commit) {
		if (i > 0 && json_get_bool(args, "diff"))
			print_format(out, STYLE_PLAIN, "\n");
		print_commit_line(out, commit);
		print_diff(out, json_object_get(commit, "diff"));
		if (json_get_bool(commit, "cut"))
			print_format(out, STYLE_FAINT,
				     "(cut: get-commit has the rest)\n");
	}
	print_next_page(out, result);
}

static const ToolParam line_history_params[] = {
	TARGET_PARAMS,
	COMMIT_VERSION_PARAM(""),
	{ .name = "diff",
	  .type = PARAM_BOOL,
	  .fallback = TRUE,
	  .help = "Include the diffs. If false, each is empty." },
	{ .name = "follow",
	  .type = PARAM_BOOL,
	  .fallback = TRUE,
	  .help = "Where the lines were moved here, go on to where they were. If false, stop there as git does." },
	PAGE_PARAMS("commits", 20, 200),
	{ 0 }
};

const Tool line_history_tool = {
	.name = "line_history",
	.summary =
		"List every commit that changed some lines or a function, across renames and moves.",
	.description =
		"Like git log -L, newest first, each commit with its diff of just that part. "
		"Where blame gives the last change, this gives the whole story. With only function, it finds the definition.",
	.example = "annals line-history --function heap_insert",
	.params = line_history_params,
	.result = TARGET_FIELDS
	"total:int " OLD_PAGE_FIELDS "more:bool commits:[{" COMMIT_BY_FIELDS
	" committed_at:str path:str diff:str cut?:bool reformat?:bool}]",
	.paging = PAGED("commits"),
	.run = line_history_run,
	.print = line_history_print,
};
