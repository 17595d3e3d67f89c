/*
 * query/tools/diff_revisions.c - the diff_revisions tool
 */
#include "query/tools/shared/diff.h"
#include "query/tools/shared/functions.h"

static gboolean
put_side(json_t *result, const ToolCall *call, Store *store, const char *name,
	 Revision *revision, GError **error)
{
	if (!revision_resolve(store, tool_arg_text(call, name), revision,
			      error))
		return FALSE;

	g_autoptr(Commit) commit = store_commit(store, revision->commit, error);
	g_autofree char *patch_key = g_strconcat(name, "_patch", NULL);

	if (!commit)
		return FALSE;
	json_put_text(result, name, commit->sha);
	answer_put_overlay(result, patch_key, revision);
	return TRUE;
}

static json_t *
diff_revisions_run(ToolCall *call, GError **error)
{
	g_autoptr(Store) store = store_open_with_series(call, error);
	g_auto(GStrv) paths = tool_arg_texts(call, "paths");

	if (!store)
		return NULL;

	g_autoptr(json_t) result = json_object();
	Revision from, to;

	json_put_text(result, "repo", store->repo);
	if (!put_side(result, call, store, "from", &from, error) ||
	    !put_side(result, call, store, "to", &to, error))
		return NULL;

	g_autoptr(PathFilter) filter = filter_for_history(store, paths, error);
	g_autoptr(GArray) changes =
		filter ? changes_between(call, store, &from, &to, filter,
					 error) :
			 NULL;
	if (!changes)
		return NULL;

	gint64 offset = tool_arg_int(call, "offset");
	gint64 count = call_is_unlimited(call) ? changes->len : FILES_PER_PAGE;
	json_put_int(result, "total_files", changes->len);
	if (offset == 0 &&
	    !functions_put(result, call, store, changes, NULL, error))
		return NULL;
	if (tool_arg_bool(call, "stat")) {
		changes_put(result, changes, offset, count);
		page_put(
			call, result,
			(Page){ offset, count, offset + count < changes->len });
		return g_steal_pointer(&result);
	}

	changes_put(result, changes, 0, offset == 0 ? count : 0);
	if (offset == 0 && count < changes->len)
		tool_note(
			call,
			"Only the first %d files are listed: page through them all with stat.",
			FILES_PER_PAGE);
	return diff_put(call, store, changes, NULL, result, error) ?
		       g_steal_pointer(&result) :
		       NULL;
}

static void
diff_revisions_print(Printer *out, const json_t *args G_GNUC_UNUSED,
		     const json_t *result)
{
	if (json_object_get(result, "diff"))
		print_diff(out, json_object_get(result, "diff"));
	else
		changes_print(out, result);
	functions_print(out, result);
	print_next_page(out, result);
}

static const ToolParam diff_revisions_params[] = {
	{ .name = "from",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .placeholder = "FROM",
	  .help = "The old revision." },
	{ .name = "to",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .placeholder = "TO",
	  .help = "The new revision. Either may be a posted series, as patch:MESSAGE-ID." },
	{ .name = "paths",
	  .type = PARAM_TEXTS,
	  .positional = TRUE,
	  .placeholder = "PATH",
	  .help = "Compare only these files, folders or globs." },
	{ .name = "stat",
	  .type = PARAM_BOOL,
	  .help = "List only the files, with their counts of lines." },
	FUNCTIONS_PARAM,
	CONTEXT_PARAM,
	OFFSET_PARAM("lines of the diff, or with stat files,"),
	{ 0 }
};

const Tool diff_revisions_tool = {
	.name = "diff_revisions",
	.summary = "Compare two revisions, as git diff does.",
	.description =
		"Use it to see how code differs between releases or branches. Give paths, or begin with stat: two releases differ in thousands of files. "
		"The diff comes in pages of 3,000 lines, and only the first lists the files.",
	.example = "annals diff-revisions 10 11 src/backend/access/heap --stat",
	.params = diff_revisions_params,
	.result = "repo:str from:str to:str from_patch?:" OVERLAY_FIELDS
		  " to_patch?:" OVERLAY_FIELDS
		  " total_files:int " FILES_FIELDS FUNCTIONS_FIELDS
		  "diff?:str " OLD_PAGE_FIELDS "cut:bool",
	.lists = (const ToolList[]){ { "functions", LIST_PAGE_SIZE }, { 0 } },
	.paging = PAGED("diff files"),
	.run = diff_revisions_run,
	.print = diff_revisions_print,
};
