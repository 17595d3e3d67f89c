#include "query/review/checks/checks.h"

#include "query/answer/times.h"

/* Those that find errors come first, in case the time runs out. */
static const struct {
	const char *name;
	CheckFunc *run;
} checks[] = {
	{ "callers", check_callers },	    { "applies", check_applies },
	{ "fixes", check_fixes },	    { "undoing", check_undoing },
	{ "comments", check_comments },	    { "others", check_others },
	{ "companions", check_companions },
};

/*
 * A diff on an old commit may be the commit that came next, and then later mail
 * would tell how it fared. A posted series has a date of its own.
 */
static gint64
end_of_mail(const Review *review, const Graph *graph, const Refs *refs)
{
	CommitId base = review->base.commit;

	for (guint i = 0; i < refs->count; i++)
		if (!refs->refs[i].is_tag && refs->refs[i].commit == base)
			return review->until;
	if (review->stored->len > 0 || review->until != END_OF_TIME)
		return review->until;
	return graph_node(graph, base)->time + 1;
}

static gboolean
series_applies(const Review *review)
{
	for (guint i = 0; i < review->trials->len; i++)
		if (review_trial_fails(review, review_trial(review, i)))
			return FALSE;
	return TRUE;
}

static gboolean
checker_open(Checker *checker, Review *review, GError **error)
{
	const GPtrArray *patches = review->patches;
	const Graph *graph = store_graph(review->store, error);
	const Refs *refs = graph ? store_refs(review->store, error) : NULL;
	if (!refs)
		return FALSE;

	*checker = (Checker){
		.review = review,
		.call = review->call,
		.store = review->store,
		.findings = findings_new(),
		.applies = series_applies(review),
		.ancestors = graph_ancestors(graph, review->base.commit),
		.until = end_of_mail(review, graph, refs),
	};
	edits_init(&checker->edits, (Patch **)patches->pdata, patches->len);
	return prose_load(&checker->prose, review->call->db, patches, error);
}

static void
checker_clear(Checker *checker)
{
	edits_clear(&checker->edits);
	g_clear_pointer(&checker->findings, g_ptr_array_unref);
	prose_clear(&checker->prose);
	g_clear_pointer(&checker->ancestors, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Checker, checker_clear)

static int
compare_findings(gconstpointer one, gconstpointer other)
{
	const Finding *a = *(Finding *const *)one,
		      *b = *(Finding *const *)other;

	return (int)a->severity - (int)b->severity;
}

Findings *
review_check(Review *review, GPtrArray *unfinished, GError **error)
{
	g_auto(Checker) checker = { 0 };

	if (!checker_open(&checker, review, error))
		return NULL;
	for (gsize i = 0; i < G_N_ELEMENTS(checks); i++) {
		g_autoptr(GError) failure = NULL;

		if (checks[i].run(&checker, &failure))
			continue;
		if (!review_can_go_on(review->call, failure)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return NULL;
		}
		g_ptr_array_add(unfinished, (gpointer)checks[i].name);
	}
	g_ptr_array_sort(checker.findings, compare_findings);
	return g_steal_pointer(&checker.findings);
}
