/*
 * query/tools/search_commits.c - the search_commits tool
 *
 * The tests that the graph and the index can answer narrow a set of commits.
 * Only then are messages read, newest first, until the page is full.
 */
#include "common/error.h"
#include "common/text/dates.h"
#include "query/code/answer.h"
#include "query/code/backpatches.h"
#include "query/code/filter.h"
#include "query/code/pickaxe.h"
#include "query/mail/commits.h"

#define FIRST_BATCH 256
#define MAX_BATCH 8192
#define LINKS_PER_PAGE 100

typedef struct {
	ToolCall *call;
	Store *store;
	const Graph *graph;
	Range range;
	Ids *paths;			   /* or NULL for all */
	Matcher *message, *author, *lines; /* NULL where not asked for */
	Scanner *scanner;
	Pickaxe *pickaxe;
	gboolean incomplete;
} Log;

static void
log_clear(Log *log)
{
	g_clear_pointer(&log->pickaxe, pickaxe_free);
	g_clear_pointer(&log->scanner, scanner_free);
	g_clear_pointer(&log->message, matcher_free);
	g_clear_pointer(&log->author, matcher_free);
	g_clear_pointer(&log->lines, matcher_free);
	g_clear_pointer(&log->paths, g_array_unref);
	range_clear(&log->range);
	g_clear_pointer(&log->store, store_close);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Log, log_clear)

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

static gboolean
compile_all(Log *log, GError **error)
{
	const ToolCall *call = log->call;
	gboolean ignore_case = tool_arg_bool(call, "ignore_case");

	if (tool_has_arg(call, "changed_lines") &&
	    tool_has_arg(call, "occurrences"))
		return fail(
			error, ANNALS_ERROR_USAGE,
			"\"changed_lines\" and \"occurrences\" cannot be combined\nhint: Give one of them.");
	return compile(call, "message", SYNTAX_REGEX, TRUE, &log->message,
		       error) &&
	       compile(call, "author", SYNTAX_TEXT, TRUE, &log->author,
		       error) &&
	       compile(call, "changed_lines", SYNTAX_REGEX, ignore_case,
		       &log->lines, error) &&
	       compile(call, "occurrences",
		       tool_arg_bool(call, "occurrences_regex") ? SYNTAX_REGEX :
								  SYNTAX_TEXT,
		       ignore_case, &log->lines, error);
}

static gboolean
read_time(const ToolCall *call, const char *name, gint64 rest_of_day,
	  gint64 *time, GError **error)
{
	gboolean whole_day = FALSE;

	if (!tool_has_arg(call, name))
		return TRUE;
	if (!date_parse(tool_arg_text(call, name), time, &whole_day, error)) {
		g_prefix_error(error, "%s: ", name);
		return FALSE;
	}
	*time += whole_day ? rest_of_day : 0;
	return TRUE;
}

static gboolean
narrow_by_time(Log *log, GError **error)
{
	gint64 since = G_MININT64, until = G_MAXINT64;

	if (!read_time(log->call, "since", 0, &since, error) ||
	    !read_time(log->call, "until", SECONDS_PER_DAY - 1, &until, error))
		return FALSE;
	for (CommitId id = 1; id <= graph_last(log->graph); id++)
		if (graph_node(log->graph, id)->time < since ||
		    graph_node(log->graph, id)->time > until)
			bitset_remove(log->range.commits, id);
	return TRUE;
}

static gboolean
narrow_by_paths(Log *log, GError **error)
{
	static const char sql[] =
		"SELECT commit FROM history_change WHERE generation = $1"
		"   AND (path = ANY ($2) OR old_path <> path AND old_path = ANY ($2))";
	g_auto(GStrv) given = tool_arg_texts(log->call, "paths");

	if (!*given)
		return TRUE;

	g_autoptr(PathFilter) filter =
		filter_for_history(log->store, given, error);
	const Paths *paths = filter ? store_paths(log->store, error) : NULL;
	if (!paths)
		return FALSE;
	log->paths = filter_path_ids(log->call, filter, paths, error);
	if (!log->paths || log->lines)
		return log->paths != NULL;

	g_autoptr(PGresult) rows =
		store_query(log->store, sql, log->paths, error);
	g_autofree Bitset *touching = bitset_new(graph_last(log->graph));
	for (int i = 0; rows && i < PQntuples(rows); i++)
		bitset_add(touching,
			   MIN(db_get_int(rows, i, 0), graph_last(log->graph)));
	for (gsize i = 0; i < bitset_words(graph_last(log->graph)); i++)
		log->range.commits[i] &= touching[i];
	return rows != NULL;
}

static gboolean
narrow_by_lines(Log *log, GError **error)
{
	PickaxeKind kind = tool_has_arg(log->call, "occurrences") ?
				   PICKAXE_OCCURRENCES :
				   PICKAXE_CHANGED_LINES;

	if (!log->lines)
		return TRUE;
	log->scanner = scanner_new(log->call, log->store, log->lines, error);
	log->pickaxe = log->scanner ? pickaxe_run(log->scanner, log->lines,
						  kind, log->paths,
						  log->range.commits, error) :
				      NULL;
	note_unreadable(log->call, log->store);
	log->incomplete = log->scanner && log->scanner->cut_short;
	return log->pickaxe != NULL;
}

/* 1 if a line of the cell matches or there is no matcher, 0 if not, or -1. */
static int
cell_matches(const Matcher *matcher, const PGresult *rows, int row, int column,
	     GError **error)
{
	gsize count = 1;

	if (matcher &&
	    !matcher_count(matcher, PQgetvalue(rows, row, column),
			   PQgetlength(rows, row, column), &count, error))
		return -1;
	return count > 0;
}

/* Adds to "passed" those of a batch whose message and authors match. */
static gboolean
test_batch(const Log *log, const Ids *batch, Bitset *passed, GError **error)
{
	static const char sql[] =
		"SELECT id, CASE WHEN $3 THEN message END,"
		"       CASE WHEN $4"
		"            THEN array_to_string(author_name || ARRAY("
		"              SELECT jsonb_array_elements_text(trailers -> key)"
		"                FROM unnest('{Author,Co-authored-by}'::text[]) key), E'\\n') END"
		"  FROM history_commit WHERE generation = $1 AND id = ANY ($2)";
	g_autoptr(PGresult) rows = db_query(
		log->store->db, sql,
		DB_PARAMS(db_int(log->store->generation), ids_param(batch),
			  db_bool(log->message != NULL),
			  db_bool(log->author != NULL)),
		error);

	if (rows && (guint)PQntuples(rows) != batch->len)
		return store_damaged(error, "a commit up to",
				     log->store->last_commit);
	for (int i = 0; rows && i < PQntuples(rows); i++) {
		int matches = cell_matches(log->message, rows, i, 1, error);

		if (matches > 0)
			matches = cell_matches(log->author, rows, i, 2, error);
		if (matches < 0)
			return FALSE;
		if (matches)
			bitset_add(passed, db_get_int(rows, i, 0));
	}
	return rows != NULL;
}

/* The newest commits that pass every test. It may stop once it has "wanted". */
static Ids *
find_commits(Log *log, guint64 wanted, GError **error)
{
	g_autofree Bitset *passed = bitset_new(graph_last(log->graph));
	g_autoptr(Ids) all = ids_new();
	g_autoptr(Ids) found = ids_new();
	g_autoptr(Ids) batch = ids_new();

	bitset_foreach(id, log->range.commits, graph_last(log->graph) + 1)
		ids_add(all, id);
	graph_sort_newest_first(log->graph, all);
	if (!log->message && !log->author)
		return g_steal_pointer(&all);

	for (guint at = 0; at < all->len && found->len < wanted;
	     at += batch->len) {
		if (at > 0 && tool_out_of_time(log->call)) {
			log->incomplete = TRUE;
			break;
		}
		g_array_append_vals(
			g_array_set_size(batch, 0), ids_data(all) + at,
			MIN(CLAMP(at, FIRST_BATCH, MAX_BATCH), all->len - at));
		if (!test_batch(log, batch, passed, error))
			return NULL;
		for (guint i = 0; i < batch->len; i++)
			if (bitset_has(passed, ids_data(batch)[i]))
				ids_add(found, ids_data(batch)[i]);
	}
	return g_steal_pointer(&found);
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
		json_put_int(item, "files", commit->files);
		json_put_int(item, "added", commit->added);
		json_put_int(item, "removed", commit->removed);
		if (!put_backpatches(log, commit, item, error) ||
		    (log->pickaxe &&
		     !pickaxe_put_lines(log->pickaxe, commit->id, item, error)))
			return FALSE;
	}
	return commits != NULL;
}

static json_t *
search_commits_run(ToolCall *call, GError **error)
{
	const char *range = tool_arg_text(call, "range");
	gint64 offset = tool_arg_int(call, "offset"),
	       limit = tool_arg_int(call, "limit");
	g_auto(Log) log = { .call = call };

	if (!compile_all(&log, error) ||
	    !(log.store = store_open(call->db, STORE_LIVE, error)) ||
	    !range_resolve(log.store, range, &log.range, error) ||
	    !(log.graph = store_graph(log.store, error)) ||
	    !narrow_by_time(&log, error) || !narrow_by_paths(&log, error) ||
	    !narrow_by_lines(&log, error))
		return NULL;

	g_autoptr(Ids) found = find_commits(&log, offset + limit + 1, error);
	if (!found)
		return NULL;

	guint count = CLAMP(found->len - offset, 0, limit);
	g_autoptr(json_t) result = json_object();
	json_put_text(result, "repo", log.store->repo);
	json_put_text(result, "range",
		      range && *range ? range : "every branch");
	answer_page(result, offset, count, offset + count < found->len);
	json_put_bool(result, "more", offset + count < found->len);
	json_put_bool(result, "incomplete", log.incomplete);
	if (log.incomplete) {
		g_autofree char *reason = describe_limit(call, log.scanner);

		tool_note(
			call,
			"The search stopped at %s, so commits may be missing or listed wrongly. Narrow it with paths, a range or a longer pattern.",
			reason);
	}
	return put_commits(&log, count ? ids_data(found) + offset : NULL, count,
			   result, error) &&
			       mail_put_discussions(
				       json_object_get(result, "commits"),
				       call->db, error) ?
		       g_steal_pointer(&result) :
		       NULL;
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
	{ .name = "paths",
	  .type = PARAM_TEXTS,
	  .letter = 'p',
	  .placeholder = "PATH",
	  .help = "Only commits that change these files, folders or globs; never merges." },
	{ .name = "since",
	  .type = PARAM_TEXT,
	  .placeholder = "DATE",
	  .help = "The earliest commit date, or RFC 3339 time." },
	{ .name = "until",
	  .type = PARAM_TEXT,
	  .placeholder = "DATE",
	  .help = "The latest, which is included." },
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
	{ .name = "ignore_case",
	  .type = PARAM_BOOL,
	  .letter = 'i',
	  .help = "Ignore case in changed_lines and occurrences." },
	{ .name = "limit",
	  .type = PARAM_INT,
	  .letter = 'n',
	  .min = 1,
	  .max = 200,
	  .fallback = 30,
	  .help = "Most commits to list." },
	OFFSET_PARAM("commits"),
	LIST_PAGE_PARAM,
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
	.result =
		"repo:str range:str " PAGE_FIELDS
		"more:bool incomplete:bool commits:[{" COMMIT_BY_FIELDS
		" files:int added:int removed:int backpatched_to?:[str]"
		" " COMMITS_MAIL_FIELDS
		"lines?:[{path:str sign:str text:str}] more_lines?:int}]" LIST_PAGE_FIELDS,
	.lists = (const ToolList[]){ { "commits.discussion", LINKS_PER_PAGE },
				     { "commits.threads", LINKS_PER_PAGE },
				     { "commits.links", LINKS_PER_PAGE },
				     { 0 } },
	.run = search_commits_run,
	.print = search_commits_print,
};
