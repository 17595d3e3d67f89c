/*
 * query/tools/why/earlier.c - the commits before an origin
 *
 * Each line of an origin has a trail. The line is explained by the first commit
 * on it that is no sweep, and the origin by the commit that explains the most.
 */
#include "common/history/graph.h"
#include "query/links/authorship.h"
#include "query/tools/shared/discussion.h"
#include "query/tools/why/why.h"

/* No answer has room for more. */
#define MAX_EARLIER 20

typedef struct {
	const Inquiry *inquiry;
	CommitId origin;
	const GArray *steps;

	/*
	 * The origin's lines, each with the tag of the commit that explains it.
	 */
	Slice explained;
	CommitId explanation; /* or 0, if the origin is its own */
} Past;

/* A blank line or a brace has no past of its own, so it does not count. */
static gboolean
is_telling(const Slice *slice, guint32 index)
{
	return span_trim(slice->lines[index].text).size > 2;
}

/* What a commit did to all the lines: the least mechanical of its steps. */
static Verdict
verdict_on(const Past *past, CommitId commit)
{
	Verdict all = { SWEEP_NONE, FALSE };
	guint best_rank = 0;

	for (guint i = 0; i < past->steps->len; i++) {
		const TrailStep *step =
			&g_array_index(past->steps, TrailStep, i);
		Verdict one = step->verdict;

		if (step->tag.commit != commit)
			continue;

		/* Other lines of the statement count where ours do not. */
		guint rank = step->index == TRAIL_BESIDE		   ? 1 :
			     is_telling(past->inquiry->slice, step->index) ? 3 :
									     2;

		if (rank > best_rank)
			all = one;
		else if (rank == best_rank)
			all = (Verdict){ all.sweep && one.sweep ?
						 MAX(all.sweep, one.sweep) :
						 SWEEP_NONE,
					 all.is_sure && one.is_sure };
		best_rank = MAX(best_rank, rank);
	}
	return all;
}

static void
put_verdict(json_t *object, Verdict verdict)
{
	json_put_bool(object, "mechanical", verdict.is_sure);
	if (verdict.sweep != SWEEP_NONE)
		json_put_text(object, "sweep", sweep_name(verdict.sweep));
}

/*
 * But for an adaptation, a doubtful sweep is passed only if it is the origin,
 * which is shown anyway.
 */
static void
explain_lines(Past *past)
{
	const Slice *slice = past->inquiry->slice;
	TaggedLine *lines =
		g_memdup2(slice->lines, slice->count * sizeof *lines);

	past->explained = (Slice){ .count = slice->count, .lines = lines };
	for (guint32 i = 0; i < slice->count; i++)
		lines[i].tag.commit = 0;
	for (guint i = 0; i < past->steps->len; i++) {
		const TrailStep *step =
			&g_array_index(past->steps, TrailStep, i);
		gboolean is_passed =
			step->tag.commit == past->origin ?
				step->verdict.sweep != SWEEP_NONE :
				step->verdict.is_sure ||
					step->verdict.sweep == SWEEP_ADAPTATION;

		if (step->index != TRAIL_BESIDE && !is_passed &&
		    !lines[step->index].tag.commit)
			lines[step->index].tag = step->tag;
	}

	g_autoptr(Ids) commits = authorship_commits(&past->explained);

	if (verdict_on(past, past->origin).sweep == SWEEP_NONE)
		return;
	for (guint i = commits->len; i-- > 0;)
		if (ids_data(commits)[i] != past->origin)
			past->explanation = ids_data(commits)[i];
}

static int
compare_ids_downwards(gconstpointer a, gconstpointer b)
{
	return (*(const CommitId *)a < *(const CommitId *)b) -
	       (*(const CommitId *)a > *(const CommitId *)b);
}

/* Without merges, ids give the order, whatever the dates claim. */
static Ids *
list_commits(const Past *past, const Graph *graph)
{
	Ids *ids = ids_new();

	for (guint i = 0; i < past->steps->len; i++) {
		CommitId id =
			g_array_index(past->steps, TrailStep, i).tag.commit;

		if (id != past->origin)
			ids_add(ids, id);
	}
	ids_sort(ids);
	if (graph->has_merges)
		graph_sort_newest_first(graph, ids);
	else
		g_array_sort(ids, compare_ids_downwards);
	return ids;
}

/* A commit that the page tells of already gets only these lines' reviews. */
static gboolean
put_explanation(json_t *item, const Past *past, const Commit *commit,
		GError **error)
{
	const Inquiry *inquiry = past->inquiry;

	commit_put_lines(item, inquiry, &past->explained, commit->id);
	if (ids_contain(inquiry->described, commit->id))
		return commit_put_comments(item, inquiry, &past->explained,
					   commit, error);
	ids_add(inquiry->described, commit->id);
	ids_sort(inquiry->described);
	return commit_put_story(item, inquiry, &past->explained, commit, error);
}

static gboolean
put_commits(json_t *origin, const Past *past, GError **error)
{
	const Inquiry *inquiry = past->inquiry;
	const Graph *graph = store_graph(inquiry->store, error);
	g_autoptr(Ids) ids = graph ? list_commits(past, graph) : NULL;
	g_autoptr(GPtrArray) commits =
		ids ? store_commits(inquiry->store, ids_data(ids), ids->len,
				    error) :
		      NULL;
	json_t *items = json_put_array(origin, "earlier");

	for (guint i = 0; commits && i < commits->len; i++) {
		const Commit *commit = commits->pdata[i];
		gboolean explains = commit->id == past->explanation;

		if (i >= MAX_EARLIER && i + 1 < commits->len && !explains) {
			count_omitted(origin, "earlier");
			continue;
		}

		json_t *item = answer_commit_by(commit);

		json_array_append_new(items, item);
		put_verdict(item, verdict_on(past, commit->id));
		if (!discussions_push(json_put_array(item, "threads"),
				      inquiry->call->db, END_OF_TIME,
				      commit->sha, error) ||
		    (explains && !put_explanation(item, past, commit, error)))
			return FALSE;
		if (explains)
			json_put_text(origin, "explained_by", commit->sha);
	}
	return commits != NULL;
}

gboolean
origin_put_earlier(json_t *origin, const Inquiry *inquiry, CommitId commit,
		   GError **error)
{
	g_autoptr(GArray) steps =
		trail_follow(inquiry->trail, inquiry->slice, commit, error);
	Past past = { .inquiry = inquiry, .origin = commit, .steps = steps };

	if (!steps)
		return FALSE;
	put_verdict(origin, verdict_on(&past, commit));
	explain_lines(&past);

	gboolean ok = put_commits(origin, &past, error);

	g_free(past.explained.lines);
	return ok;
}

json_t *
origin_explanation(const json_t *origin)
{
	json_t *item;
	gsize i;

	json_array_foreach(json_object_get(origin, "earlier"), i, item)
		if (json_equal(json_object_get(item, "sha"),
			       json_object_get(origin, "explained_by")))
			return item;
	return NULL;
}
