/*
 * query/tools/search.c - the search tool: its arguments, and what every kind of
 * result has
 */
#include "query/tools/search/search.h"

#include "common/error.h"
#include "query/answer/old_ways.h"
#include "query/code/warm.h"
#include "query/tools/shared/similar.h"

static void
search_clear(Search *search)
{
	json_decref(search->result);
	place_clear(&search->place);
	g_clear_pointer(&search->filter, filter_free);
	g_clear_pointer(&search->scanner, scanner_free);
	g_clear_pointer(&search->matcher, matcher_free);
	g_clear_pointer(&search->store, store_close);
	patterns_clear(&search->patterns);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static gboolean
check_arguments(const Search *search, GError **error)
{
	const ToolCall *call = search->call;

	if (tool_has_arg(call, "history") &&
	    (!search_arg_is(search, "output", "lines") ||
	     !search_arg_is(search, "group_by", "file") ||
	     tool_arg_int(call, "context") > 0 ||
	     tool_arg_bool(call, "definitions") ||
	     tool_arg_bool(call, "functions")))
		return fail(
			error, ANNALS_ERROR_USAGE,
			"\"history\" lists lines only, by file, without context, definitions or functions\n"
			"hint: Leave those arguments out, or search one version.");
	return TRUE;
}

static gboolean
choose_files(Search *search, GError **error)
{
	const ToolCall *call = search->call;
	const char *version = tool_arg_text(call, "version");
	g_auto(GStrv) paths = tool_arg_texts(call, "paths");
	g_auto(GStrv) include = tool_arg_texts(call, "include");
	g_auto(GStrv) exclude = tool_arg_texts(call, "exclude");

	if (!tool_has_arg(call, "history"))
		search->filter = filter_for_tree(search->store, version, paths,
						 &search->place, error);
	else if (revision_resolve(search->store, version,
				  &search->place.revision, error))
		search->filter =
			filter_for_history(search->store, paths, error);
	return search->filter &&
	       filter_add_globs(search->filter, include, exclude, error);
}

/* Habit types "search NAME FOLDER", which here is two queries. */
static void
note_paths_among_queries(Search *search)
{
	ToolCall *call = search->call;
	g_auto(GStrv) queries = tool_arg_texts(call, "query");

	if (!call->for_person || tool_has_arg(call, "paths"))
		return;
	for (char **query = queries + 1; *query; query++) {
		g_auto(Place) place = { 0 };

		if (**query &&
		    place_resolve(search->store, tool_arg_text(call, "version"),
				  *query, &place, NULL) &&
		    tree_has(place.tree, place.path)) {
			tool_note(
				call,
				"\"%s\" was searched for, as another query. To search in it, put -p before it.",
				*query);
			return;
		}
	}
}

static void
put_totals(Search *search)
{
	ToolCall *call = search->call;
	json_t *result = search->result;
	gboolean exceeded =
		search->scanner->cut_short && !search->scanner->out_of_memory;

	json_put_int(result, "total_lines", (gint64)search->total_lines);
	json_put_int(result, "total_files", (gint64)search->total_files);
	page_put(call, result, search->page);
	json_put_bool(result, "budget_exceeded", exceeded);
	put_complete(call, result, !search->scanner->cut_short);
	json_put_int(result, "elapsed_ms",
		     (g_get_monotonic_time() - call->started) /
			     G_TIME_SPAN_MILLISECOND);
	if (search->scanner->cut_short) {
		g_autofree char *limit = describe_limit(call, search->scanner);

		tool_note(
			call,
			"The search stopped at %s, so the totals are lower bounds and lines may be missing. Narrow it with paths or a longer query.",
			limit);
	}
}

static json_t *
search_run(ToolCall *call, GError **error)
{
	g_auto(Search) search = { .call = call };

	patterns_read(&search.patterns, call->args);
	search.patterns.spec.deadline = scan_matcher_deadline(call);
	if (!check_arguments(&search, error) ||
	    !(search.matcher = matcher_new(&search.patterns.spec, error)) ||
	    !(search.store = store_open_with_series(call, error)) ||
	    !choose_files(&search, error) ||
	    !(search.result = answer_head(search.store, &search.place.revision,
					  error)) ||
	    !(search.scanner =
		      scanner_new(call, search.store, search.matcher, error)))
		return NULL;

	if (tool_has_arg(call, "history")) {
		if (!search_past(&search, error))
			return NULL;
	} else {
		if (!search_tree(&search, error) ||
		    (search.total_lines == 0 && !search.scanner->cut_short &&
		     !similar_put(search.result,
				  &(SourceSearch){ .call = call,
						   .store = search.store,
						   .tree = search.place.tree,
						   .filter = search.filter },
				  (const char *const *)search.patterns.any,
				  error)))
			return NULL;
		if (call->keeps_cache)
			warm_revision(search.store, &search.place.revision);
	}
	put_totals(&search);
	note_unreadable(call, search.store);
	note_paths_among_queries(&search);
	return g_steal_pointer(&search.result);
}

/* Patterns are compiled before the deadline is first looked at. */
#define MAX_PATTERNS_BYTES (64 << 10)

static const ToolParam search_params[] = {
	{ .name = "query",
	  .type = PARAM_TEXTS,
	  .max_bytes = MAX_PATTERNS_BYTES,
	  .required = TRUE,
	  .positional = TRUE,
	  .placeholder = "QUERY",
	  .help = "What to find. A line matches if any one does; an empty one matches every line." },
	{ .name = "match",
	  .type = PARAM_CHOICE,
	  .letter = 'm',
	  .choices =
		  (const char *const[]){ "text", "regex", "identifier", NULL },
	  .help = "How to read it: literally; as ripgrep's regular expression, with lookaround and back-references; or as words joined in any style, so that \"lock tag\" finds LockTag and lock_tag." },
	{ .name = "case_sensitive",
	  .type = PARAM_BOOL,
	  .no_fallback = TRUE,
	  .off_letter = 'i',
	  .help = "By default true, but false for an identifier." },
	{ .name = "whole_word",
	  .type = PARAM_BOOL,
	  .letter = 'w',
	  .help = "Match only whole words." },
	{ .name = "definitions",
	  .type = PARAM_BOOL,
	  .letter = 'd',
	  .help = "Keep only the lines that define a matching function, macro, type or variable." },
	{ .name = "functions",
	  .type = PARAM_BOOL,
	  .help = "Name the function that each line is in." },
	{ .name = "paths",
	  .type = PARAM_TEXTS,
	  .letter = 'p',
	  .placeholder = "PATH",
	  .help = "The files, folders or globs to search." },
	{ .name = "include",
	  .type = PARAM_TEXTS,
	  .letter = 'g',
	  .placeholder = "GLOB",
	  .help = "Search only the files that match one of these globs, as \"*.c\"." },
	{ .name = "exclude",
	  .type = PARAM_TEXTS,
	  .placeholder = "GLOB",
	  .help = "Leave out the files that match one." },
	{ .name = "also",
	  .type = PARAM_TEXTS,
	  .max_bytes = MAX_PATTERNS_BYTES,
	  .placeholder = "QUERY",
	  .help = "A line must match each of these too." },
	{ .name = "not",
	  .type = PARAM_TEXTS,
	  .max_bytes = MAX_PATTERNS_BYTES,
	  .placeholder = "QUERY",
	  .help = "A line must match none of these." },
	{ .name = "output",
	  .type = PARAM_CHOICE,
	  .choices = (const char *const[]){ "lines", "files", "counts", NULL },
	  .help = "What to list." },
	{ .name = "group_by",
	  .type = PARAM_CHOICE,
	  .choices = (const char *const[]){ "file", "match", NULL },
	  .help = "With match, list or count the matched parts instead of the lines." },
	{ .name = "context",
	  .type = PARAM_INT,
	  .letter = 'C',
	  .max = 20,
	  .strict = TRUE,
	  .help = "How many lines to show before and after each." },
	{ .name = "order",
	  .type = PARAM_CHOICE,
	  .choices = (const char *const[]){ "path", "coverage", NULL },
	  .help = "With coverage, the files that match most of the queries come first." },
	{ .name = "history",
	  .type = PARAM_TEXT,
	  .placeholder = "RANGE",
	  .help = "Search every commit of \"all\", of a revision and its ancestors, or of A..B. Each line comes once, with the commits that added and removed it, and the branches and releases that have it." },
	PAGE_PARAMS("results", 100, 2000),
	VERSION_PARAM,
	TOOL_BUDGET_PARAM,
	{ 0 }
};

const Tool search_tool = {
	.name = "search",
	.summary = "Find lines of code at one revision, or in all of history.",
	.description =
		"The first tool for finding code. Totals are exact unless complete is false. "
		"Use history to learn when a line came and went and which releases have it, definitions to go to where a name is defined, "
		"and output \"files\" to survey a broad query. If nothing matches, similar suggests names that exist.",
	.example = "annals search XLogInsert --paths src/backend/access",
	.params = search_params,
	.core = "query match case_sensitive whole_word definitions paths output context history limit offset version",
	.result = HEAD_FIELDS
	"total_lines:int total_files:int total_matches?:int " OLD_PAGE_FIELDS
	"returned:int cut:bool budget_exceeded:bool complete:bool elapsed_ms:int"
	" lines?:[{path:str line:int text:str function?:str before?:[str] after?:[str]}]"
	" files?:[{path:str lines:int terms?:int}] matches?:[{text:str count:int}]"
	" range?:str history?:[{path:str text:str added:" COMMIT_FIELDS
	" line:int added_times:int removed?:[" COMMIT_FIELDS "] " REFS_FIELDS
	"}] " SIMILAR_FIELDS,
	.paging = PAGED("lines files matches history"),
	.run = search_run,
	.print = search_print,
};
