/*
 * query/tools/review_patch/findings.c - what review_patch's checks found
 */
#include "query/review/checks/checks.h"
#include "query/tools/review_patch/review_patch.h"

static gboolean
put_evidence(json_t *object, const Evidence *evidence, Store *store,
	     GError **error)
{
	if (evidence->commit) {
		g_autoptr(Commit) commit =
			store_commit(store, evidence->commit, error);
		if (!commit)
			return FALSE;

		json_put_text(object, "sha", commit->sha);
		json_put_text(object, "subject", commit->subject);
	} else if (evidence->message_id) {
		json_put_text(object, "message_id", evidence->message_id);
	} else {
		json_put_text(object, "path", evidence->path);
		json_put_int(object, "line", evidence->line);
	}
	return TRUE;
}

static gboolean
put_finding(json_t *object, const Finding *finding, Store *store,
	    GError **error)
{
	json_put_text(object, "kind", finding->kind);
	json_put_text(object, "severity", severity_names[finding->severity]);
	json_put_text(object, "path", finding->path);
	json_put(object, "line",
		 finding->line ? json_integer(finding->line) : json_null());
	json_put_text(object, "text", finding->text);

	json_t *list = json_put_array(object, "evidence");

	for (guint i = 0; i < finding->evidence->len; i++)
		if (!put_evidence(
			    json_push_object(list),
			    &g_array_index(finding->evidence, Evidence, i),
			    store, error))
			return FALSE;
	return TRUE;
}

gboolean
review_put_findings(json_t *result, Review *review, GError **error)
{
	g_autoptr(GPtrArray) unfinished = g_ptr_array_new();
	g_autoptr(GPtrArray) findings = review_check(review, unfinished, error);
	json_t *list = json_put_array(result, "findings");

	for (guint i = 0; findings && i < findings->len; i++)
		if (!put_finding(json_push_object(list), findings->pdata[i],
				 review->store, error))
			return FALSE;
	for (guint i = 0; i < unfinished->len; i++)
		json_append_to(result, "unfinished_checks",
			       json_text(unfinished->pdata[i]));
	if (unfinished->len > 0)
		tool_note(
			review->call,
			"Some checks met a limit, so findings may be missing. Give a larger budget_ms, or review fewer files.");
	return findings != NULL;
}
