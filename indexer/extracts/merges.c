/*
 * indexer/extracts/merges.c - the tools merge_authors, merge_extracts and
 * undo_merge
 *
 * A merge is only a row of the table "merges". Where everything belongs is then
 * derived again, and so it is after an undo.
 */
#include "common/error.h"
#include "common/json/rows.h"
#include "indexer/extracts/judgement.h"
#include "indexer/extracts/lease.h"
#include "indexer/mail/authors/authors.h"

static gboolean
derive(Db *db, const char *kind, GError **error)
{
	return g_str_equal(kind, "author") ?
		       authors_regroup(db, error) :
		       db_script(db, "SELECT derive_merges()", error);
}

/* "moving_sql" tells what is about to move, from $1 into $2 of kind $3. */
static json_t *
merge(ToolCall *call, const char *kind, const char *moving_sql, GError **error)
{
	static const char sql[] =
		"INSERT INTO merges (from_id, into_id, kind, reason)"
		" VALUES ($1, $2, $3, $4) RETURNING id AS merge_id";
	gint64 from = tool_arg_int(call, "from_id"),
	       into = tool_arg_int(call, "into_id");
	g_autoptr(json_t) result = json_object();

	if (!judgement_check(call, kind, from, into, error) ||
	    !result_put_query(result, call->db, sql,
			      DB_PARAMS(db_int(from), db_int(into),
					db_text(kind),
					db_text(tool_arg_text(call, "reason"))),
			      error) ||
	    !result_put_query(
		    result, call->db, moving_sql,
		    DB_PARAMS(db_int(from), db_int(into), db_text(kind)),
		    error) ||
	    !derive(call->db, kind, error))
		return NULL;
	return g_steal_pointer(&result);
}

static json_t *
merge_authors_run(ToolCall *call, GError **error)
{
	return merge(
		call, "author",
		"SELECT (SELECT count(*) FROM messages WHERE author_id = $1) AS messages_moved,"
		"       (SELECT count(*) FROM positions WHERE author_id = $1) AS positions_moved",
		error);
}

static json_t *
merge_extracts_run(ToolCall *call, GError **error)
{
	static const char sql[] =
		"SELECT (jsonb_build_object('citations', ARRAY(SELECT id FROM citations"
		"          WHERE extract_kind = $3 AND extract_id = $1 ORDER BY id),"
		"    'positions', ARRAY(SELECT id FROM positions WHERE $3 = 'feature' AND feature_id = $1"
		"          OR $3 = 'decision' AND decision_id = $1 ORDER BY id))"
		"  || CASE $3 WHEN 'decision' THEN '{}' ELSE jsonb_build_object("
		"    'threads_added', ARRAY(SELECT thread_id FROM feature_threads WHERE feature_id = $1"
		"          EXCEPT SELECT thread_id FROM feature_threads WHERE feature_id = $2 ORDER BY 1),"
		"    'files_added', ARRAY(SELECT path FROM feature_files WHERE feature_id = $1"
		"          EXCEPT SELECT path FROM feature_files WHERE feature_id = $2 ORDER BY 1),"
		"    'decisions', ARRAY(SELECT id FROM decisions WHERE feature_id = $1 ORDER BY id))"
		"  END)::json AS moved";

	return merge(call, tool_arg_text(call, "kind"), sql, error);
}

static json_t *
undo_merge_run(ToolCall *call, GError **error)
{
	static const char sql[] =
		"SELECT kind, undone_at IS NOT NULL, (SELECT max(id) FROM merges later"
		"         WHERE later.kind = 'author' AND m.kind = 'author'"
		"           AND later.from_id = m.into_id AND later.undone_at IS NULL)"
		"  FROM merges m WHERE id = $1";
	gint64 id = tool_arg_int(call, "merge_id");
	g_autoptr(PGresult) row =
		extracts_lock(call->db, error) ?
			db_query(call->db, sql, DB_PARAMS(db_int(id)), error) :
			NULL;
	if (!row)
		return NULL;

	if (PQntuples(row) == 0 || db_get_bool(row, 0, 1))
		return fail_null(
			error, ANNALS_ERROR_NOT_FOUND,
			"merge %" G_GINT64_FORMAT
			" %s\nhint: Give the merge_id of one that is in force.",
			id,
			PQntuples(row) ? "is undone already" :
					 "does not exist");
	if (db_get_int(row, 0, 2))
		return fail_null(error, ANNALS_ERROR_INVALID,
				 "the author that merge %" G_GINT64_FORMAT
				 " led to was merged on\n"
				 "hint: First undo merge %" G_GINT64_FORMAT ".",
				 id, db_get_int(row, 0, 2));
	if (!db_exec(call->db,
		     "UPDATE merges SET undone_at = now() WHERE id = $1",
		     DB_PARAMS(db_int(id)), error) ||
	    !derive(call->db, db_get_text(row, 0, 0), error))
		return NULL;
	return json_pack("{s:I,s:b}", "merge_id", (json_int_t)id, "undone",
			 TRUE);
}

#define MERGE_PARAMS                                                           \
	ID_PARAM("from_id", "The one to fold away."),                          \
		ID_PARAM("into_id", "The one that stays."), REASON_PARAM

const Tool merge_authors_tool = {
	.name = "merge_authors",
	.summary = "Join two identities of one person.",
	.description =
		"Their messages and positions, and any later mail, go to the one that stays. undo_merge reverses it.",
	.params = (const ToolParam[]){ MERGE_PARAMS, { 0 } },
	.access = TOOL_READ_WRITE,
	.effect = TOOL_DESTROYS,
	.result = "merge_id:int messages_moved:int positions_moved:int",
	.run = merge_authors_run,
};

const Tool merge_extracts_tool = {
	.name = "merge_extracts",
	.summary = "Fold a duplicate feature or decision into another.",
	.description =
		"Its citations, positions, threads, files and status evidence go to the one that stays. undo_merge reverses it.",
	.params = (const ToolParam[]){ KIND_PARAM, MERGE_PARAMS, { 0 } },
	.access = TOOL_READ_WRITE,
	.effect = TOOL_DESTROYS,
	.result =
		"merge_id:int moved:{citations:[int] positions:[int] threads_added?:[int]"
		" files_added?:[str] decisions?:[int]}",
	.run = merge_extracts_run,
};

const Tool undo_merge_tool = {
	.name = "undo_merge",
	.summary = "Reverse a merge of authors or extracts.",
	.description =
		"Of a chain of merged authors, undo the last merge first.",
	.params = (const ToolParam[]){ ID_PARAM("merge_id",
						"From the merge's result."),
				       { 0 } },
	.access = TOOL_READ_WRITE,
	.effect = TOOL_DESTROYS,
	.result = "merge_id:int undone:bool",
	.run = undo_merge_run,
};
