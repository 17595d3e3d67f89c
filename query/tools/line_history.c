/*
 * query/tools/line_history.c - the line_history tool
 *
 * As git log -L does, it carries a range of lines back through each diff, and
 * lists the commits whose hunks touch it. It steps from version to version, so
 * the commits that left the file alone cost nothing.
 */
#include "common/error.h"
#include "query/code/origins.h"
#include "query/code/target.h"
#include "query/code/unified.h"

/*
 * A diff may slide a hunk over repeated lines. With this many of the same
 * instances on each side, the range is taken as untouched without one.
 */
#define MARGIN_LINES 24

typedef struct {
	guint32 start, end;
} LineRange;

/* A commit that touched the range, as it was in the version that it made. */
typedef struct {
	CommitId commit;
	VersionId version, origin;
	PathId path, old_path;
	LineRange range;
} Touch;

typedef struct {
	Store *store;
	GTree *waiting; /* from a VersionId to its LineRange */
	GArray *touches;
} Trail;

/* What one diff does to a range. */
typedef struct {
	LineRange before;
	guint first_hunk, hunk_count; /* of those that touch it */
} Step;

static Step
step_back(const GArray *hunks, LineRange range)
{
	Step step = { range, 0, 0 };

	for (guint i = 0; i < hunks->len; i++) {
		Hunk hunk = g_array_index(hunks, Hunk, i);
		guint32 old_end = hunk.old_start + hunk.old_count,
			new_end = hunk.new_start + hunk.new_count;

		if (hunk.new_start >= range.end)
			break;
		step.before.end =
			old_end + (range.end - MIN(new_end, range.end));
		if (new_end <= range.start) {
			step.before.start = old_end + range.start - new_end;
			step.first_hunk = i + 1;
			continue;
		}
		if (hunk.new_start <= range.start)
			step.before.start = hunk.old_start;
		step.hunk_count++;
	}
	return step;
}

/* Whether the origin has the range and its margins unchanged, and where. */
static gboolean
find_unchanged(const Version *version, const Version *origin, LineRange range,
	       LineRange *before)
{
	g_autofree Instance *new = version_instances(version);
	g_autofree Instance *old = version_instances(origin);
	guint32 start = range.start - MIN(range.start, MARGIN_LINES);
	guint32 count = MIN(range.end + MARGIN_LINES, version->info.lines) -
			start,
		at = 0;

	while (at + count <= origin->info.lines && old[at] != new[start])
		at++;
	*before =
		(LineRange){ at + range.start - start, at + range.end - start };
	return at + count <= origin->info.lines &&
	       memcmp(old + at, new + start, count * sizeof *old) == 0;
}

static gboolean
compare_with(Trail *trail, const Version *version, const Version *origin,
	     LineRange range, Step *step, GError **error)
{
	g_auto(FileDiff) diff = { 0 };

	*step = (Step){ 0 };
	if (find_unchanged(version, origin, range, &step->before))
		return TRUE;
	if (!file_diff_load(&diff, trail->store, origin->id, version->id,
			    DIFF_AS_LINE_LOG, error))
		return FALSE;
	*step = diff.is_binary || diff.is_unreadable ?
			(Step){ .hunk_count = 1 } :
			step_back(diff.hunks, range);
	return TRUE;
}

/* Two sides of a merge can lead back to one version, with different ranges. */
static void
follow(Trail *trail, VersionId version, LineRange range)
{
	LineRange *known =
		g_tree_lookup(trail->waiting, GUINT_TO_POINTER(version));

	if (range.start >= range.end)
		return;
	if (known)
		*known = (LineRange){ MIN(known->start, range.start),
				      MAX(known->end, range.end) };
	else
		g_tree_insert(trail->waiting, GUINT_TO_POINTER(version),
			      g_memdup2(&range, sizeof range));
}

/*
 * If one parent of a merge has the lines as they are, the others do not matter.
 */
static gboolean
visit(Trail *trail, VersionId id, LineRange range, GError **error)
{
	g_autoptr(Version) version = store_version(trail->store, id, error);
	g_autoptr(GPtrArray) origins =
		version ? version_origins(trail->store, version, error) : NULL;

	if (!origins)
		return FALSE;

	g_autofree Step *steps = g_new(Step, origins->len + 1);
	for (guint i = 0; i < origins->len; i++) {
		const Version *origin = origins->pdata[i];

		if (!compare_with(trail, version, origin, range, &steps[i],
				  error))
			return FALSE;
		if (steps[i].hunk_count == 0) {
			follow(trail, origin->id, steps[i].before);
			return TRUE;
		}
	}

	const Version *first = origins->len > 0 ? origins->pdata[0] : NULL;
	g_array_append_val(
		trail->touches,
		((Touch){ version->commit, id, first ? first->id : 0,
			  version->path, first ? first->path : version->path,
			  range }));
	for (guint i = 0; i < origins->len; i++)
		follow(trail, ((const Version *)origins->pdata[i])->id,
		       steps[i].before);
	return TRUE;
}

static int
compare_ids(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
	return (GPOINTER_TO_UINT(a) > GPOINTER_TO_UINT(b)) -
	       (GPOINTER_TO_UINT(a) < GPOINTER_TO_UINT(b));
}

static int
compare_newest_first(gconstpointer a, gconstpointer b, gpointer graph)
{
	return graph_compare(graph, ((const Touch *)b)->commit,
			     ((const Touch *)a)->commit);
}

/* A version's id is above its origins', so the highest has all its ranges. */
static GArray *
find_touches(ToolCall *call, Store *store, const Target *target, GError **error)
{
	g_autoptr(GTree) waiting =
		g_tree_new_full(compare_ids, NULL, NULL, g_free);
	g_autoptr(GArray) touches = g_array_new(FALSE, FALSE, sizeof(Touch));
	const Graph *graph = store_graph(store, error);
	Trail trail = { store, waiting, touches };

	if (!graph)
		return NULL;
	follow(&trail, target->version->id,
	       (LineRange){ target->start, target->end });
	for (GTreeNode *last; (last = g_tree_node_last(waiting));) {
		gpointer id = g_tree_node_key(last);
		LineRange range = *(LineRange *)g_tree_node_value(last);

		g_tree_remove(waiting, id);
		if (tool_out_of_time(call))
			return fail_null(
				error, ANNALS_ERROR_LIMIT,
				"ran out of time after finding %u commits\nhint: Ask for fewer lines.",
				touches->len);
		if (!visit(&trail, GPOINTER_TO_UINT(id), range, error))
			return NULL;
	}

	/*
	 * Without merges they are in order already, whatever their dates claim.
	 */
	if (graph->has_merges)
		g_array_sort_with_data(touches, compare_newest_first,
				       (gpointer)graph);
	return g_steal_pointer(&touches);
}

static gboolean
put_diff(ToolCall *call, Store *store, const Touch *touch, json_t *item,
	 GError **error)
{
	const Paths *paths = store_paths(store, error);
	g_auto(DiffPage) page = diff_page(call, 0);
	g_auto(FileDiff) diff = { 0 };

	if (!paths || !file_diff_load(&diff, store, touch->origin,
				      touch->version, DIFF_AS_LINE_LOG, error))
		return FALSE;

	Step step = step_back(diff.hunks, touch->range);
	FileChange change = { .old_path = paths_name(paths, touch->old_path),
			      .path = paths_name(paths, touch->path),
			      .old_version = touch->origin,
			      .version = touch->version };
	Hunk span = { step.before.start, step.before.end - step.before.start,
		      touch->range.start,
		      touch->range.end - touch->range.start };

	diff_page_add_names(&page, &change);
	if (step.hunk_count > 0)
		diff_page_add_hunk(
			&page, &diff, change.path, span,
			&g_array_index(diff.hunks, Hunk, step.first_hunk),
			step.hunk_count);
	json_put_text(item, "path", change.path);
	json_put_bytes(item, "diff", page.text->str, page.text->len);
	if (page.is_full)
		json_put_bool(item, "cut", TRUE);
	return TRUE;
}

static json_t *
line_history_run(ToolCall *call, GError **error)
{
	g_autoptr(Store) store = store_open(call->db, STORE_LIVE, error);
	gint64 offset = tool_arg_int(call, "offset"),
	       end = offset + tool_arg_int(call, "limit");
	g_auto(Target) target = { 0 };

	if (!store || !target_resolve(call, store, &target, error))
		return NULL;

	g_autoptr(GArray) touches = find_touches(call, store, &target, error);
	g_autoptr(json_t) result =
		touches ? target_answer(store, &target,
					target.end - target.start, error) :
			  NULL;
	if (!result)
		return NULL;

	g_autoptr(json_t) items = json_array();
	gint64 next = offset;
	for (gsize bytes = 0;
	     next < MIN(end, touches->len) &&
	     (bytes < MAX_PAGE_BYTES || call_is_unlimited(call));
	     next++) {
		const Touch *touch = &g_array_index(touches, Touch, next);
		g_autoptr(Commit) commit =
			store_commit(store, touch->commit, error);
		json_t *item = commit ? answer_commit_by(commit) : NULL;

		if (!item || json_array_append_new(items, item) < 0 ||
		    !put_diff(call, store, touch, item, error))
			return NULL;
		if (commit->is_reformat)
			json_put_bool(item, "reformat", TRUE);
		bytes += json_string_length(json_object_get(item, "diff"));
	}

	json_put_int(result, "total", touches->len);
	answer_page(result, offset, next - offset, next < touches->len);
	json_put_bool(result, "more", next < touches->len);
	json_put(result, "commits", g_steal_pointer(&items));
	return g_steal_pointer(&result);
}

static void
line_history_print(Printer *out, const json_t *args G_GNUC_UNUSED,
		   const json_t *result)
{
	size_t i;
	json_t *commit;

	json_array_foreach(json_object_get(result, "commits"), i, commit) {
		if (i > 0)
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
	{ .name = "limit",
	  .type = PARAM_INT,
	  .letter = 'n',
	  .min = 1,
	  .max = 200,
	  .fallback = 20,
	  .help = "Most commits to list." },
	OFFSET_PARAM("commits"),
	{ 0 }
};

const Tool line_history_tool = {
	.name = "line_history",
	.summary =
		"List every commit that changed some lines or a function, across renames.",
	.description =
		"Like git log -L, newest first, each commit with its diff of just that part. "
		"Where blame gives the last change, this gives the whole story. With only function, it finds the definition.",
	.example = "annals line-history --function heap_insert",
	.params = line_history_params,
	.result = TARGET_FIELDS "total:int " PAGE_FIELDS
				"more:bool commits:[{" COMMIT_BY_FIELDS
				" path:str diff:str cut?:bool reformat?:bool}]",
	.run = line_history_run,
	.print = line_history_print,
};
