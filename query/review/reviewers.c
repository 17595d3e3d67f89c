/*
 * query/review/reviewers.c - the people who are likely to review a patch
 *
 * A review is an answer to somebody else's patch or cover letter. Each counts
 * for less as it ages. A person's score adds up their share of four kinds of
 * reviews: of earlier versions, of the same files, of the same author's work,
 * and of anything lately.
 */
#include "query/mail/columns.h"
#include "query/review/advice.h"

static const char sql[] =
	"WITH own AS MATERIALIZED (SELECT m.author_id, m.sent_at, s.series_id"
	"    FROM (SELECT) one LEFT JOIN patches p ON p.id = $3"
	"    LEFT JOIN messages m ON m.id = p.message_id"
	"    LEFT JOIN series_patches s ON s.patch_id = p.id),"
	" now AS MATERIALIZED (SELECT max(sent_at) AS at FROM messages WHERE sent_at < $1),"
	" related AS ("
	"  SELECT 'series' AS why, 1::float8 AS weight, m.id"
	"    FROM own JOIN series_postings v USING (series_id), LATERAL"
	"         (SELECT v.message UNION SELECT message FROM series_members"
	"           WHERE version_id = v.id) m(id)"
	"  UNION ALL SELECT 'files', sum(1 / n::float8), id FROM"
	"   (SELECT p.message_id AS id, sqrt(count(*) OVER (PARTITION BY path)) AS n"
	"      FROM patches p, unnest(p.paths) path"
	"     WHERE p.paths && $2 AND path = ANY ($2)"
	"       AND (SELECT sent_at FROM messages WHERE id = p.message_id) < $1) f GROUP BY id),"
	" post AS MATERIALIZED ("
	"  SELECT why, weight, m.message_id, m.author_id FROM related JOIN messages m USING (id)"
	"  UNION ALL SELECT 'author', 1, m.message_id, author_id"
	"    FROM own JOIN messages m USING (author_id)"
	"   WHERE m.has_patch OR m.subject_part = 0 AND NOT m.is_reply"
	/* The order keeps the planner from reading all of another index. */
	"  UNION ALL (SELECT 'list', 1, message_id, author_id FROM messages"
	"   WHERE has_patch AND sent_at BETWEEN (SELECT at - interval '90 days' FROM now)"
	"                                   AND (SELECT at FROM now) ORDER BY sent_at)),"
	" review AS (SELECT DISTINCT ON (why, m.author_id, m.thread_id) why, m.author_id, m.id,"
	"         m.sent_at, weight * 0.5 ^ least(extract(epoch FROM at - m.sent_at)"
	"                                         / (180 * 86400), 40)::float8 AS weight"
	"    FROM now, own, post, LATERAL (SELECT id, author_id, thread_id, sent_at, is_reply"
	"         FROM messages WHERE parent_message_id = post.message_id OFFSET 0) m"
	"   WHERE m.sent_at < $1 AND m.is_reply AND m.author_id <> post.author_id"
	"     AND m.author_id IS DISTINCT FROM own.author_id"
	"   ORDER BY why, m.author_id, m.thread_id, post.weight DESC, m.sent_at DESC),"
	" share AS (SELECT why, author_id, count(*) AS reviews,"
	"         (array_agg(id ORDER BY sent_at DESC))[1] AS latest,"
	"         sum(weight) / sum(sum(weight)) OVER (PARTITION BY why) * CASE why"
	"           WHEN 'series' THEN 0.4 WHEN 'files' THEN 0.3 WHEN 'author' THEN 0.2"
	"           ELSE 0.1 END AS score"
	"    FROM review GROUP BY why, author_id)"
	" SELECT s.author_id, (array_agg(" SQL_AUTHOR " ORDER BY m.sent_at DESC))[1] AS name,"
	"        to_json(round(sum(score)::numeric, 3)::float8) AS score,"
	"        json_agg(json_build_object('why', why, 'reviews', reviews,"
	"            'message_id', m.message_id, 'date', " SQL_DAY("m.sent_at") ","
	"            'subject', m.subject) ORDER BY score DESC, why) AS evidence"
	"   FROM share s JOIN messages m ON m.id = s.latest"
	"  GROUP BY s.author_id ORDER BY sum(score) DESC, 2 LIMIT 5";

PGresult *
find_reviewers(Db *db, gint64 until, const GPtrArray *paths, guint32 patch,
	       GError **error)
{
	return db_query(
		db, sql,
		DB_PARAMS(db_time(until), texts_param(paths), db_int(patch)),
		error);
}
