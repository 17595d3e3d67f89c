#include "indexer/extracts/findings.h"

#include "common/error.h"
#include "indexer/extracts/own_tools.h"

/* A feature that has a known one's slug and much its name is that one. */
static void
choose_action(json_t *item, const json_t *draft)
{
	const json_t *candidate;
	gsize i;

	json_array_foreach(json_object_get(draft, "candidates"), i, candidate)
		if (!json_get_int(item, "existing_id") &&
		    !json_get_text(item, "distinct_because") &&
		    json_get_bool(candidate, "near_duplicate") &&
		    json_equal(json_object_get(candidate, "slug"),
			       json_object_get(item, "slug")))
			json_put_int(item, "existing_id",
				     json_get_int(candidate, "id"));
	json_put_int(item, "draft_id", json_get_int(draft, "draft_id"));
	json_put_text(item, "action",
		      json_get_int(item, "existing_id") ? "reuse" : "new");
}

static gboolean
draft_all(json_t *submission, const char *kind, const char *list,
	  const char *name_key, const char *about_key, GError **error)
{
	json_t *item;
	gsize i;

	json_array_foreach(json_object_get(submission, list), i, item) {
		const char *name = json_get_text(item, name_key);
		const char *about = json_get_text(item, about_key);

		if (!json_is_object(item))
			continue;

		g_autoptr(json_t) matched = call_own_tool(
			&match_extracts_tool,
			json_pack("{s:O,s:[{s:O,s:s,s:s,s:s}]}", "lease_token",
				  json_object_get(submission, "lease_token"),
				  "drafts", "thread_id",
				  json_object_get(submission, "thread_id"),
				  "kind", kind, "name", name ? name : "?",
				  "description", about ? about : "?"),
			NULL, error);

		if (!matched)
			return FALSE;
		choose_action(
			item,
			json_array_get(json_object_get(matched, "drafts"), 0));
	}
	return TRUE;
}

static void
name_decisions(json_t *submission)
{
	json_t *position, *decision;
	gsize i, k;

	json_array_foreach(json_object_get(submission, "positions"), i,
			   position) {
		const json_t *title =
			json_object_get(position, "decision_title");

		json_array_foreach(json_object_get(submission, "decisions"), k,
				   decision)
			if (json_equal(title,
				       json_object_get(decision, "title")))
				json_put_int(
					position, "decision_draft_id",
					json_get_int(decision, "draft_id"));
		json_object_del(position, "decision_title");
	}
}

json_t *
findings_submit(const char *token, gint64 thread_id, const json_t *findings,
		GError **error)
{
	static const char *const keys[] = { "features", "decisions",
					    "positions", "skip_reason" };
	g_autoptr(json_t) submission =
		json_pack("{s:s,s:I}", "lease_token", token, "thread_id",
			  (json_int_t)thread_id);
	g_autoptr(GError) failure = NULL;
	json_t *refusal = NULL;

	for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
		if (json_object_get(findings, keys[i]))
			json_put(submission, keys[i],
				 json_deep_copy(
					 json_object_get(findings, keys[i])));
	if (!draft_all(submission, "feature", "features", "name", "description",
		       error) ||
	    !draft_all(submission, "decision", "decisions", "title", "outcome",
		       error))
		return NULL;
	name_decisions(submission);

	json_t *result =
		call_own_tool(&submit_extracts_tool, json_incref(submission),
			      &refusal, &failure);

	if (result || refusal)
		return result ? result : refusal;
	if (failure->code == ANNALS_ERROR_INVALID ||
	    failure->code == ANNALS_ERROR_USAGE)
		return json_pack("{s:[o]}", "errors",
				 json_text(failure->message));
	g_propagate_error(error, g_steal_pointer(&failure));
	return NULL;
}
