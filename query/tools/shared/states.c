#include "query/tools/shared/states.h"

/* clang-format off */

/* Of the state "q", whose series became the commits "landed.commits". */
#define SQL_RESTS_ON \
	"CASE WHEN q.is_corrected THEN json_build_object('set_at', (" \
	"       SELECT to_char(max(made_at) AT TIME ZONE 'UTC', 'YYYY-MM-DD\"T\"HH24:MI:SS\"Z\"')" \
	"         FROM series_corrections WHERE kind = 'state' AND version_id = q.version_id))" \
	"     WHEN q.basis IS NOT NULL THEN json_build_object('message_id'," \
	"       (SELECT message_id FROM messages WHERE id = q.basis))" \
	"     WHEN q.state = 'reverted' THEN json_build_object('sha', (" \
	"       SELECT sha FROM commit_followups WHERE target_sha = ANY (landed.commits)" \
	"          AND kind = 'reverts' AND committed_at < $1 ORDER BY committed_at DESC, sha LIMIT 1))" \
	"     WHEN q.state = 'superseded' THEN coalesce((" \
	"       SELECT json_build_object('message_id', later.message_id)" \
	"         FROM version_parts(q.version_id) s" \
	"         JOIN series_patches later ON later.previous_patch_id = s.patch_id" \
	"        WHERE later.sent_at < $1 ORDER BY later.sent_at, later.message_id LIMIT 1)," \
	"       json_build_object('sha', (SELECT min(sha) FROM version_parts(q.version_id)" \
	"         JOIN commit_patches USING (patch_id) WHERE committed_at < $1)))" \
	"     ELSE json_build_object('sha', landed.last) END"

/* A reviewer who gives a tag again without its condition has dropped that. */
#define SQL_TAGS JSON_ROWS( \
	"SELECT tag, name, count(*) AS parts, bool_or(conditional) AS conditional" \
	"  FROM (SELECT tag, name, bool_and(conditional) AS conditional" \
	"          FROM version_parts(q.version_id) s," \
	"               LATERAL (SELECT * FROM patch_tags(s.patch_id) OFFSET 0) t" \
	"         WHERE t.sent_at < $1 AND tag <> 'Fixes' GROUP BY tag, name, s.part) given" \
	" GROUP BY tag, name ORDER BY tag, name")

/* The reviewer's state and open findings. Most projects have no review at all. */
#define SQL_REVIEW \
	"(WITH tasks AS MATERIALIZED (" SQL_TASKS_ON("q.version_id") ")" \
	" SELECT json_build_object('state', r.state, 'errors', errors, 'warnings', warnings, 'notes', notes)" \
	"   FROM (" SQL_MAIN_REVIEW ") r, (" \
	"     SELECT count(*) FILTER (WHERE severity = 'error') AS errors," \
	"            count(*) FILTER (WHERE severity = 'warning') AS warnings," \
	"            count(*) FILTER (WHERE severity = 'note') AS notes" \
	"       FROM findings_of(" SQL_LAST_FINDINGS ", $1) WHERE status = 'open') found" \
	"  WHERE EXISTS (SELECT FROM reviews))"

static const char states_sql[] =
	"WITH delegate AS MATERIALIZED (SELECT * FROM series_delegates($1))"
	" SELECT q.series_id, m.message_id, m.thread_id, m.subject, " SQL_AUTHOR " AS author,"
	"        " SQL_DAY("q.sent_at") " AS date, q.sent_at, q.active_at,"
	"        q.began AS changed_at,"
	"        v.version, v.label AS \"label?\", v.parts,"
	"        CASE WHEN v.total > v.parts THEN v.total - v.parts END AS \"missing_parts?\","
	"        q.ours, q.state, json_strip_nulls(" SQL_RESTS_ON ") AS rests_on,"
	"        (SELECT display_name FROM authors WHERE id = (SELECT author_id FROM delegate"
	"                                  WHERE series_id = q.series_id)) AS \"delegate?\","
	"        " SQL_TAGS " AS tags, q.open_comments, coalesce(landed.commits, '{}') AS commits,"
	"        " SQL_REVIEW " AS \"review?\""
	"   FROM unnest($2) WITH ORDINALITY wanted(id, n),"
	"        LATERAL (SELECT * FROM series_state_periods"
	"                  WHERE series_id = wanted.id AND began < $1 AND $1 <= ended LIMIT 1) q,"
	"        LATERAL (SELECT * FROM series_postings WHERE id = q.version_id LIMIT 1) v,"
	"        LATERAL (SELECT * FROM messages WHERE id = q.message LIMIT 1) m,"
	"        LATERAL (SELECT array_agg(sha ORDER BY committed_at, addr) AS commits,"
	"                        (array_agg(sha ORDER BY addr <> coalesce(backpatch, addr),"
	"                                   committed_at DESC, addr DESC))[1] AS last"
	"                   FROM code_commits WHERE sha = ANY (ARRAY("
	"                     SELECT unnest(commits) FROM patch_fates($1)"
	"                      WHERE series_id = q.series_id))) landed"
	"  ORDER BY n";

/* clang-format on */

gboolean
result_push_states(json_t *array, Db *db, gint64 until, const Ids *series,
		   GError **error)
{
	return series->len == 0 ||
	       result_push_rows(array, db, states_sql,
				DB_PARAMS(db_time(until), ids_param(series)),
				error);
}

gboolean
note_unlinked_mail(ToolCall *call, GError **error)
{
	static const char sql[] =
		"SELECT counted('patches') > counted('patches read')"
		"    OR counted('series') > 0 AND NOT EXISTS (SELECT FROM series_state_periods)";
	g_autoptr(PGresult) row = db_query(call->db, sql, NULL, error);

	if (row && db_get_bool(row, 0, 0))
		tool_note(
			call,
			"Some patches have no state until \"annals-index link\" has run.");
	return row != NULL;
}
