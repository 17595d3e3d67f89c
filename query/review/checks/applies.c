/*
 * query/review/checks/applies.c - hunks that do not apply
 *
 * One failure often brings on the next, so a file has one finding.
 */
#include "query/review/checks/checks.h"

/* The search for the commit that broke a hunk gets this part of the time. */
#define SEARCH_SHARE 8

static void
describe_failure(GString *out, const HunkTrial *trial)
{
	const PatchFile *file = trial->step->file;
	const PatchHunk *hunk = trial->step->hunk;
	HunkStatus status = trial->outcome.status;

	if (hunk)
		g_string_append_printf(out, "Hunk %td of %s",
				       hunk - file->hunks + 1, file->path);
	else
		g_string_append_printf(out, "The change to %s", file->path);
	g_string_append(out, " does not apply");
	if (status == HUNK_ALREADY_APPLIED)
		g_string_append(out, ": it is there already");
	else if (status == HUNK_NO_FILE)
		g_string_append_printf(out, ": there is no file %s",
				       file->old_path);
	else if (status == HUNK_NAME_TAKEN)
		g_string_append(out, ": a file has that name already");
}

static gboolean
report(const Review *review, Findings *findings, HunkTrial *trial, guint others,
       GError **error)
{
	const Step *step = trial->step;
	const Patch *patch = review->patches->pdata[trial->part];
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(Commit) breaker = NULL;

	if (!review_find_history(review, trial, SEARCH_SHARE, error) ||
	    (trial->broken_by &&
	     !(breaker = store_commit(review->store, trial->broken_by, error))))
		return FALSE;
	describe_failure(text, trial);
	if (breaker)
		g_string_append_printf(text, ", since commit " COMMIT_FORMAT,
				       COMMIT_ARGS(breaker));
	g_string_append_c(text, '.');
	if (others > 0)
		g_string_append_printf(text, " Nor %s %u more in this file.",
				       others == 1 ? "does" : "do", others);

	FileLine place = { step->file->path,
			   step->hunk ? MAX(step->hunk->old_start, 1) : 1 };
	Finding *finding = findings_add(findings, "does_not_apply",
					SEVERITY_ERROR, place, "%s", text->str);

	finding_cite_commit(finding,
			    breaker ? breaker->id : review->base.commit);
	finding_cite_message(finding, patch->message_id);
	return TRUE;
}

gboolean
check_applies(const Checker *checker, GError **error)
{
	const Review *review = checker->review;
	g_autoptr(GHashTable) counts =
		g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) firsts = g_ptr_array_new();

	for (guint i = 0; i < review->trials->len; i++) {
		HunkTrial *trial = review_trial(review, i);
		gpointer path = (gpointer)trial->step->file->path;
		guint count =
			GPOINTER_TO_UINT(g_hash_table_lookup(counts, path));

		if (review_trial_fails(review, trial) &&
		    g_hash_table_insert(counts, path,
					GUINT_TO_POINTER(count + 1)))
			g_ptr_array_add(firsts, trial);
	}
	for (guint i = 0; i < firsts->len; i++) {
		HunkTrial *trial = firsts->pdata[i];
		guint count = GPOINTER_TO_UINT(
			g_hash_table_lookup(counts, trial->step->file->path));

		if (!report(review, checker->findings, trial, count - 1, error))
			return FALSE;
	}
	return TRUE;
}
