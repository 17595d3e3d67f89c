#include "query/code/line_log.h"

#include "common/error.h"
#include "query/code/origins.h"
#include "query/code/predecessor.h"

/*
 * A diff may slide a hunk over repeated lines. With this many of the same
 * instances on each side, the range is taken as untouched without one.
 */
#define MARGIN_LINES 24

/* Lines that were moved together may have had this many others between them. */
#define MAX_GAP_LINES 30

/* Of a longer range, only its ends and evenly spaced lines are sought. */
#define MAX_SOUGHT_LINES 200

typedef struct {
	ToolCall *call;
	Store *store;
	gboolean follows_moves;
	GTree *waiting; /* from a VersionId to its LineRange */
	GArray *touches;
} Walk;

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
compare_with(Walk *walk, const Version *version, const Version *origin,
	     LineRange range, Step *step, GError **error)
{
	g_auto(FileDiff) diff = { 0 };

	*step = (Step){ 0 };
	if (find_unchanged(version, origin, range, &step->before))
		return TRUE;
	if (!file_diff_load(&diff, walk->store, origin->id, version->id,
			    DIFF_AS_LINE_LOG, error))
		return FALSE;
	*step = diff.is_binary || diff.is_unreadable ?
			(Step){ .hunk_count = 1 } :
			step_back(diff.hunks, range);
	return TRUE;
}

/* Two sides of a merge can lead back to one version, with different ranges. */
static void
follow(Walk *walk, VersionId version, LineRange range)
{
	LineRange *known =
		g_tree_lookup(walk->waiting, GUINT_TO_POINTER(version));

	if (range.start >= range.end)
		return;
	if (known)
		*known = (LineRange){ MIN(known->start, range.start),
				      MAX(known->end, range.end) };
	else
		g_tree_insert(walk->waiting, GUINT_TO_POINTER(version),
			      g_memdup2(&range, sizeof range));
}

/* Neighbouring lines of one version, from which some of a range were moved. */
typedef struct {
	VersionId version;
	LineRange range;
	guint count;
} MovedRange;

static void
add_moved_line(GArray *ranges, VersionId version, guint32 line, guint32 gap)
{
	for (guint i = 0; i < ranges->len; i++) {
		MovedRange *moved = &g_array_index(ranges, MovedRange, i);

		if (moved->version == version &&
		    line + gap >= moved->range.start &&
		    line <= moved->range.end + gap) {
			moved->range =
				(LineRange){ MIN(moved->range.start, line),
					     MAX(moved->range.end, line + 1) };
			moved->count++;
			return;
		}
	}
	g_array_append_val(ranges,
			   ((MovedRange){ version, { line, line + 1 }, 1 }));
}

/*
 * If most of a range came from one place elsewhere, this follows it there.
 * Returns 1 if so, 0 if not, or -1.
 */
static int
follow_move(Walk *walk, const Version *version, LineRange range, GError **error)
{
	g_autoptr(Rewrite) rewrite = rewrite_open(
		walk->call, walk->store, version->commit, version->path, error);
	g_autoptr(GArray) ranges =
		g_array_new(FALSE, FALSE, sizeof(MovedRange));
	guint written = 0;

	if (!rewrite)
		return -1;

	const Pairing *own = rewrite->own->pdata[0];
	guint32 end = MIN(range.end, own->diff.new.count);
	guint32 stride = 1 + (range.end - range.start) / MAX_SOUGHT_LINES;

	for (guint32 line = range.start; line < end; line++) {
		g_auto(Predecessor) before = { 0 };
		gboolean is_at_edge = line - range.start < MAX_GAP_LINES ||
				      end - line <= MAX_GAP_LINES;

		if ((line % stride != 0 && !is_at_edge) ||
		    own->new.of_line[line] == NO_STATEMENT ||
		    !bitset_has(own->added, line))
			continue;
		if (!tool_check_time(walk->call, error) ||
		    !rewrite_find_predecessor(rewrite, line, &before, error))
			return -1;
		written++;
		if (before.whence == FROM_A_MOVE ||
		    before.whence == FROM_AN_IMPORT)
			add_moved_line(ranges, before.version,
				       before.comparison.old_line,
				       MAX_GAP_LINES * stride);
	}
	for (guint i = 0; i < ranges->len; i++) {
		MovedRange moved = g_array_index(ranges, MovedRange, i);

		/* A root's original may be later, which could make a loop. */
		if (2 * moved.count >= written && moved.version < version->id) {
			follow(walk, moved.version, moved.range);
			return 1;
		}
	}
	return 0;
}

/* Whether a diff put most of a range there. */
static gboolean
may_be_moved(Step step, LineRange range)
{
	return 2 * (step.before.end - step.before.start) <=
	       range.end - range.start;
}

/*
 * If one parent of a merge has the lines as they are, the others do not matter.
 */
static gboolean
visit(Walk *walk, VersionId id, LineRange range, GError **error)
{
	g_autoptr(Version) version = store_version(walk->store, id, error);
	g_autoptr(GPtrArray) origins =
		version ? version_origins(walk->store, version, error) : NULL;

	if (!origins)
		return FALSE;

	g_autofree Step *steps = g_new(Step, origins->len + 1);
	for (guint i = 0; i < origins->len; i++) {
		const Version *origin = origins->pdata[i];

		if (!compare_with(walk, version, origin, range, &steps[i],
				  error))
			return FALSE;
		if (steps[i].hunk_count == 0) {
			follow(walk, origin->id, steps[i].before);
			return TRUE;
		}
	}

	const Version *first = origins->len > 0 ? origins->pdata[0] : NULL;
	g_array_append_val(
		walk->touches,
		((Touch){ version->commit, id, first ? first->id : 0,
			  version->path, first ? first->path : version->path,
			  range }));

	int moved = walk->follows_moves &&
				    (!first || may_be_moved(steps[0], range)) ?
			    follow_move(walk, version, range, error) :
			    0;

	/* After a move, little is left here but braces that the diff paired. */
	for (guint i = 0; !moved && i < origins->len; i++)
		follow(walk, ((const Version *)origins->pdata[i])->id,
		       steps[i].before);
	return moved >= 0;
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
GArray *
line_log(ToolCall *call, Store *store, const Target *target,
	 gboolean follows_moves, GError **error)
{
	g_autoptr(GTree) waiting =
		g_tree_new_full(compare_ids, NULL, NULL, g_free);
	g_autoptr(GArray) touches = g_array_new(FALSE, FALSE, sizeof(Touch));
	const Graph *graph = store_graph(store, error);
	Walk walk = { call, store, follows_moves, waiting, touches };

	if (!graph)
		return NULL;
	follow(&walk, target->version->id,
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
		if (!visit(&walk, GPOINTER_TO_UINT(id), range, error))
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

gboolean
touch_add_diff(const Touch *touch, Store *store, DiffPage *page, GError **error)
{
	const Paths *paths = store_paths(store, error);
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

	diff_page_add_names(page, &change);
	if (step.hunk_count > 0)
		diff_page_add_hunk(
			page, &diff, change.path, span,
			&g_array_index(diff.hunks, Hunk, step.first_hunk),
			step.hunk_count);
	return TRUE;
}
