/*
 * query/grep/history.c - grep under /history
 *
 * The lines that one commit first brought to one path are reported as the file
 * /commit/SHA/PATH.
 */
#include "common/error.h"
#include "common/history/commit.h"
#include "query/code/past.h"
#include "query/grep/search.h"

#define LINES_PER_BATCH 2048

/* The paths that are searched in one range. */
typedef struct {
	char *range;
	GPtrArray *paths;
} Scope;

static void
scope_clear(Scope *scope)
{
	g_free(scope->range);
	g_ptr_array_unref(scope->paths);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scope, scope_clear)

static gboolean
ever_had(Store *store, const char *path)
{
	char *const paths[] = { (char *)path, NULL };
	g_autoptr(PathFilter) filter = filter_for_history(store, paths, NULL);

	return filter != NULL;
}

/* Takes a range off the front, where a file or folder's name comes first. */
static char *
take_range(Store *store, const char **path)
{
	g_autofree char *first = g_strndup(*path, strcspn(*path, "/"));
	Revision revision;

	if (ever_had(store, first) ||
	    !(strstr(first, "..") || g_str_equal(first, "all") ||
	      revision_resolve(store, first, &revision, NULL)))
		return g_strdup("all");
	*path += strlen(first);
	*path += **path == '/';
	return g_steal_pointer(&first);
}

static gboolean
add_operand(GrepSearch *search, Scope *scope, const char *operand,
	    GError **error)
{
	Store *store = search->workspace->store;
	g_autofree char *whole =
		workspace_path(search->workspace, operand, error);
	const char *path = whole ? path_in_history(whole) : NULL;

	if (!whole)
		return FALSE;
	if (!path)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"operand \"%.300s\" cannot be searched together with /history\n"
			"hint: Make one call for history and one for the tree.",
			operand);

	g_autofree char *range = take_range(store, &path);

	if (scope->range && !g_str_equal(scope->range, range))
		return fail(error, ANNALS_ERROR_INVALID,
			    "the operands name two ranges, \"%s\" and \"%s\"\n"
			    "hint: Make one call for each.",
			    scope->range, range);
	g_free(scope->range);
	scope->range = g_steal_pointer(&range);
	if (ever_had(store, path))
		g_ptr_array_add(scope->paths, g_strdup(path));
	else
		grep_complain(search, operand, NO_SUCH_FILE);
	return TRUE;
}

static gboolean
is_same_file(const PastLine *a, const PastLine *b)
{
	return a->path == b->path && a->first->commit == b->first->commit;
}

static void
report_file(GrepSearch *search, const PastLine *lines, guint count,
	    const Commit *commit, const BlockSet *blocks)
{
	g_autofree char *name =
		g_strdup_printf("/commit/%.12s/%s", commit->sha, lines->path);

	report_open(&search->report, name, TRUE);
	for (guint i = 0; i < count; i++)
		if (!report_line(
			    &search->report, lines[i].first->line + 1,
			    block_set_line(blocks, lines[i].first->instance),
			    TRUE))
			break;
	report_close(&search->report);
}

static gboolean
report_batch(GrepSearch *search, const PastLine *lines, guint count,
	     GError **error)
{
	Store *store = search->workspace->store;
	g_autoptr(GArray) ids = ids_new();
	g_auto(BlockSet) blocks = { 0 };

	for (guint i = 0; i < count; i++)
		ids_add(ids, lines[i].first->commit);

	g_autoptr(GPtrArray) commits =
		store_commits(store, ids_data(ids), count, error);

	if (!commits || !past_load_texts(store, lines, count, &blocks, error))
		return FALSE;
	for (guint first = 0, end = 0;
	     first < count && !report_is_done(&search->report); first = end) {
		while (end < count && is_same_file(&lines[first], &lines[end]))
			end++;
		if (!request_skips_path(search->request, lines[first].path))
			report_file(search, lines + first, end - first,
				    commits->pdata[first], &blocks);
	}
	return TRUE;
}

static gboolean
report_past(GrepSearch *search, const Past *past, GError **error)
{
	const PastLine *lines = (const PastLine *)past->lines->data;
	guint count = past->lines->len;

	/* A scan that was cut short is past the deadline, and ends the flow. */
	for (guint first = 0, end;
	     flow_check_time(search->report.out->flow) && first < count &&
	     !report_is_done(&search->report);
	     first = end) {
		end = MIN(first + LINES_PER_BATCH, count);
		while (end < count &&
		       is_same_file(&lines[end - 1], &lines[end]))
			end++;
		if (!report_batch(search, lines + first, end - first, error))
			return FALSE;
	}
	return TRUE;
}

static gboolean
search_scope(GrepSearch *search, const Scope *scope, GError **error)
{
	const Workspace *workspace = search->workspace;
	const Matcher *matcher = search->request->matcher;
	g_auto(Range) range = { 0 };

	if (!range_resolve(workspace->store, scope->range, &range, error))
		return FALSE;

	g_autoptr(PathFilter) filter = filter_for_history(
		workspace->store, (char **)scope->paths->pdata, error);
	g_autoptr(Scanner) scanner =
		filter ? scanner_new(workspace->call, workspace->store, matcher,
				     error) :
			 NULL;
	g_autoptr(Past) past =
		scanner ? past_search(scanner, matcher, &range, filter, error) :
			  NULL;

	if (past && scanner->out_of_memory) {
		g_autofree char *limit =
			describe_limit(workspace->call, scanner);

		return fail(
			error, ANNALS_ERROR_LIMIT,
			"the search stopped at %s\n"
			"hint: Narrow the pattern, or name a path after /history.",
			limit);
	}
	return past && report_past(search, past, error);
}

gboolean
grep_history(GrepSearch *search, GError **error)
{
	const GrepRequest *request = search->request;
	const GPtrArray *operands = request->operands;
	g_auto(Scope) scope = { NULL, g_ptr_array_new_with_free_func(g_free) };

	if (request->invert || request->has_context ||
	    request->show == SHOW_FILES_WITHOUT)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"-v, -L and context do not work under /history\n"
			"hint: Find the commit first, then search /commit/SHA/PATH.");
	for (guint i = 0; i < MAX(operands->len, 1); i++)
		if (!add_operand(search, &scope,
				 operands->len ? operands->pdata[i] : ".",
				 error))
			return FALSE;
	if (scope.paths->len == 0)
		return TRUE;
	g_ptr_array_add(scope.paths, NULL);
	return search_scope(search, &scope, error);
}
