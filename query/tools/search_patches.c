/*
 * query/tools/search_patches.c - lines in posted patches
 */
#include "common/error.h"
#include "query/mail/columns.h"
#include "query/mail/commits.h"
#include "query/mail/patch_search.h"
#include "query/mail/paths.h"
#include "query/mail/print.h"
#include "query/mail/results.h"
#include "query/mail/roster.h"

static const char *const syntaxes[] = { "text", "regex", "identifier", NULL };
static const char *const line_kinds[] = { "changed", "added", "removed",
					  "context", "all",   NULL };
static const char *const signs_of_kinds[] = { "+-", "+", "-", " ", NULL };

static Matcher *
make_matcher(const ToolCall *call, GError **error)
{
	const char *syntax = tool_arg_text(call, "match");
	g_auto(GStrv) queries = tool_arg_texts(call, "query");
	const MatchSpec spec = {
		.syntax = g_str_equal(syntax, "regex") ? SYNTAX_REGEX :
							 SYNTAX_TEXT,
		.any = (const char *const *)queries,
		.ignore_case = !tool_arg_bool(call, "case_sensitive"),
		.whole_word = g_str_equal(syntax, "identifier"),
		.deadline = call->deadline,
	};

	return matcher_new(&spec, error);
}

static const char *
wanted_signs(const ToolCall *call)
{
	gsize kind = 0;

	while (!g_str_equal(line_kinds[kind], tool_arg_text(call, "lines")))
		kind++;
	return signs_of_kinds[kind];
}

static json_t *
search_patches_run(ToolCall *call, GError **error)
{
	/* It must come before any statement. Mail can do without a history. */
	g_autoptr(Store) store = store_open(call->db, STORE_LIVE, error);
	if (!store &&
	    !g_error_matches(*error, ANNALS_ERROR, ANNALS_ERROR_NOT_FOUND))
		return NULL;
	g_clear_error(error);

	g_autoptr(Matcher) matcher = make_matcher(call, error);
	g_auto(GStrv) paths = NULL;
	g_autoptr(Ids) patching = ids_new();
	PatchSearch search = {
		.call = call,
		.matcher = matcher,
		.is_literal =
			!g_str_equal(tool_arg_text(call, "match"), "regex"),
		.signs = wanted_signs(call),
		.patching = patching,
		.author = tool_arg_text(call, "author"),
		.offset = (guint)tool_arg_int(call, "offset"),
		.limit = (guint)tool_arg_int(call, "limit"),
		.line_offset = (guint)tool_arg_int(call, "line_offset"),
		.line_limit = (guint)tool_arg_int(call, "line_limit"),
	};

	if (!matcher ||
	    !mail_scope_read(&search.scope, call, UNTIL_INCLUDED, error) ||
	    (tool_has_arg(call, "thread_id") &&
	     !mail_find_thread(call, &search.scope,
			       tool_arg_int(call, "thread_id"),
			       &search.thread_id, error)) ||
	    !patched_files(call, &paths, patching, error))
		return NULL;
	search.paths = paths;

	g_autoptr(json_t) threads = patch_search(&search, error);
	if (!threads ||
	    (store && !mail_put_landed(call, store, matcher, paths,
				       search.scope.until, threads, error)))
		return NULL;

	json_t *result = json_object();
	if (search.incomplete)
		tool_note(
			call,
			"The time budget ran out before the older patches were read. Narrow the query, the dates or the paths, or raise budget_ms.");
	json_put_bool(result, "more", search.more);
	json_put_bool(result, "incomplete", search.incomplete);
	result_put_page(result, search.offset, search.limit, search.more);
	json_put(result, "threads", g_steal_pointer(&threads));
	return result;
}

static void
print_post(Printer *out, const char *label, const json_t *post)
{
	print_format(out, STYLE_FAINT, "  %s %s %s, %s in %s", label,
		     json_get_text(post, "date"), json_get_text(post, "author"),
		     json_get_text(post, "filename"),
		     json_get_text(post, "message_id"));
	print_format(out, STYLE_PLAIN, "\n");
}

static void
print_match(Printer *out, const json_t *line)
{
	const char *sign = json_get_text(line, "sign");

	print_format(out, STYLE_PLAIN, "  ");
	print_field(out, STYLE_PATH, line,
		    json_get_text(line, "path") ? "path" : "filename");
	print_format(out, STYLE_PLAIN, ": ");
	print_format(out,
		     *sign == '+' ? STYLE_ADDED :
		     *sign == '-' ? STYLE_REMOVED :
				    STYLE_PLAIN,
		     "%s%s", sign, json_get_text(line, "text"));
	print_format(out, STYLE_PLAIN, "\n");
}

static void
print_thread(Printer *out, const json_t *thread)
{
	const json_t *item;
	gsize i;

	print_thread_title(out, thread);
	print_format(out, STYLE_PLAIN, "\n");
	if (json_get_int(thread, "patches") > 1)
		print_post(out, "first", json_object_get(thread, "first"));
	print_post(out, "latest", json_object_get(thread, "latest"));
	json_array_foreach(json_object_get(thread, "landed"), i, item) {
		print_format(out, STYLE_PLAIN, "  landed ");
		print_link(out, item);
		print_format(out, STYLE_PLAIN, " as ");
		print_commit_line(out, item);
	}
	json_array_foreach(json_object_get(thread, "lines"), i, item)
		print_match(out, item);
	if (json_get_int(thread, "more_lines") > 0)
		print_format(out, STYLE_PLAIN,
			     "  (%" G_GINT64_FORMAT " more)\n",
			     json_get_int(thread, "more_lines"));
}

static void
search_patches_print(Printer *out, G_GNUC_UNUSED const json_t *args,
		     const json_t *result)
{
	const json_t *threads = json_object_get(result, "threads"), *thread;
	gsize i;

	json_array_foreach(threads, i, thread) {
		if (i > 0)
			print_format(out, STYLE_PLAIN, "\n");
		print_thread(out, thread);
	}
	if (json_array_size(threads) == 0)
		print_aside(out, "no patch matches");
	print_next_page(out, result);
}

static const ToolParam search_patches_params[] = {
	{ .name = "query",
	  .type = PARAM_TEXTS,
	  .required = TRUE,
	  .positional = TRUE,
	  .help = "What a line must hold, after its sign. Of several, any may match." },
	{ .name = "match",
	  .type = PARAM_CHOICE,
	  .choices = syntaxes,
	  .help = "A regex is in the dialect of search. An identifier is a whole word." },
	{ .name = "case_sensitive",
	  .type = PARAM_BOOL,
	  .help = "Mind the case of letters." },
	{ .name = "lines",
	  .type = PARAM_CHOICE,
	  .choices = line_kinds,
	  .help = "Which lines to look at. all takes in headers and commit messages." },
	MAIL_PATHS_PARAM,
	{ .name = "author",
	  .type = PARAM_TEXT,
	  .max_bytes = MAX_AUTHOR_BYTES,
	  .placeholder = "NAME",
	  .help = "Only patches whose sender's name holds this." },
	MAIL_LIST_PARAM,
	MAIL_SINCE_PARAM,
	{ .name = "until",
	  .type = PARAM_TEXT,
	  .placeholder = "DATE",
	  .help = "Only mail and commits up to and including this day (UTC) or RFC 3339 time." },
	{ .name = "thread_id",
	  .type = PARAM_INT,
	  .min = 1,
	  .strict = TRUE,
	  .no_fallback = TRUE,
	  .help = "Only this thread's patches." },
	{ .name = "limit",
	  .type = PARAM_INT,
	  .min = 1,
	  .max = 100,
	  .fallback = 20,
	  .letter = 'n',
	  .help = "Most threads to return." },
	OFFSET_PARAM("threads"),
	{ .name = "line_limit",
	  .type = PARAM_INT,
	  .min = 1,
	  .max = 100,
	  .fallback = 10,
	  .help = "Most lines to show of each thread." },
	{ .name = "line_offset",
	  .type = PARAM_INT,
	  .max = G_MAXINT,
	  .help = "How many lines of each thread to skip." },
	TOOL_BUDGET_PARAM,
	{ 0 }
};

#define PATCH_FIELDS "{" POSTED_FIELDS " filename:str version?:str}"

const Tool search_patches_tool = {
	.name = "search_patches",
	.summary =
		"Find lines in the patches that were posted, whether or not they landed.",
	.description =
		"Groups matches by thread, the newest patch first, and shows a line once however many versions have it. Use it to find who first proposed some code, or earlier attempts at a change. landed lists the commits linked to the thread that added a matching line.",
	.example = "annals search-patches CLOCK_MONOTONIC --lines added",
	.params = search_patches_params,
	.result =
		"more:bool incomplete:bool offset:int next_offset:int?"
		" threads:[{thread_id:int subject:str patches:int"
		" first:" PATCH_FIELDS " latest:" PATCH_FIELDS
		" lines:[{path?:str sign:str text:str line:int message_id:str filename:str}]"
		" more_lines?:int landed?:[{sha:str date:str branch:str subject:str " LINK_FIELDS
		"}]}]",
	.run = search_patches_run,
	.print = search_patches_print,
};
