#include "indexer/reviewer/queue.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/json/write.h"
#include "common/mail/reviews.h"
#include "indexer/sources/jobs.h"

/* clang-format off */

/* Advisory locks: one with a task's id is its lease, and 0 orders the claims. */
#define LOCK_OF(id) "(hashtext('annals reviews'), " id "::integer)"

#define SQL_IS_LEASED "id = $1 AND attempts = $2 AND state = 'running'"

#define SQL_GIVE_BACK(problem) \
	"UPDATE reviews SET problem = " problem "," \
	"  state = CASE WHEN attempts < " G_STRINGIFY(JOB_MAX_ATTEMPTS) " THEN 'queued' ELSE 'failed' END," \
	"  finished_at = CASE WHEN attempts >= " G_STRINGIFY(JOB_MAX_ATTEMPTS) " THEN now() END"

/* clang-format on */

void
claim_clear(Claim *claim)
{
	g_free(claim->post);
	g_free(claim->question);
	*claim = (Claim){ 0 };
}

static gboolean
take_turn(Db *db, GError **error)
{
	return db_script(db, "BEGIN; SELECT pg_advisory_xact_lock" LOCK_OF("0"),
			 error);
}

gboolean
queue_new_series(Db *db, gint64 days, GError **error)
{
	/* clang-format off */
	static const char sql[] =
		"INSERT INTO reviews (message_id, parts, task)"
		" SELECT m.message_id, posted.parts, 'review'"
		"   FROM series_state_periods q JOIN series_postings v ON v.id = q.version_id"
		"   JOIN messages m ON m.id = q.message,"
		"        LATERAL (SELECT " SQL_PARTS_OF("v.id") " OFFSET 0) posted(parts)"
		"  WHERE q.ours AND ended = 'infinity' AND state = ANY ($1) AND state <> 'partly_landed'"
		"    AND q.sent_at > (SELECT max(sent_at) - $2 * interval '1 day'"
		"                       FROM series_state_periods WHERE ours AND sent_at <= now())"
		"    AND (v.total > v.parts) IS NOT TRUE"
		"    AND NOT EXISTS (SELECT FROM version_reviews(v.id) r"
		"                     WHERE task = 'review' AND r.parts = posted.parts)"
		"  ORDER BY q.sent_at, q.series_id ON CONFLICT DO NOTHING";
	/* clang-format on */

	return jobs_end(
		db,
		take_turn(db, error) &&
			db_exec(db, sql,
				DB_PARAMS(OPEN_STATES_PARAM, db_int(days)),
				error),
		error);
}

/* With an "id" of 0, of all tasks. A question may be about any version. */
static gboolean
cancel_outdated(Db *db, gint64 id, GError **error)
{
	static const char sql[] =
		"UPDATE reviews r SET state = 'cancelled', finished_at = now(), problem = why"
		"  FROM (SELECT id, CASE WHEN is_newest THEN 'the series is ' || series_state"
		"                        ELSE 'a new version was posted' END AS why"
		"          FROM reviews, version_of(message_id)"
		"         WHERE finished_at IS NULL AND task <> 'ask' AND $1 IN (0, id)"
		"           AND NOT (is_newest AND series_state = ANY ($2))) outdated"
		" WHERE r.id = outdated.id AND finished_at IS NULL";

	return db_exec(db, sql, DB_PARAMS(db_int(id), OPEN_STATES_PARAM),
		       error);
}

static gboolean
tidy_up(Db *db, GError **error)
{
	/* clang-format off */
	static const char sql[] =
		SQL_GIVE_BACK("'the run that held it was stopped'")
		" WHERE finished_at IS NULL"
		"   AND CASE WHEN state = 'running' THEN pg_try_advisory_xact_lock" LOCK_OF("id") " END;"
		"DELETE FROM review_passes"
		" WHERE (SELECT finished_at IS NOT NULL FROM reviews WHERE id = review_id)";
	/* clang-format on */

	return cancel_outdated(db, 0, error) && db_script(db, sql, error);
}

/* No series may have more than a day has. */
static gint64
series_budget(const char *series_setting, const char *day_setting)
{
	return MIN(config_int(series_setting), config_int(day_setting));
}

#define SERIES_TOKENS                                                          \
	series_budget("ANNALS_REVIEW_SERIES_TOKENS", "ANNALS_REVIEW_DAY_TOKENS")
#define SERIES_MILLISECONDS                                                    \
	(1000 * series_budget("ANNALS_REVIEW_SERIES_SECONDS",                  \
			      "ANNALS_REVIEW_DAY_SECONDS"))

/* Each running task may yet spend a whole budget, and so may the next. */
static gboolean
check_day(Db *db, gboolean *is_spent, GError **error)
{
	static const char sql[] =
		"SELECT waiting > 0 AND (coalesce(tokens, 0) + (running + 1) * $1 > $2"
		"    OR coalesce(milliseconds, 0) + (running + 1) * $3 > $4)"
		"  FROM (SELECT count(*) FILTER (WHERE state = 'running') AS running,"
		"               count(*) FILTER (WHERE state = 'queued') AS waiting"
		"          FROM reviews WHERE finished_at IS NULL) tasks"
		"  LEFT JOIN review_days ON day = " SQL_TODAY;
	g_autoptr(PGresult) row = db_query(
		db, sql,
		DB_PARAMS(
			db_int(SERIES_TOKENS),
			db_int(config_int("ANNALS_REVIEW_DAY_TOKENS")),
			db_int(SERIES_MILLISECONDS),
			db_int(1000 * config_int("ANNALS_REVIEW_DAY_SECONDS"))),
		error);

	*is_spent = row && db_get_bool(row, 0, 0);
	return row != NULL;
}

static gboolean
lease(Db *db, const Ids *tried, Claim *claim, GError **error)
{
	/* clang-format off */
	static const char sql[] =
		"WITH next AS (SELECT id, version_id FROM reviews, version_of(message_id) own"
		"   WHERE finished_at IS NULL AND state = 'queued' AND id <> ALL ($1)"
		"     AND series_id <> ALL (ARRAY(SELECT series_id FROM reviews, version_of(message_id)"
		"                                  WHERE finished_at IS NULL AND state = 'running'))"
		"   ORDER BY id LIMIT 1)"
		" UPDATE reviews r SET state = 'running', attempts = attempts + 1, problem = NULL"
		"   FROM next, LATERAL (SELECT sum(tokens)::int8, sum(milliseconds)::int8"
		"                         FROM version_reviews(version_id)) spent(tokens, milliseconds)"
		"  WHERE r.id = next.id AND state = 'queued'"
		" RETURNING r.id, attempts, task, message_id, question, spent.tokens, spent.milliseconds,"
		"           pg_advisory_lock" LOCK_OF("r.id");
	/* clang-format on */
	g_autoptr(PGresult) row =
		db_query(db, sql, DB_PARAMS(ids_param(tried)), error);

	if (!row || PQntuples(row) == 0)
		return row != NULL;
	*claim = (Claim){
		.id = db_get_int(row, 0, 0),
		.attempt = db_get_int(row, 0, 1),
		.kind = review_task_named(db_get_text(row, 0, 2)),
		.post = g_strdup(db_get_text(row, 0, 3)),
		.question = g_strdup(db_get_text(row, 0, 4)),
		.tokens_left = SERIES_TOKENS - db_get_int(row, 0, 5),
		.milliseconds_left =
			SERIES_MILLISECONDS - db_get_int(row, 0, 6),
		.booked_until = g_get_monotonic_time(),
	};
	return TRUE;
}

gboolean
queue_claim(Db *db, const Ids *tried, gboolean is_budgeted, Claim *claim,
	    gboolean *is_spent, GError **error)
{
	*is_spent = FALSE;
	return jobs_end(
		db,
		take_turn(db, error) && tidy_up(db, error) &&
			(!is_budgeted || check_day(db, is_spent, error)) &&
			(*is_spent || lease(db, tried, claim, error)),
		error);
}

json_t *
queue_read_earlier(Db *db, const Claim *claim, GError **error)
{
	/* That a finding was fixed is news only in the version that fixed it.
	 */
	/* clang-format off */
	static const char sql[] =
		"SELECT kind, severity, path, line, f.text, f.evidence::json, by_model, fingerprint,"
		"       verdict AS status, dismissed_at IS NOT NULL AS is_dismissed"
		"  FROM version_of($1) own, LATERAL ("
		"         SELECT r.id, v.id AS version_id FROM series_postings v, version_reviews(v.id) r"
		"          WHERE v.series_id = own.series_id AND task IN ('review', 'verify')"
		"            AND state IN ('complete', 'partial') ORDER BY finished_at DESC LIMIT 1) last"
		"  JOIN review_findings f ON review_id = last.id"
		" WHERE verdict <> 'fixed' OR last.version_id = own.version_id ORDER BY f.id";
	/* clang-format on */
	g_autoptr(json_t) findings = json_array();

	return result_push_rows(findings, db, sql,
				DB_PARAMS(db_text(claim->post)), error) ?
		       g_steal_pointer(&findings) :
		       NULL;
}

json_t *
queue_read_answers(Db *db, const Claim *claim, GError **error)
{
	g_autoptr(PGresult) rows = db_query(
		db,
		"SELECT pass, answer FROM review_passes WHERE review_id = $1",
		DB_PARAMS(db_int(claim->id)), error);
	json_t *answers = rows ? json_object() : NULL;

	for (int row = 0; row < PQntuples(rows); row++)
		json_object_set_new(
			answers, db_get_text(rows, row, 0),
			json_loads(db_get_text(rows, row, 1), 0, NULL));
	return answers;
}

/* Runs a statement that returns a row only while the lease holds. */
static gboolean
write_leased(Db *db, const char *sql, const DbParam *params, GError **error)
{
	g_autoptr(PGresult) row = db_query(db, sql, params, error);

	return row && (PQntuples(row) > 0 ||
		       fail(error, ANNALS_ERROR_CANCELLED, "it was cancelled"));
}

gboolean
queue_save_progress(Db *db, Claim *claim, gint64 tokens, const char *key,
		    const json_t *answer, GError **error)
{
	static const char sql[] =
		"WITH day AS (INSERT INTO review_days AS d VALUES (" SQL_TODAY
		", $3, $4)"
		"   ON CONFLICT (day) DO UPDATE SET tokens = d.tokens + $3, milliseconds = d.milliseconds + $4),"
		" task AS (UPDATE reviews SET tokens = tokens + $3, milliseconds = milliseconds + $4"
		"   WHERE id = $1 RETURNING id, attempts, state),"
		" leased AS (SELECT id FROM task WHERE " SQL_IS_LEASED
		"),"
		" pass AS (INSERT INTO review_passes SELECT id, $5, $6 FROM leased WHERE $5 IS NOT NULL)"
		" SELECT FROM leased";
	g_autoptr(GString) text = g_string_new(NULL);
	gint64 milliseconds = (g_get_monotonic_time() - claim->booked_until) /
			      G_TIME_SPAN_MILLISECOND;
	const DbParam more_tokens = db_int(tokens - claim->booked_tokens);

	claim->booked_tokens = tokens;
	claim->booked_until += milliseconds * G_TIME_SPAN_MILLISECOND;
	if (key)
		json_write(text, answer, JSON_REPAIRED);
	return cancel_outdated(db, claim->id, error) &&
	       write_leased(db, sql,
			    DB_PARAMS(db_int(claim->id), db_int(claim->attempt),
				      more_tokens, db_int(milliseconds),
				      db_text(key), db_text(text->str)),
			    error);
}

gboolean
queue_finish(Db *db, const Claim *claim, const json_t *result, GError **error)
{
	/* clang-format off */
	static const char review_sql[] =
		"UPDATE reviews SET (state, base, model, text, evidence, problem, dropped) = ("
		"    SELECT state, base, model, text, evidence, problem, dropped"
		"      FROM json_populate_record(NULL::reviews, $3::json)), finished_at = now()"
		" WHERE " SQL_IS_LEASED " RETURNING id";

	/* Mail may have been forgotten, or a finding dismissed, meanwhile. */
	static const char findings_sql[] =
		"WITH passes AS (DELETE FROM review_passes WHERE review_id = $1)"
		" INSERT INTO review_findings (review_id, kind, severity, path, line, text, evidence,"
		"                              by_model, verdict, fingerprint, dismissed_at)"
		" SELECT $1, kind, severity, path, line, text, evidence, by_model, status, fingerprint,"
		"        (SELECT min(dismissed_at) FROM review_findings WHERE fingerprint = f.fingerprint"
		"            AND review_id = ANY (ARRAY("
		                 SQL_REVIEWS_OF("(SELECT series_id FROM version_of($2))") ")))"
		"   FROM json_to_recordset($3::json -> 'findings') f(kind text, severity text, path text,"
		"          line integer, text text, evidence jsonb, by_model boolean, status text,"
		"          fingerprint text)"
		"  WHERE NOT EXISTS (SELECT FROM jsonb_array_elements(evidence) cited"
		"          JOIN forgotten_messages ON message_id = cited ->> 'message_id')";
	/* clang-format on */
	g_autoptr(GString) text = g_string_new(NULL);

	json_write(text, result, JSON_FILTERED);

	gboolean ok =
		db_script(db, "BEGIN", error) &&
		write_leased(db, review_sql,
			     DB_PARAMS(db_int(claim->id),
				       db_int(claim->attempt),
				       db_text(text->str)),
			     error) &&
		db_script(db,
			  "LOCK review_findings IN SHARE ROW EXCLUSIVE MODE",
			  error) &&
		db_exec(db, findings_sql,
			DB_PARAMS(db_int(claim->id), db_text(claim->post),
				  db_text(text->str)),
			error);

	return jobs_end(db, ok, error);
}

gboolean
queue_release(Db *db, const Claim *claim, const char *problem, GError **error)
{
	g_autofree char *line =
		problem ? g_utf8_make_valid(problem,
					    (gssize)strcspn(problem, "\n")) :
			  NULL;

	return (!line ||
		db_exec(db, SQL_GIVE_BACK("$3") " WHERE " SQL_IS_LEASED,
			DB_PARAMS(db_int(claim->id), db_int(claim->attempt),
				  db_text(line)),
			error)) &&
	       db_exec(db, "SELECT pg_advisory_unlock" LOCK_OF("$1"),
		       DB_PARAMS(db_int(claim->id)), error);
}
