/*
 * indexer/extracts/duplicates.c - the tools find_duplicates and mark_distinct
 */
#include <math.h>

#include "common/json/rows.h"
#include "common/model/embeddings.h"
#include "indexer/extracts/judgement.h"
#include "indexer/extracts/lease.h"
#include "indexer/extracts/lookalikes.h"

#define KEPT_SEMANTIC 0.8

/* What is not compared by then is left to the next call. */
#define COMPARING_TIME (8 * G_TIME_SPAN_SECOND)

static gboolean
compare_one(Db *db, const PGresult *names, const char *kind, gint64 id,
	    const char *name, gboolean has_vectors, GError **error)
{
	static const char pair_sql[] =
		"INSERT INTO similar_pairs VALUES ($1, $2, $3, $4 / 1e4, $5 / 1e3)"
		" ON CONFLICT (kind, low, high) DO UPDATE"
		" SET semantic = coalesce(excluded.semantic, similar_pairs.semantic)";
	const DbParam *key = DB_PARAMS(db_text(kind), db_int(id));
	g_autoptr(PGresult) own =
		has_vectors ?
			db_query(
				db,
				"SELECT embedding::text FROM extract_embeddings WHERE kind = $1 AND id = $2",
				key, error) :
			NULL;
	if (has_vectors && !own)
		return FALSE;

	g_autoptr(GArray) found = lookalikes_find(
		db, names, kind, name,
		PQntuples(own) ? db_get_text(own, 0, 0) : NULL, error);

	for (guint i = 0; found && i < found->len; i++) {
		Lookalike other = g_array_index(found, Lookalike, i);
		gboolean is_known = !isnan(other.semantic);

		if (other.id != id &&
		    (other.name >= NEAR_NAME ||
		     other.semantic >= KEPT_SEMANTIC) &&
		    !db_exec(
			    db, pair_sql,
			    DB_PARAMS(
				    db_text(kind), db_int(MIN(id, other.id)),
				    db_int(MAX(id, other.id)),
				    db_optional(
					    is_known,
					    db_int(is_known ?
							   lround(other.semantic *
								  1e4) :
							   0)),
				    db_int(lround(other.name * 1e3))),
			    error))
			return FALSE;
	}
	return found &&
	       db_exec(db, "INSERT INTO compared_extracts VALUES ($1, $2)", key,
		       error);
}

/* Returns how many are left to compare, or -1. */
static gint64
compare_new(ToolCall *call, const char *kind, GError **error)
{
	static const char sql[] =
		"SELECT id, title FROM extract_texts t WHERE kind = $1 AND merged_into IS NULL"
		"   AND NOT EXISTS (SELECT FROM compared_extracts WHERE kind = $1 AND id = t.id)"
		" ORDER BY id";
	Db *db = call->db;

	if (!db_script(
		    db,
		    "SELECT pg_advisory_xact_lock(hashtext('annals duplicates'))",
		    error))
		return -1;

	g_autoptr(PGresult) model = embeddings_open(db, error);
	g_autoptr(PGresult) names =
		model ? lookalikes_load(db, kind, error) : NULL;
	g_autoptr(PGresult) waiting =
		names ? db_query(db, sql, DB_PARAMS(db_text(kind)), error) :
			NULL;
	int row = 0;

	if (!waiting)
		return -1;
	for (; row < PQntuples(waiting) &&
	       g_get_monotonic_time() < call->started + COMPARING_TIME;
	     row++)
		if (!compare_one(db, names, kind, db_get_int(waiting, row, 0),
				 db_get_text(waiting, row, 1),
				 PQntuples(model) > 0, error))
			return -1;
	return PQntuples(waiting) - row;
}

static json_t *
find_duplicates_run(ToolCall *call, GError **error)
{
	static const char sql[] =
		"WITH side AS NOT MATERIALIZED (SELECT id,"
		"       json_build_object('id', id, 'name', title, 'summary', body) AS about"
		"   FROM extract_texts WHERE kind = $1 AND merged_into IS NULL)"
		" SELECT a.about AS a, b.about AS b, to_json(semantic) AS semantic,"
		"        to_json(name_similarity) AS name_similarity"
		"   FROM similar_pairs p JOIN side a ON a.id = low JOIN side b ON b.id = high"
		"  WHERE kind = $1 AND (semantic >= $2 / 1e4 OR name_similarity >= $3 / 1e4)"
		"    AND (kind, low, high) NOT IN (SELECT kind, low, high FROM distinct_pairs)"
		"  ORDER BY greatest(semantic, name_similarity) DESC, low, high LIMIT $4";
	const char *kind = tool_arg_text(call, "kind");
	double least = tool_arg_real(call, "min_similarity");
	gint64 pending = compare_new(call, kind, error);
	g_autoptr(json_t) result = json_pack(
		"{s:s,s:f,s:I,s:s}", "kind", kind, "min_similarity", least,
		"pending", (json_int_t)pending, "next",
		"Fold each true duplicate with merge_extracts, and dismiss the others with mark_distinct.");

	if (pending < 0 ||
	    !result_push_rows(json_put_array(result, "pairs"), call->db, sql,
			      DB_PARAMS(db_text(kind),
					db_int(lround(least * 1e4)),
					db_int(lround(NEAR_NAME * 1e4)),
					db_int(tool_arg_int(call, "limit"))),
			      error) ||
	    !result_put_query(
		    result, call->db,
		    "SELECT count(*) AS judged_distinct FROM distinct_pairs WHERE kind = $1",
		    DB_PARAMS(db_text(kind)), error))
		return NULL;
	return g_steal_pointer(&result);
}

#define SIDE "{id:int name:str summary:str}"

const Tool find_duplicates_tool = {
	.name = "find_duplicates",
	.summary = "List pairs of features or decisions that may be the same.",
	.description =
		"Lists those alike in meaning, or 0.6 alike in name, unless they were judged to differ. It first compares what is new; if pending is not 0, call it again.",
	.params =
		(const ToolParam[]){
			KIND_PARAM,
			{ .name = "min_similarity",
			  .type = PARAM_REAL,
			  .real = { KEPT_SEMANTIC, 1, NEAR_SEMANTIC },
			  .help = "The least likeness in meaning." },
			{ .name = "limit",
			  .type = PARAM_INT,
			  .min = 1,
			  .max = 100,
			  .fallback = 20,
			  .help = "Most pairs to return." },
			{ 0 } },
	.access = TOOL_READ_WRITE,
	.result =
		"kind:str min_similarity:num pairs:[{a:" SIDE " b:" SIDE
		" semantic:num? name_similarity:num}] judged_distinct:int pending:int next:str",
	.run = find_duplicates_run,
};

static json_t *
mark_distinct_run(ToolCall *call, GError **error)
{
	static const char sql[] =
		"SELECT (SELECT json_build_object('reason', reason, 'judged_by', judged_by,"
		"                                 'at', rfc3339(judged_at)) FROM distinct_pairs"
		"         WHERE kind = $1 AND low = $2 AND high = $3) AS \"already_judged?\"";
	const char *kind = tool_arg_text(call, "kind"),
		   *judge = tool_arg_text(call, "session");
	gint64 a = tool_arg_int(call, "a_id"), b = tool_arg_int(call, "b_id");
	g_autoptr(json_t) result =
		json_pack("{s:s,s:[I,I]}", "kind", kind, "pair",
			  (json_int_t)MIN(a, b), (json_int_t)MAX(a, b));

	if (!judgement_check(call, kind, a, b, error) ||
	    !result_put_query(result, call->db, sql,
			      DB_PARAMS(db_text(kind), db_int(MIN(a, b)),
					db_int(MAX(a, b))),
			      error) ||
	    !judgement_save_distinct(
		    call->db, kind, a, b, tool_arg_text(call, "reason"),
		    judge ? judge : tool_arg_text(call, "model"), error))
		return NULL;
	json_put_bool(result, "recorded",
		      !json_object_get(result, "already_judged"));
	return g_steal_pointer(&result);
}

const Tool mark_distinct_tool = {
	.name = "mark_distinct",
	.summary = "Record that two features or decisions are not the same.",
	.description = "find_duplicates no longer lists the pair.",
	.params = (const ToolParam[]){ KIND_PARAM,
				       ID_PARAM("a_id", "One of them."),
				       ID_PARAM("b_id", "The other."),
				       REASON_PARAM,
				       LABEL_PARAMS,
				       { 0 } },
	.access = TOOL_READ_WRITE,
	.effect = TOOL_ADDS,
	.result =
		"recorded:bool kind:str pair:[int] already_judged?:{reason:str judged_by:str? at:str}",
	.run = mark_distinct_run,
};
