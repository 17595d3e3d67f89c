/*
 * query/tools/search_commits.c - the search_commits tool
 */
#include "common/error.h"
#include "common/history/paths.h"
#include "query/answer/old_ways.h"
#include "query/answer/size.h"
#include "query/code/backpatches.h"
#include "query/code/log.h"
#include "query/tools/shared/commit.h"
#include "query/tools/shared/discussion.h"

#define LINES_SHOWN 10
#define LINKS_PER_PAGE 100

static gboolean
compile(const ToolCall *call, const char *name, MatchSyntax syntax,
	gboolean ignore_case, Matcher **matcher, GError **error)
{
	const char *patterns[] = { tool_arg_text(call, name), NULL };
	MatchSpec spec = { .syntax = syntax,
			   .any = patterns,
			   .ignore_case = ignore_case,
			   .deadline = scan_matcher_deadline(call) };

	if (!*patterns || !**patterns || (*matcher = matcher_new(&spec, error)))
		return TRUE;
	g_prefix_error(error, "%s: ", name);
	return FALSE;
}

/* The log has each of a commit's authors on a line of its own. */
static gboolean
compile_author(Log *log, GError **error)
{
	const char *patterns[] = { tool_arg_text(log->call, "exact_author"),
				   NULL };
	MatchSpec spec = { .syntax = SYNTAX_TEXT,
			   .any = patterns,
			   .ignore_case = TRUE,
			   .whole_line = TRUE,
			   .deadline = scan_matcher_deadline(log->call) };

	if (!*patterns || !**patterns)
		return compile(log->call, "author", SYNTAX_TEXT, TRUE,
			       &log->author, error);
	if (tool_has_arg(log->call, "author"))
		return fail(
			error, ANNALS_ERROR_USAGE,
			"\"author\" and \"exact_author\" cannot be combined\nhint: Give one of them.");
	log->author = matcher_new(&spec, error);
	return log->author != NULL;
}

static gboolean
compile_all(Log *log, GError **error)
{
	const ToolCall *call = log->call;
	gboolean ignore_case = call_ignores_case(call);

	if (tool_has_arg(call, "changed_lines") &&
	    tool_has_arg(call, "occurrences"))
		return fail(
			error, ANNALS_ERROR_USAGE,
			"\"changed_lines\" and \"occurrences\" cannot be combined\nhint: Give one of them.");
	return compile(call, "message", SYNTAX_REGEX, TRUE, &log->message,
		       error) &&
	       compile_author(log, error) &&
	       compile(call, "changed_lines", SYNTAX_REGEX, ignore_case,
		       &log->lines, error) &&
	       compile(call, "occurrences",
		       tool_arg_bool(call, "occurrences_regex") ? SYNTAX_REGEX :
								  SYNTAX_TEXT,
		       ignore_case, &log->lines, error);
}

static gboolean
put_backpatches(const Log *log, const Commit *commit, json_t *item,
		GError **error)
{
	g_autoptr(GPtrArray) group =
		commit->is_backpatched ?
			backpatch_group(log->store, commit->id, error) :
			NULL;
	json_t *branches =
		group ? json_put_array(item, "backpatched_to") : NULL;

	for (guint i = 0; group && i < group->len; i++) {
		const Commit *member = group->pdata[i];

		if (member->id != commit->id)
			json_array_append_new(branches,
					      json_text(member->branch));
	}
	return group || !commit->is_backpatched;
}

static gboolean
put_lines(const Log *log, CommitId commit, json_t *item, GError **error)
{
	guint total = 0;
	g_autoptr(GPtrArray) lines =
		pickaxe_lines(log->pickaxe, commit, LINES_SHOWN, &total, error);
	json_t *objects = json_put_array(item, "lines");

	for (guint i = 0; lines && i < lines->len; i++) {
		const PickaxeLine *line = lines->pdata[i];
		json_t *object = json_push_object(objects);

		json_put_text(object, "path", line->path);
		json_put_text(object, "sign", line->is_removed ? "-" : "+");
		json_put(object, "text",
			 answer_line(log->call,
				     (Span){ line->text, line->size },
				     MAX_LINE_CHARS));
	}
	if (total > LINES_SHOWN)
		json_put_int(item, "more_lines", total - LINES_SHOWN);
	return lines != NULL;
}

/* If a commit changed the file under two names, the later name comes first. */
static gboolean
put_followed_path(const Log *log, CommitId commit, json_t *item, GError **error)
{
	const Paths *paths = store_paths(log->store, error);

	for (guint i = 0; paths && i < log->followed->len; i++) {
		LogName name = g_array_index(log->followed, LogName, i);

		if (name.commit != commit || !name.path)
			continue;
		json_put_text(item, "path", paths_name(paths, name.path));
		if (name.old_path)
			json_put_text(item, "old_path",
				      paths_name(paths, name.old_path));
		break;
	}
	return paths != NULL;
}

static gboolean
put_trailers(json_t *commits, Db *db, DbParam shas, GError **error)
{
	static const char sql[] =
		"SELECT array_position($1, sha) - 1, value FROM commit_mentions"
		" WHERE sha = ANY ($1) AND kind = 'message' ORDER BY ord";
	g_autoptr(PGresult) rows = db_query(db, sql, DB_PARAMS(shas), error);

	for (int row = 0; rows && row < PQntuples(rows); row++)
		json_append_to(json_array_get(commits,
					      (gsize)db_get_int(rows, row, 0)),
			       "discussion",
			       json_text(db_get_text(rows, row, 1)));
	return rows != NULL;
}

/* "threads" has the ids of "links", in the same order: the best first. */
static gboolean
put_links(json_t *commits, Db *db, DbParam shas, GError **error)
{
	/* clang-format off */
	static const char sql[] =
		"SELECT * FROM (SELECT DISTINCT ON (sha, thread_id)"
		"       array_position($1, sha) - 1 AS _commit, " SQL_LINK_ORDER " AS _order,"
		"       thread_id, message_id, " SQL_LINK
		"  FROM code_commit_threads l WHERE sha = ANY ($1) AND thread_id > 0"
		" ORDER BY sha, thread_id, 2) best ORDER BY 2, 3";
	/* clang-format on */
	g_autoptr(PGresult) rows = db_query(db, sql, DB_PARAMS(shas), error);

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		json_t *commit = json_array_get(
			commits, (gsize)db_get_int(rows, row, 0));
		json_t *link = json_object();

		result_put_row(link, rows, row);
		json_append_to(commit, "threads",
			       json_integer(db_get_int(rows, row, 2)));
		json_append_to(commit, "links", link);
	}
	return rows != NULL;
}

static gboolean
put_discussions(json_t *commits, Db *db, GError **error)
{
	gsize count = json_array_size(commits);
	g_autofree const char **shas = g_new0(const char *, count + 1);

	for (gsize i = 0; i < count; i++)
		shas[i] = json_get_text(json_array_get(commits, i), "sha");
	return put_trailers(commits, db, db_texts(shas, count), error) &&
	       put_links(commits, db, db_texts(shas, count), error);
}

static gboolean
put_commits(const Log *log, const CommitId *ids, guint count, json_t *result,
	    GError **error)
{
	g_autoptr(GPtrArray) commits =
		store_commits(log->store, ids, count, error);
	json_t *items = json_put_array(result, "commits");

	for (guint i = 0; commits && i < count; i++) {
		const Commit *commit = commits->pdata[i];
		json_t *item = answer_commit_by(commit);

		json_array_append_new(items, item);
		json_put_time(item, "committed_at", commit->time);
		json_put_int(item, "files", commit->files);
		json_put_int(item, "added", commit->added);
		json_put_int(item, "removed", commit->removed);
		if (!put_backpatches(log, commit, item, error) ||
		    (log->followed &&
		     !put_followed_path(log, commit->id, item, error)) ||
		    (log->pickaxe && !put_lines(log, commit->id, item, error)))
			return FALSE;
	}
	return commits && put_discussions(items, log->call->db, error);
}

static json_t *
search_commits_run(ToolCall *call, GError **error)
{
	const char *range = tool_arg_text(call, "range");
	g_auto(Log) log = { .call = call,
			    .given_paths = tool_arg_texts(call, "paths"),
			    .follows = tool_arg_bool(call, "follow"),
			    .lines_kind = tool_has_arg(call, "occurrences") ?
						  PICKAXE_OCCURRENCES :
						  PICKAXE_CHANGED_LINES };

	if (!compile_all(&log, error) ||
	    !time_range_read(call, &log.dates, error) ||
	    !(log.store = store_open_with_series(call, error)) ||
	    !range_resolve(log.store, range, &log.range, error))
		return NULL;

	g_autoptr(Ids) found = log_search(&log, page_items_needed(call), error);
	if (!found)
		return NULL;

	Page page = page_of(call, found->len);
	g_autoptr(json_t) result = json_object();
	json_put_text(result, "repo", log.store->repo);
	json_put_text(result, "range",
		      range && *range ? range : "every branch");
	page_put(call, result, page);
	put_complete(call, result, !log.incomplete);
	if (log.lines)
		note_unreadable(call, log.store);
	if (log.incomplete) {
		g_autofree char *reason = describe_limit(call, log.scanner);

		tool_note(
			call,
			"The search stopped at %s, so commits may be missing or listed wrongly. Narrow it with paths, a range or a longer pattern.",
			reason);
	}
	if (!put_commits(&log,
			 page.count ? ids_data(found) + page.offset : NULL,
			 page.count, result, error))
		return NULL;
	return g_steal_pointer(&result);
}

static void
search_commits_print(Printer *out, const json_t *args G_GNUC_UNUSED,
		     const json_t *result)
{
	size_t i, j;
	json_t *commit, *line;

	json_array_foreach(json_object_get(result, "commits"), i, commit) {
		print_commit_line(out, commit);
		json_array_foreach(json_object_get(commit, "lines"), j, line) {
			const char *sign = json_get_text(line, "sign");
			Style style = g_strcmp0(sign, "+") == 0 ? STYLE_ADDED :
								  STYLE_REMOVED;

			print_format(out, STYLE_PATH,
				     "    %s: ", json_get_text(line, "path"));
			print_field(out, style, line, "sign");
			print_field(out, style, line, "text");
			print_format(out, STYLE_PLAIN, "\n");
		}
		if (json_object_get(commit, "more_lines"))
			print_format(out, STYLE_FAINT,
				     "    and %" G_GINT64_FORMAT " more\n",
				     json_get_int(commit, "more_lines"));
	}
	print_next_page(out, result);
}

static const ToolParam search_commits_params[] = {
	{ .name = "range",
	  .type = PARAM_TEXT,
	  .positional = TRUE,
	  .placeholder = "RANGE",
	  .help = "A revision with its ancestors, A..B, or A.. up to the default revision. By default, every branch." },
	{ .name = "message",
	  .type = PARAM_TEXT,
	  .letter = 'm',
	  .placeholder = "REGEX",
	  .help = "A regular expression that some line of the message matches, in any case." },
	{ .name = "author",
	  .type = PARAM_TEXT,
	  .placeholder = "NAME",
	  .help = "Part of the author's name, or of one in an Author or Co-authored-by trailer." },
	{ .name = "exact_author",
	  .type = PARAM_TEXT,
	  .placeholder = "NAME",
	  .help = "The same, but the whole name: Hao Xu is not Jiahao Xu." },
	{ .name = "paths",
	  .type = PARAM_TEXTS,
	  .letter = 'p',
	  .placeholder = "PATH",
	  .help = "Only commits that change these files, folders or globs; never merges." },
	{ .name = "follow",
	  .type = PARAM_BOOL,
	  .fallback = TRUE,
	  .help = "If paths is one file, go on through its renames, and into a file that it was split from. Not with changed_lines or occurrences." },
	TIME_PARAM("since", "The earliest commit date"),
	TIME_PARAM("until", "The latest, which is included"),
	{ .name = "changed_lines",
	  .type = PARAM_TEXT,
	  .letter = 'G',
	  .placeholder = "REGEX",
	  .help = "Only commits that add or remove a line that matches, as git log -G." },
	{ .name = "occurrences",
	  .type = PARAM_TEXT,
	  .letter = 'S',
	  .placeholder = "TEXT",
	  .help = "Only commits that change how often a file has this text, as git log -S. It must lie within a line." },
	{ .name = "occurrences_regex",
	  .type = PARAM_BOOL,
	  .help = "Read occurrences as a regular expression." },
	{ .name = "case_sensitive",
	  .type = PARAM_BOOL,
	  .fallback = TRUE,
	  .help = "Mind case in changed_lines and occurrences." },
	{ .name = "ignore_case",
	  .type = PARAM_BOOL,
	  .letter = 'i',
	  .help = "The same as case_sensitive false." },
	PAGE_PARAMS("commits", 30, 200),
	TOOL_BUDGET_PARAM,
	{ 0 }
};

const Tool search_commits_tool = {
	.name = "search_commits",
	.summary =
		"Find commits by message, author, path, date or the code that they change.",
	.description =
		"Like git log, newest first. Use occurrences to find when a name was introduced or removed, and changed_lines to find every commit that touched its lines.",
	.example = "annals search-commits master -S XLogBeginInsert",
	.params = search_commits_params,
	.core = "range message author paths since until occurrences limit offset",
	.result =
		"repo:str range:str " OLD_PAGE_FIELDS
		"more:bool complete:bool incomplete:bool commits:[{" COMMIT_BY_FIELDS
		" committed_at:str files:int added:int removed:int backpatched_to?:[str]"
		" path?:str old_path?:str discussion?:[str] threads?:[int] links?:[{thread_id:int message_id:str " LINK_FIELDS
		"}] "
		"lines?:[{path:str sign:str text:str}] more_lines?:int}]",
	.lists = (const ToolList[]){ { "commits.discussion", LINKS_PER_PAGE },
				     { "commits.threads", LINKS_PER_PAGE },
				     { "commits.links", LINKS_PER_PAGE },
				     { 0 } },
	.paging = PAGED("commits"),
	.run = search_commits_run,
	.print = search_commits_print,
};
