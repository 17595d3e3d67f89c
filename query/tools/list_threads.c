/*
 * query/tools/list_threads.c - the list_threads tool
 */
#include "query/mail/listing.h"
#include "query/tools/shared/mail.h"

static json_t *
list_threads_run(ToolCall *call, GError **error)
{
	ThreadFilter filter = { .unanswered = tool_arg_bool(call, "unanswered"),
				.anchor = tool_arg_text(call, "anchor"),
				.fate = tool_arg_text(call, "fate") };
	g_autoptr(Ids) patching = ids_new();
	g_auto(GStrv) paths = NULL;
	MailScope scope;
	gint64 total = 0;

	if (!mail_scope_read(&scope, call, error) ||
	    !roster_read_author(call, &scope, "participant",
				&filter.participant, error) ||
	    !patched_files(call, &paths, patching, error))
		return NULL;
	filter.patching = paths ? patching : NULL;

	g_autoptr(Ids) threads = list_threads(
		call->db, &scope, &filter, tool_arg_int(call, "offset"),
		tool_arg_int(call, "limit"), &total, error);
	if (!threads)
		return NULL;

	g_autoptr(json_t) result = json_object();

	json_put_int(result, "total", total);
	page_put(call, result, page_of(call, total));
	if (!result_push_threads(json_put_array(result, "threads"), call->db,
				 &scope, threads, error))
		return NULL;
	return g_steal_pointer(&result);
}

static void
list_threads_print(Printer *out, G_GNUC_UNUSED const json_t *args,
		   const json_t *result)
{
	const json_t *thread;
	gsize i;

	json_array_foreach(json_object_get(result, "threads"), i, thread)
		print_thread_summary(out, thread);
	if (json_get_int(result, "total") == 0)
		print_aside(out, "no thread matches");
	print_next_page(out, result);
}

static const ToolParam list_threads_params[] = {
	MAIL_LIST_PARAM,
	MAIL_SINCE_PARAM,
	MAIL_UNTIL_PARAM,
	AUTHOR_PARAM(
		"participant",
		"Only threads in which this author, by name or id, wrote."),
	MAIL_PATHS_PARAM("Only patches that change"),
	{ .name = "anchor",
	  .type = PARAM_TEXT,
	  .help = "Only threads that mention this: a path, SHA, CVE id, \"bug 1234\", \"release 17\" or \"commitfest 4321\"." },
	{ .name = "unanswered",
	  .type = PARAM_BOOL,
	  .help = "Only threads with no reply yet from anyone but their starter." },
	{ .name = "fate",
	  .type = PARAM_CHOICE,
	  .choices = (const char *const[]){ "landed", "reverted", "superseded",
					    "not_landed", NULL },
	  .no_fallback = TRUE,
	  .help = "Only threads with patches that came to this." },
	PAGE_PARAMS("threads", 30, 200),
	{ 0 }
};

const Tool list_threads_tool = {
	.name = "list_threads",
	.summary = "List threads, the most recently active first.",
	.description =
		"Needs no query: filters by list, dates, participant, patched paths, what is mentioned, whether anyone replied and what became of the patches. To search by words, use search_threads.",
	.example =
		"annals list-threads --paths src/backend/access --unanswered",
	.params = list_threads_params,
	.result = "total:int " PAGE_FIELDS " threads:[{" THREAD_SUMMARY_FIELDS
		  "}]",
	.paging = PAGED("threads"),
	.run = list_threads_run,
	.print = list_threads_print,
};
