#include "indexer/extracts/lookalikes.h"

#include <math.h>

#include "common/error.h"
#include "common/span.h"
#include "common/text/similarity.h"
#include "indexer/extracts/lease.h"

#define LEAST_NAME 0.2
#define MIN_REASON_CHARS 10

PGresult *
lookalikes_load(Db *db, const char *kind, GError **error)
{
	return db_query(db,
			"SELECT id, title FROM extract_texts"
			" WHERE kind = $1 AND merged_into IS NULL ORDER BY id",
			DB_PARAMS(db_text(kind)), error);
}

static int
compare_lookalikes(gconstpointer one, gconstpointer other)
{
	const Lookalike *a = one, *b = other;
	double of_a = lookalike_is_near(a) + fmax(a->name, a->semantic);
	double of_b = lookalike_is_near(b) + fmax(b->name, b->semantic);

	return (of_a < of_b) - (of_a > of_b);
}

GArray *
lookalikes_find(Db *db, const PGresult *names, const char *kind,
		const char *name, const char *vector, GError **error)
{
	static const char sql[] =
		"SELECT * FROM (SELECT id, (1e4 * (1 - distance))::integer FROM"
		"   (SELECT e.id, embedding <=> $2::vector AS distance"
		"      FROM extract_embeddings e JOIN extract_texts USING (kind, id)"
		"     WHERE kind = $1 AND merged_into IS NULL ORDER BY 2 LIMIT 50) near"
		"  WHERE distance < 'NaN') known ORDER BY id";
	g_autoptr(PGresult) near =
		vector ? db_query(db, sql,
				  DB_PARAMS(db_text(kind), db_text(vector)),
				  error) :
			 NULL;
	if (vector && !near)
		return NULL;

	GArray *found = g_array_new(FALSE, FALSE, sizeof(Lookalike));
	int next = 0;

	for (int row = 0; row < PQntuples(names); row++) {
		Lookalike lookalike = {
			db_get_int(names, row, 0),
			text_similarity(name, db_get_text(names, row, 1)), NAN
		};

		while (next < PQntuples(near) &&
		       db_get_int(near, next, 0) < lookalike.id)
			next++;
		if (next < PQntuples(near) &&
		    db_get_int(near, next, 0) == lookalike.id)
			lookalike.semantic =
				(double)db_get_int(near, next, 1) / 1e4;
		if (lookalike.name >= LEAST_NAME || lookalike.semantic > 0)
			g_array_append_val(found, lookalike);
	}
	g_array_sort(found, compare_lookalikes);
	return found;
}

gboolean
lookalikes_dismiss(Db *db, const char *kind, gint64 one, gint64 other,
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
