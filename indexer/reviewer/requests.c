#include "indexer/reviewer/requests.h"

#include "common/error.h"
#include "common/json/rows.h"
#include "common/mail/reviews.h"

const char *const review_task_names[] = { "review", "describe", "verify", "ask",
					  NULL };

ReviewTask
review_task_named(const char *name)
{
	ReviewTask task = 0;

	while (!g_str_equal(review_task_names[task], name))
		task++;
	return task;
}

gboolean
review_check_question(ReviewTask task, const char *question, GError **error)
{
	return task != TASK_ASK ||
	       (question && *question &&
		strlen(question) <= MAX_QUESTION_BYTES &&
		g_utf8_validate(question, -1, NULL)) ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "the question must be 1 to %d bytes of UTF-8",
		    MAX_QUESTION_BYTES);
}

/* A row with the version_id, the series_id and whether it is not ours. */
static PGresult *
find_version(Db *db, const char *post, GError **error)
{
	static const char sql[] =
		"SELECT version_id, series_id, (SELECT NOT ours FROM series_state_periods"
		"         WHERE series_id = v.series_id ORDER BY began DESC LIMIT 1)"
		"       AND $1 NOT IN (SELECT message_id FROM pull_versions)"
		"  FROM version_of($1) v";
	g_autoptr(PGresult) row =
		db_query(db, sql, DB_PARAMS(db_text(post)), error);

	if (row && PQntuples(row) == 0)
		return fail_null(
			error, ANNALS_ERROR_NOT_FOUND,
			"message \"%.200s\" is no cover letter or part of a series\n"
			"hint: Find one with \"annals list-series\". New mail is in none until \"annals-index link\" has run.",
			post);
	return g_steal_pointer(&row);
}

gboolean
review_request(Db *db, const char *post, ReviewTask task, const char *question,
	       gint64 *id, GError **error)
{
	/* The update changes nothing, but has the waiting row returned. */
	static const char sql[] =
		"INSERT INTO reviews (message_id, parts, task, question)"
		" SELECT m.message_id, " SQL_PARTS_OF("v.id") ", $2, $3"
		"   FROM series_postings v JOIN messages m ON m.id = v.message WHERE v.id = $1"
		" ON CONFLICT (message_id, task, md5(coalesce(question, ''))) WHERE finished_at IS NULL"
		" DO UPDATE SET task = $2 RETURNING id";

	if (!review_check_question(task, question, error))
		return FALSE;

	g_autoptr(PGresult) version = find_version(db, post, error);
	if (!version)
		return FALSE;
	if (db_get_bool(version, 0, 2))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"message \"%.200s\" is of a series for another repository, which shares the list\n"
			"hint: Review it in the project of that repository.",
			post);

	g_autoptr(PGresult) row =
		db_query(db, sql,
			 DB_PARAMS(db_int(db_get_int(version, 0, 0)),
				   db_text(review_task_names[task]),
				   db_text(task == TASK_ASK ? question : NULL)),
			 error);

	if (row && id)
		*id = db_get_int(row, 0, 0);
	return row != NULL;
}

gboolean
review_cancel(Db *db, const char *post, guint *count, GError **error)
{
	static const char sql[] =
		"UPDATE reviews SET state = 'cancelled', finished_at = now(),"
		"       problem = 'it was cancelled on request'"
		" WHERE finished_at IS NULL AND id IN (" SQL_REVIEWS_OF(
			"$1") ") RETURNING id";
	g_autoptr(PGresult) version = find_version(db, post, error);
	if (!version)
		return FALSE;

	g_autoptr(PGresult) rows = db_query(
		db, sql, DB_PARAMS(db_int(db_get_int(version, 0, 1))), error);

	if (rows && count)
		*count = (guint)PQntuples(rows);
	return rows != NULL;
}

gboolean
review_dismiss(Db *db, gint64 finding, gboolean dismissed, GError **error)
{
	static const char sql[] =
		"UPDATE review_findings f"
		"   SET dismissed_at = CASE WHEN $2 THEN coalesce(f.dismissed_at, now()) END"
		"  FROM review_findings named JOIN reviews own ON own.id = named.review_id"
		"  LEFT JOIN version_of(own.message_id) place ON true"
		" WHERE named.id = $1 AND f.fingerprint = named.fingerprint"
		"   AND f.review_id = ANY (own.id || ARRAY(" SQL_REVIEWS_OF("place.series_id") "))"
		" RETURNING f.id";
	g_autoptr(PGresult) rows = db_query(
		db, sql, DB_PARAMS(db_int(finding), db_bool(dismissed)), error);

	return rows &&
	       (PQntuples(rows) > 0 ||
		fail(error, ANNALS_ERROR_NOT_FOUND,
		     "there is no finding %" G_GINT64_FORMAT "\n"
		     "hint: \"annals get-review\" shows each finding's number.",
		     finding));
}

json_t *
review_read(Db *db, gint64 id, GError **error)
{
	static const char sql[] =
		"SELECT id AS review_id, message_id, parts, task, question AS \"question?\", state,"
		"       finished_at AS \"finished_at?\", base AS \"base?\", model AS \"model?\","
		"       text AS \"text?\", evidence::json, problem AS \"problem?\", dropped,"
		"       tokens, milliseconds, EXISTS (SELECT FROM version_of(message_id)"
		"         WHERE is_newest AND series_state = ANY ($2)) AS is_current,"
		"       " SQL_FINDINGS_OF("id", "'infinity'") " AS findings"
		"  FROM reviews WHERE id = $1";
	g_autoptr(json_t) review = json_object();

	if (!result_put_query(review, db, sql,
			      DB_PARAMS(db_int(id), OPEN_STATES_PARAM), error))
		return NULL;
	if (json_object_size(review) == 0)
		return fail_null(error, ANNALS_ERROR_NOT_FOUND,
				 "there is no review %" G_GINT64_FORMAT, id);
	return g_steal_pointer(&review);
}
