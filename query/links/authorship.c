#include "query/links/authorship.h"

#include "query/code/attribution.h"
#include "query/code/moves.h"

#define MAX_MOVES 8

static void
note_passed(const Slice *slice, CommitId *before, GPtrArray *passed)
{
	for (guint32 i = 0; i < slice->count; i++) {
		if (passed && before[i] &&
		    before[i] != slice->lines[i].tag.commit)
			ids_add(passed->pdata[i], before[i]);
		before[i] = slice->lines[i].tag.commit;
	}
}

gboolean
authorship_trace(ToolCall *call, Store *store, const Tree *tree, Slice *slice,
		 GPtrArray *passed, GError **error)
{
	g_autoptr(GHashTable) ignored = attribution_ignored(store, tree, error);
	g_autofree CommitId *before = g_new0(CommitId, slice->count + 1);
	g_autofree CommitId *searched = g_new0(CommitId, slice->count + 1);
	gint64 moved = ignored ? 1 : -1;

	for (guint round = 0; moved > 0 && round < MAX_MOVES; round++) {
		g_autoptr(Ids) commits = ids_new();

		note_passed(slice, before, passed);
		if (attribution_look_through(call, store, slice,
					     (Transparent){ ignored, TRUE },
					     error) < 0)
			return FALSE;
		note_passed(slice, before, passed);
		for (guint32 i = 0; i < slice->count; i++)
			if (searched[i] != before[i])
				ids_add(commits, searched[i] = before[i]);
		ids_sort(commits);
		moved = moves_look_through(call, store, slice, commits, error);
	}
	note_passed(slice, before, passed);
	return moved >= 0;
}

static guint
weight_of(const Slice *slice, CommitId commit)
{
	guint weight = 0;

	for (guint32 i = 0; i < slice->count; i++)
		if (slice->lines[i].tag.commit == commit)
			weight += span_trim(slice->lines[i].text).size > 2 ? 4 :
									     1;
	return weight;
}

static int
compare_weights(gconstpointer one, gconstpointer other, gpointer slice)
{
	CommitId a = *(const CommitId *)one, b = *(const CommitId *)other;
	guint of_a = weight_of(slice, a), of_b = weight_of(slice, b);

	if (of_a != of_b)
		return of_a > of_b ? -1 : 1;
	return (a < b) - (a > b);
}

Ids *
authorship_commits(const Slice *slice)
{
	Ids *commits = slice_commits(slice);

	g_array_sort_with_data(commits, compare_weights, (gpointer)slice);
	return commits;
}
