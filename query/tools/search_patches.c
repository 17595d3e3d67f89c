/*
 * query/tools/search_patches.c - lines in posted patches
 */
#include "common/error.h"
#include "query/answer/old_ways.h"
#include "query/links/landing.h"
#include "query/mail/patch_search.h"
#include "query/tools/shared/discussion.h"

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
		.ignore_case = call_ignores_case(call),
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

static void
push_line(json_t *lines, const MatchingLine *line, const json_t *post)
{
	json_t *object = json_push_object(lines);

	if (line->path)
		json_put_text(object, "path", line->path);
	json_put_text(object, "sign", line->sign);
	json_put_text(object, "text", line->text);
	json_put_int(object, "line", line->number);
	json_put_text(object, "message_id", json_get_text(post, "message_id"));
	json_put_text(object, "filename", json_get_text(post, "filename"));
}

/* "posts" describes the "patches", which are sorted. */
static void
push_thread(json_t *threads, const MatchingThread *thread, const Ids *patches,
	    const json_t *posts)
{
	json_t *object = json_push_object(threads);

	json_put_int(object, "thread_id", thread->thread_id);
	json_put_int(object, "patches", thread->patches);
	json_object_set(
		object, "latest",
		json_array_get(posts,
			       ids_position(patches, thread->latest_patch)));
	json_object_set(
		object, "first",
		json_array_get(posts,
			       ids_position(patches, thread->first_patch)));

	json_t *lines = json_put_array(object, "lines");
	for (guint i = 0; i < thread->lines->len; i++) {
		const MatchingLine *line =
			&g_array_index(thread->lines, MatchingLine, i);

		push_line(lines, line,
			  json_array_get(posts,
					 ids_position(patches, line->patch)));
	}
	if (thread->more_lines)
		json_put_int(object, "more_lines", thread->more_lines);
}

static gboolean
push_threads(json_t *threads, const PatchSearch *search, const GPtrArray *found,
	     GError **error)
{
	static const char posts_sql[] =
		SQL_POSTS("p.filename, " SQL_VERSION " AS \"version?\"");
	static const char subjects_sql[] =
		"SELECT (SELECT subject FROM threads_until($1) WHERE id = wanted.id)"
		"  FROM unnest($2) WITH ORDINALITY wanted(id, n) ORDER BY n";
	Db *db = search->call->db;
	g_autoptr(Ids) patches = ids_new();
	g_autoptr(json_t) posts = json_array();

	for (guint t = 0; t < found->len; t++) {
		const MatchingThread *thread = found->pdata[t];

		ids_add(patches, thread->first_patch);
		ids_add(patches, thread->latest_patch);
		for (guint i = 0; i < thread->lines->len; i++)
			ids_add(patches,
				g_array_index(thread->lines, MatchingLine, i)
					.patch);
	}
	ids_sort(patches);
	if (!result_push_rows(
		    posts, db, posts_sql,
		    DB_PARAMS(db_time(search->scope.until), ids_param(patches)),
		    error))
		return FALSE;
	for (guint t = 0; t < found->len; t++)
		push_thread(threads, found->pdata[t], patches, posts);
	return result_put_each(threads, "thread_id", db, subjects_sql,
			       search->scope.until, error);
}

/* Adds to each thread its commits that added a matching line. */
static gboolean
put_landed(json_t *threads, const PatchSearch *search, Store *store,
	   const GPtrArray *found, GError **error)
{
	static const char sql[] =
		"SELECT DISTINCT ON (c.committed_at, c.addr, l.thread_id)"
		"       array_position($2, l.thread_id) - 1 AS _thread, c.addr AS _addr, " SQL_LINK
		"  FROM code_commit_threads l JOIN code_commits c USING (sha)"
		"  JOIN messages m ON m.message_id = l.message_id"
		" WHERE l.thread_id = ANY ($2) AND c.committed_at < $1 AND m.sent_at < $1"
		" ORDER BY c.committed_at, c.addr, l.thread_id, " SQL_LINK_ORDER;
	ToolCall *call = search->call;
	g_autoptr(Ids) ids = ids_new();

	for (guint t = 0; t < found->len; t++)
		ids_add(ids,
			((const MatchingThread *)found->pdata[t])->thread_id);

	g_autoptr(PGresult) rows = db_query(
		call->db, sql,
		DB_PARAMS(db_time(search->scope.until), ids_param(ids)), error);
	for (int row = 0; row < PQntuples(rows); row++) {
		g_autoptr(Commit) commit = store_commit(
			store, (CommitId)db_get_int(rows, row, 1), error);
		gboolean matches = FALSE;

		if (!commit ||
		    !commit_adds_match(call, store, commit, search->matcher,
				       search->paths, &matches, error)) {
			if (!tool_out_of_time(call))
				return FALSE;
			g_clear_error(error);
			tool_note(
				call,
				"The time budget ran out, so \"landed\" may lack commits.");
			break;
		}
		if (!matches)
			continue;

		json_t *landed = answer_commit(commit);

		result_put_row(landed, rows, row);
		json_append_to(json_array_get(threads,
					      (gsize)db_get_int(rows, row, 0)),
			       "landed", landed);
	}
	return rows != NULL;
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

	if (!matcher || !mail_scope_read(&search.scope, call, error) ||
	    (tool_has_arg(call, "thread_id") &&
	     !mail_find_thread(call, &search.scope,
			       tool_arg_int(call, "thread_id"),
			       &search.thread_id, error)) ||
	    !patched_files(call, &paths, patching, error))
		return NULL;
	search.paths = paths;

	g_autoptr(GPtrArray) found = patch_search(&search, error);
	g_autoptr(json_t) threads = json_array();
	if (!found || !push_threads(threads, &search, found, error) ||
	    (store && !put_landed(threads, &search, store, found, error)))
		return NULL;

	json_t *result = json_object();
	if (search.incomplete)
		tool_note(
			call,
			"The time budget ran out before the older patches were read. Narrow the query, the dates or the paths, or raise budget_ms.");
	put_complete(call, result, !search.incomplete);
	page_put(call, result,
		 (Page){ search.offset, search.limit, search.more });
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
	MAIL_PATHS_PARAM("Only patches that change"),
	{ .name = "author",
	  .type = PARAM_TEXT,
	  .max_bytes = MAX_AUTHOR_BYTES,
	  .placeholder = "NAME",
	  .help = "Only patches whose sender's name holds this." },
	MAIL_LIST_PARAM,
	MAIL_SINCE_PARAM,
	TIME_PARAM("until", "Only mail and commits up to and including"),
	{ .name = "thread_id",
	  .type = PARAM_INT,
	  .min = 1,
	  .strict = TRUE,
	  .no_fallback = TRUE,
	  .help = "Only this thread's patches." },
	PAGE_PARAMS("threads", 20, 100),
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
	.core = "query paths limit offset",
	.result =
		"more:bool complete:bool incomplete:bool " PAGE_FIELDS
		" threads:[{thread_id:int subject:str patches:int"
		" first:" PATCH_FIELDS " latest:" PATCH_FIELDS
		" lines:[{path?:str sign:str text:str line:int message_id:str filename:str}]"
		" more_lines?:int landed?:[{sha:str date:str branch:str subject:str " LINK_FIELDS
		"}]}]",
	.paging = PAGED("threads"),
	.run = search_patches_run,
	.print = search_patches_print,
};
