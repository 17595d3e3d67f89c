#include "indexer/reviewer/findings.h"

#include "common/error.h"

#define MAX_FINDINGS_PER_PASS 10
#define MAX_TEXT_BYTES 1500

/* Whether the list has the same finding, and does not call it fixed. */
static gboolean
is_among(const json_t *findings, const json_t *finding)
{
	const json_t *other;
	gsize i;

	json_array_foreach(findings, i, other)
		if (json_has_text(other, "fingerprint",
				  json_get_text(finding, "fingerprint")) &&
		    !json_has_text(other, "status", "fixed"))
			return TRUE;
	return FALSE;
}

static json_t *
add_copy(Task *task, const json_t *finding, const char *status)
{
	json_t *copy = json_deep_copy(finding);

	if (status)
		json_put_text(copy, "status", status);
	json_array_append_new(task->findings, copy);
	return copy;
}

/* Its text names the symbol or commit. Lines and counts change with versions.
 */
static void
fingerprint_check(json_t *finding)
{
	g_auto(GStrv) words = g_regex_split_simple(
		"\\b\\d{1,6}\\b", json_get_text(finding, "text"), 0, 0);
	g_autofree char *text = g_strjoinv("", words);
	g_autofree char *all =
		g_strjoin("\n", json_get_text(finding, "kind"), text,
			  json_get_text(finding, "path"), NULL);
	g_autofree char *sum =
		g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);

	json_put_text(finding, "fingerprint", sum);
}

static gboolean
fails_to_apply(const json_t *findings)
{
	const json_t *finding;
	gsize i;

	json_array_foreach(findings, i, finding)
		if (json_has_text(finding, "kind", "does_not_apply"))
			return TRUE;
	return FALSE;
}

/* Callers may not have been looked for, if the series does not apply. */
static gboolean
may_be_unchecked(const json_t *finding, const json_t *result)
{
	return (json_has_text(finding, "kind", "signature_changed") ||
		json_has_text(finding, "kind", "name_removed")) &&
	       fails_to_apply(json_object_get(result, "findings"));
}

gboolean
findings_check(Task *task, GError **error)
{
	g_autoptr(json_t) result = target_check(&task->target, error);
	g_auto(GStrv) unfinished = json_get_texts(result, "unfinished_checks");
	const json_t *finding;
	gsize i;

	if (!result)
		return FALSE;
	task->base = g_strdup(json_get_text(result, "sha"));
	for (char **name = unfinished; *name; name++)
		task_add_problem(task, *name, "the check met a limit");
	if (json_object_get(result, "next_list_page"))
		task_add_problem(task, "checks",
				 "only the first page of findings is kept");
	json_array_foreach(json_object_get(result, "findings"), i, finding) {
		json_t *copy = add_copy(task, finding, "open");

		json_put_bool(copy, "by_model", FALSE);
		fingerprint_check(copy);
	}
	json_array_foreach(task->earlier, i, finding)
		if (!json_get_bool(finding, "by_model") &&
		    !is_among(task->findings, finding))
			add_copy(task, finding,
				 *unfinished || may_be_unchecked(finding,
								 result) ?
					 NULL :
					 "fixed");
	return TRUE;
}

/* What a model is shown of a finding. */
static json_t *
show(const json_t *finding, gsize id)
{
	static const char *const keys[] = { "path", "line", "text",
					    "evidence" };
	json_t *shown = json_object();

	if (id)
		json_put_int(shown, "id", (gint64)id);
	for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
		json_object_set(shown, keys[i],
				json_object_get(finding, keys[i]));
	return shown;
}

static gboolean
is_to_verify(const json_t *finding)
{
	return json_get_bool(finding, "by_model") &&
	       json_has_text(finding, "status", "open") &&
	       !json_get_bool(finding, "is_dismissed");
}

json_t *
findings_to_verify(const Task *task)
{
	json_t *shown = json_array();
	const json_t *finding;
	gsize i;

	json_array_foreach(task->earlier, i, finding)
		if (is_to_verify(finding))
			json_array_append_new(shown, show(finding, i + 1));
	return shown;
}

static const json_t *
verdict_on(const json_t *answer, gsize id)
{
	const json_t *verdict;
	gsize i;

	json_array_foreach(json_object_get(answer, "verdicts"), i, verdict)
		if (json_get_int(verdict, "id") == (gint64)id)
			return verdict;
	return NULL;
}

/* It keeps its fingerprint, so that one dismissal covers all its versions. */
static gboolean
move(json_t *finding, const Target *target, const json_t *verdict,
     GError **error)
{
	g_autoptr(json_t) place = json_object();
	g_autoptr(GError) failure = NULL;

	if (evidence_locate(place, target, verdict, &failure)) {
		json_object_del(place, "fingerprint");
		json_object_update(finding, place);
	}
	return evidence_check_failure(target, failure, error);
}

gboolean
findings_carry_over(Task *task, const json_t *answer, GError **error)
{
	const json_t *finding;
	guint unchecked = 0;
	gsize i;

	json_array_foreach(task->earlier, i, finding) {
		const json_t *verdict = is_to_verify(finding) ?
						verdict_on(answer, i + 1) :
						NULL;

		if (!json_get_bool(finding, "by_model"))
			continue;

		json_t *copy = add_copy(task, finding,
					json_get_text(verdict, "verdict"));

		unchecked += is_to_verify(finding) && !verdict;
		if (json_has_text(verdict, "verdict", "open") &&
		    !move(copy, &task->target, verdict, error))
			return FALSE;
	}
	if (unchecked > 0)
		task_add_problem(
			task, "verify",
			"some earlier findings were not checked again");
	return TRUE;
}

/* Only the checks are certain, so a model's error is a warning. */
static json_t *
read_claim(const Target *target, const char *pass, const json_t *claim,
	   GError **error)
{
	g_autoptr(json_t) finding = json_pack(
		"{s:s,s:s,s:o,s:b}", "kind", pass, "severity",
		json_has_text(claim, "severity", "note") ? "note" : "warning",
		"text", evidence_text(claim, "text", MAX_TEXT_BYTES),
		"by_model", TRUE);

	if (json_has_text(finding, "text", ""))
		return fail_null(error, ANNALS_ERROR_INVALID, "it has no text");
	if (!evidence_locate(finding, target, claim, error))
		return NULL;

	json_t *evidence = evidence_check(target, claim, error);

	if (!evidence)
		return NULL;
	json_put(finding, "evidence", evidence);
	return g_steal_pointer(&finding);
}

gboolean
findings_propose(Task *task, json_t *candidates, const char *pass,
		 const json_t *answer, GError **error)
{
	const json_t *claim;
	gsize i;

	json_array_foreach(json_object_get(answer, "findings"), i, claim) {
		g_autoptr(GError) failure = NULL;
		g_autoptr(json_t) finding =
			i < MAX_FINDINGS_PER_PASS ?
				read_claim(&task->target, pass, claim,
					   &failure) :
				NULL;

		if (!evidence_check_failure(&task->target, failure, error))
			return FALSE;
		if (!finding)
			task->dropped++;
		else if (!is_among(task->findings, finding) &&
			 !is_among(candidates, finding))
			json_array_append(candidates, finding);
	}
	return TRUE;
}

json_t *
findings_to_refute(const Task *task, const json_t *candidates)
{
	json_t *shown = json_pack("{s:[],s:[]}", "candidates", "known");
	const json_t *finding;
	gsize i;

	json_array_foreach(candidates, i, finding)
		json_append_to(shown, "candidates", show(finding, i + 1));
	json_array_foreach(task->findings, i, finding)
		if (!json_has_text(finding, "status", "fixed"))
			json_append_to(shown, "known", show(finding, 0));
	return shown;
}

/* A finding that was called fixed, and is then found again, is not fixed. */
static void
remove_same(json_t *findings, const json_t *finding)
{
	for (gsize i = json_array_size(findings); i-- > 0;)
		if (json_has_text(json_array_get(findings, i), "fingerprint",
				  json_get_text(finding, "fingerprint")))
			json_array_remove(findings, i);
}

void
findings_accept(Task *task, const json_t *candidates, const json_t *answer)
{
	const json_t *finding;
	guint unjudged = 0;
	gsize i;

	json_array_foreach(candidates, i, finding) {
		const json_t *verdict = verdict_on(answer, i + 1);
		gboolean stands = json_has_text(verdict, "verdict", "stands");

		unjudged += !verdict;
		task->dropped += json_has_text(verdict, "verdict", "refuted");
		if (stands ||
		    json_has_text(verdict, "verdict", "preexisting")) {
			remove_same(task->findings, finding);
			add_copy(task, finding,
				 stands ? "open" : "preexisting");
		}
	}
	if (unjudged > 0) {
		g_autofree char *problem = g_strdup_printf(
			"%u of the findings could not be tested, and are left out",
			unjudged);

		task_add_problem(task, "refute", problem);
	}
}
