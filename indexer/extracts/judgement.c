#include "indexer/extracts/judgement.h"

#include "common/error.h"
#include "common/span.h"
#include "indexer/extracts/lease.h"

#define MIN_REASON_CHARS 10

gboolean
judgement_save_distinct(Db *db, const char *kind, gint64 one, gint64 other,
			const char *reason, const char *judge, GError **error)
{
	return db_exec(
		db,
		"INSERT INTO distinct_pairs VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
		DB_PARAMS(db_text(kind), db_int(MIN(one, other)),
			  db_int(MAX(one, other)), db_text(reason),
			  db_text(judge)),
		error);
}

gboolean
reason_suffices(const char *reason)
{
	Span text = span_trim(span_of(reason ? reason : ""));

	return g_utf8_strlen(text.data, (gssize)text.size) >= MIN_REASON_CHARS;
}

static gboolean
check_stands(Db *db, const char *kind, gint64 id, GError **error)
{
	static const char sql[] =
		"SELECT merged_into FROM extract_texts WHERE kind = $1 AND id = $2"
		" UNION ALL SELECT merged_into FROM authors WHERE $1 = 'author' AND id = $2";
	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(db_text(kind), db_int(id)), error);

	if (!rows)
		return FALSE;
	if (PQntuples(rows) == 0)
		return fail(error, ANNALS_ERROR_NOT_FOUND,
			    "there is no %s %" G_GINT64_FORMAT
			    "\nhint: Check the id and its kind.",
			    kind, id);
	return PQgetisnull(rows, 0, 0) ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "%s %" G_GINT64_FORMAT " is merged into %" G_GINT64_FORMAT
		    "\nhint: Give that one instead.",
		    kind, id, db_get_int(rows, 0, 0));
}

gboolean
judgement_check(ToolCall *call, const char *kind, gint64 one, gint64 other,
		GError **error)
{
	if (one == other)
		return fail(error, ANNALS_ERROR_INVALID,
			    "both ids are %" G_GINT64_FORMAT
			    "\nhint: Give two different ones.",
			    one);
	if (!reason_suffices(tool_arg_text(call, "reason")))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"reason has fewer than %d characters\nhint: Say what shows it.",
			MIN_REASON_CHARS);
	return extracts_lock(call->db, error) &&
	       check_stands(call->db, kind, one, error) &&
	       check_stands(call->db, kind, other, error);
}
