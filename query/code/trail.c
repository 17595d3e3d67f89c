#include "query/code/trail.h"

#include "common/error.h"

/* More steps than any real line has. It also ends a circle of imports. */
#define MAX_DEPTH 100

typedef struct {
	Tag tag;
	guint32 index, depth;
} Waiting;

typedef struct {
	Trail *trail;
	GArray *waiting, *steps;
	GHashTable *seen; /* the Instances that were followed beside a line */
} Walk;

/* At the first step, the statement's other lines are taken along. */
static gboolean
go_on(Walk *walk, Waiting from, const Predecessor *before, GError **error)
{
	Store *store = walk->trail->store;
	guint32 line = before->comparison.old_line;
	gboolean takes_all = from.depth == 0 && !walk->trail->only_sweeps;
	guint32 start = takes_all ? MIN(before->start, line) : line,
		end = takes_all ? MAX(before->end, line + 1) : line + 1;
	g_autoptr(Version) version =
		store_version(store, before->version, error);
	g_autoptr(Slice) slice =
		version ? store_slice(store, version, start, end, error) : NULL;

	for (guint32 i = 0; slice && i < slice->count; i++) {
		gboolean is_new = g_hash_table_add(
			walk->seen, GSIZE_TO_POINTER(slice->lines[i].instance));
		Waiting next = { slice->lines[i].tag,
				 start + i == line ? from.index : TRAIL_BESIDE,
				 from.depth + 1 };

		if (next.index != TRAIL_BESIDE ||
		    (is_new &&
		     (start + i == line || !before->comparison.is_prose)))
			g_array_append_val(walk->waiting, next);
	}
	return slice != NULL;
}

static gboolean
take_step(Walk *walk, Judge *judge, Waiting line, GError **error)
{
	TrailStep step = { .tag = line.tag, .index = line.index };
	g_auto(Predecessor) before = { 0 };

	if (!rewrite_find_predecessor(judge->rewrite, line.tag.line, &before,
				      error) ||
	    !judge_line(judge, line.tag.line, &before, &step.verdict, error))
		return FALSE;
	g_array_append_val(walk->steps, step);
	if (before.whence == FROM_NOWHERE ||
	    (walk->trail->only_sweeps && !step.verdict.is_sure))
		return TRUE;
	if (line.depth < MAX_DEPTH)
		return go_on(walk, line, &before, error);
	walk->trail->is_cut = TRUE;
	return TRUE;
}

/* Takes off all the lines that wait at the newest change of a file. */
static GArray *
take_newest(GArray *waiting)
{
	Waiting *all = (Waiting *)waiting->data;
	GArray *taken = g_array_new(FALSE, FALSE, sizeof(Waiting));
	Tag newest = { 0 };
	guint kept = 0;

	for (guint i = 0; i < waiting->len; i++)
		if (all[i].tag.commit > newest.commit)
			newest = all[i].tag;
	for (guint i = 0; i < waiting->len; i++)
		if (all[i].tag.commit == newest.commit &&
		    all[i].tag.path == newest.path)
			g_array_append_val(taken, all[i]);
		else
			all[kept++] = all[i];
	g_array_set_size(waiting, kept);
	return taken;
}

static gboolean
pass_change(Walk *walk, const GArray *lines, gint64 deadline, GError **error)
{
	Trail *trail = walk->trail;
	Tag change = g_array_index(lines, Waiting, 0).tag;
	g_autoptr(Rewrite) rewrite = NULL;

	if (g_get_monotonic_time() < deadline &&
	    !(rewrite = rewrite_open(trail->call, trail->store, change.commit,
				     change.path, error)))
		return FALSE;

	g_auto(Judge) judge = { .rewrite = rewrite,
				.is_ignored = rewrite && trail->ignored &&
					      g_hash_table_contains(
						      trail->ignored,
						      rewrite->commit->sha) };

	for (guint i = 0; i < lines->len; i++) {
		Waiting line = g_array_index(lines, Waiting, i);

		if (!rewrite || g_get_monotonic_time() >= deadline ||
		    tool_out_of_time(trail->call)) {
			trail->is_cut = TRUE;
			g_array_append_val(
				walk->steps,
				((TrailStep){ .tag = line.tag,
					      .index = line.index }));
		} else if (!take_step(walk, &judge, line, error)) {
			return FALSE;
		}
	}
	return TRUE;
}

/* It leaves half of the call's time for the answer. */
GArray *
trail_follow(Trail *trail, const Slice *slice, CommitId commit, GError **error)
{
	g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(Waiting));
	g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(TrailStep));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	gint64 deadline =
		g_get_monotonic_time() / 2 + trail->call->deadline / 2;
	Walk walk = { trail, waiting, steps, seen };

	for (guint32 i = 0; i < slice->count; i++)
		if (slice->lines[i].tag.commit &&
		    (!commit || slice->lines[i].tag.commit == commit))
			g_array_append_val(
				waiting,
				((Waiting){ slice->lines[i].tag, i, 0 }));
	while (waiting->len > 0) {
		g_autoptr(GArray) lines = take_newest(waiting);

		if (!pass_change(&walk, lines, deadline, error))
			return NULL;
	}
	return g_steal_pointer(&steps);
}

gint64
trail_look_through(Trail *trail, Slice *slice, GError **error)
{
	g_autoptr(Ids) passed = ids_new();

	trail->only_sweeps = TRUE;

	g_autoptr(GArray) steps = trail_follow(trail, slice, 0, error);
	if (!steps)
		return -1;
	if (trail->is_cut) {
		g_set_error(
			error, ANNALS_ERROR, ANNALS_ERROR_LIMIT,
			"ran out of time looking through sweeps\n"
			"hint: Ask for fewer lines, or turn off skip_sweeps.");
		return -1;
	}
	for (guint i = 0; i < steps->len; i++) {
		const TrailStep *step = &g_array_index(steps, TrailStep, i);

		slice->lines[step->index].tag = step->tag;
		if (step->verdict.is_sure)
			ids_add(passed, step->tag.commit);
	}
	ids_sort(passed);
	return passed->len;
}
