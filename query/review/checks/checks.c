#include "query/review/checks/checks.h"

#include "query/answer/times.h"

#define SHORT_SHA_DIGITS 7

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

gboolean
series_says(const Checker *checker, const char *text)
{
	for (guint i = 0; *text && i < checker->logs->len; i++)
		if (strstr(checker->logs->pdata[i], text))
			return TRUE;
	return FALSE;
}

gboolean
series_names(const Checker *checker, const Commit *commit)
{
	g_autofree char *digits = g_strndup(commit->sha, SHORT_SHA_DIGITS);

	return series_says(checker, digits) ||
	       series_says(checker, commit->subject);
}

/* It stands before the diff: in the mail, or in the file that was attached. */
static char *
read_log(Db *db, const Patch *patch, GError **error)
{
	static const char sql[] =
		"SELECT m.subject || E'\\n\\n' || m.body_clean"
		"  FROM patches p JOIN messages m ON m.id = p.message_id"
		" WHERE p.id = $1 AND starts_with(p.filename, 'inline-')";
	g_autoptr(PGresult) rows = NULL;
	const ParsedPatch *parsed = patch->parsed;

	if (patch->id &&
	    !(rows = db_query(db, sql, DB_PARAMS(db_int(patch->id)), error)))
		return NULL;
	if (PQntuples(rows) > 0)
		return g_strdup(db_get_text(rows, 0, 0));
	return g_strndup(patch->text->str,
			 parsed->file_count ?
				 parsed->files[0].text.data - patch->text->str :
				 0);
}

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
		.logs = g_ptr_array_new_with_free_func(g_free),
		.ancestors = graph_ancestors(graph, review->base.commit),
		.until = end_of_mail(review, graph, refs),
	};
	edits_init(&checker->edits, (Patch **)patches->pdata, patches->len);
	for (guint i = 0; i < patches->len; i++) {
		char *log =
			read_log(review->call->db, patches->pdata[i], error);

		if (!log)
			return FALSE;
		g_ptr_array_add(checker->logs, log);
	}
	return TRUE;
}

static void
checker_clear(Checker *checker)
{
	edits_clear(&checker->edits);
	g_clear_pointer(&checker->findings, g_ptr_array_unref);
	g_clear_pointer(&checker->logs, g_ptr_array_unref);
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
