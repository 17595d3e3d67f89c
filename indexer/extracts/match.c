/*
 * indexer/extracts/match.c - the match_extracts tool
 */
#include <math.h>

#include "common/error.h"
#include "common/json/rows.h"
#include "common/model/embeddings.h"
#include "indexer/extracts/lease.h"
#include "indexer/extracts/lookalikes.h"

#define MAX_CANDIDATES 5

static void
match_extracts_fetch(ToolCall *call)
{
	json_t *texts = json_array(), *draft;
	gsize i;

	json_array_foreach(tool_arg_json(call, "drafts"), i, draft) {
		g_autofree char *text =
			extract_text(json_get_text(draft, "name"),
				     json_get_text(draft, "description"));

		json_array_append_new(texts, json_text(text));
	}
	embeddings_fetch(call, texts);
}

static gboolean
push_candidate(json_t *candidates, Db *db, const char *kind,
	       const Lookalike *lookalike, GError **error)
{
	static const char sql[] =
		"SELECT t.id, t.title AS name, t.body AS summary, f.status, f.release,"
		"       f.release_at AS release_evidence_at, f.slug AS \"slug?\""
		"  FROM extract_texts t LEFT JOIN features f ON t.kind = 'feature' AND f.id = t.id"
		" WHERE t.kind = $1 AND t.id = $2";
	json_t *candidate = json_push_object(candidates);

	json_put(candidate, "semantic",
		 isnan(lookalike->semantic) ? json_null() :
					      json_real(lookalike->semantic));
	json_put_real(candidate, "name_similarity",
		      round(lookalike->name * 1000) / 1000);
	json_put_bool(candidate, "near_duplicate",
		      lookalike_is_near(lookalike));
	return result_put_query(candidate, db, sql,
				DB_PARAMS(db_text(kind), db_int(lookalike->id)),
				error);
}

static gboolean
match_draft(json_t *answer, ToolCall *call, const json_t *draft,
	    const char *vector, GError **error)
{
	static const char sql[] =
		"INSERT INTO drafts (token, thread_id, kind)"
		" VALUES ($1, $2, $3) RETURNING id AS draft_id, kind";
	const char *kind = json_get_text(draft, "kind"),
		   *name = json_get_text(draft, "name");
	Lease lease;

	if (!lease_use(&lease, call, json_get_int(draft, "thread_id"), error) ||
	    !result_put_query(answer, call->db, sql,
			      DB_PARAMS(db_text(lease.token),
					db_int(lease.leased_id), db_text(kind)),
			      error))
		return FALSE;

	g_autoptr(PGresult) names = lookalikes_load(call->db, kind, error);
	g_autoptr(GArray) found = names ? lookalikes_find(call->db, names, kind,
							  name, vector, error) :
					  NULL;
	if (!found)
		return FALSE;

	json_put_text(answer, "name", name);
	json_put_bool(answer, "near_duplicate",
		      found->len > 0 && lookalike_is_near(&g_array_index(
						found, Lookalike, 0)));

	json_t *candidates = json_put_array(answer, "candidates");

	for (guint i = 0; i < MIN(found->len, MAX_CANDIDATES); i++)
		if (!push_candidate(candidates, call->db, kind,
				    &g_array_index(found, Lookalike, i), error))
			return FALSE;
	return TRUE;
}

static json_t *
match_extracts_run(ToolCall *call, GError **error)
{
	g_autoptr(json_t) result = json_object();
	json_t *answers = json_put_array(result, "drafts"), *draft;
	Vectors vectors;
	gsize i;

	if (!embeddings_take(call, &vectors, error))
		return NULL;
	if (vectors.state == VECTORS_FAILED)
		return fail_null(error, ANNALS_ERROR_SYSTEM,
				 "%s\nhint: Try the call again.", vectors.why);
	if (vectors.state != VECTORS_READY)
		tool_note(call, "Only names were compared: %s.", vectors.why);
	json_array_foreach(tool_arg_json(call, "drafts"), i, draft)
		if (!match_draft(json_push_object(answers), call, draft,
				 vectors_at(&vectors, i), error))
			return NULL;
	json_put_text(
		result, "rule",
		"Submit each with its draft_id. If a candidate is the same thing, give action \"reuse\" and its existing_id. Otherwise give action \"new\", and if near_duplicate is true, also distinct_because.");
	return g_steal_pointer(&result);
}

const Tool match_extracts_tool = {
	.name = "match_extracts",
	.summary =
		"Find the stored features and decisions that look like your drafts.",
	.description =
		"Every feature and decision that you submit needs a draft_id from here. A near duplicate is one at least 0.85 alike in meaning, or 0.6 in name.",
	.params =
		(const ToolParam[]){
			LEASE_TOKEN_PARAM,
			{ .name = "drafts",
			  .type = PARAM_JSON,
			  .required = TRUE,
			  .min = 1,
			  .max = 40,
			  .shape =
				  "[{thread_id:int kind:(feature|decision) name:str description:str}]",
			  .help = "For a decision, its title and its outcome." },
			{ 0 } },
	.access = TOOL_READ_WRITE,
	.effect = TOOL_ADDS,
	.result =
		"drafts:[{draft_id:int kind:str name:str near_duplicate:bool"
		" candidates:[{id:int slug?:str name:str summary:str status:str? release:str?"
		" release_evidence_at:str? semantic:num? name_similarity:num"
		" near_duplicate:bool}]}] rule:str",
	.fetch = match_extracts_fetch,
	.run = match_extracts_run,
};
