/*
 * query/review/reviewers.c - the people who are likely to review a patch
 *
 * A review is an answer to somebody else's patch or cover letter, unless that
 * is for another repository. Each counts for less as it ages. A person's score
 * adds up their share of four kinds of reviews: of earlier versions, of the
 * same files, of the same author's work, and of anything lately.
 *
 * A name alone does not make two addresses one author. But it is reason enough
 * not to suggest someone, so all namesakes of the patch's authors are left out.
 * So are robots.
 */
#include "common/mail/robot.h"
#include "query/mail/columns.h"
#include "query/patch/patch.h"
#include "query/review/advice.h"

static const char sql[] =
	"WITH own AS MATERIALIZED (SELECT m.author_id, m.sent_at, s.series_id"
	"    FROM (SELECT) one LEFT JOIN patches p ON p.id = $3[1]"
	"    LEFT JOIN messages m ON m.id = p.message_id"
	"    LEFT JOIN series_patches s ON s.patch_id = p.id),"
	/* Whoever sends another's patch begins the body with "From:". */
	" own_names AS MATERIALIZED (SELECT name_key(name) FROM ("
	"  SELECT unnest(ARRAY(SELECT name FROM author_names WHERE author_id = m.author_id)"
	"                || substring(left(m.body, 300) FROM '^From: ([^<\\n]+)'))"
	"    FROM patches p JOIN messages m ON m.id = p.message_id WHERE p.id = ANY ($3)"
	"  UNION SELECT unnest($4)) named(name) WHERE name IS NOT NULL),"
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
	"       AND (SELECT ours FROM series_members WHERE patch_id = p.id) IS NOT FALSE"
	"       AND (SELECT sent_at FROM messages WHERE id = p.message_id) < $1) f GROUP BY id),"
	" any_post AS ("
	"  SELECT why, weight, id, m.message_id, m.author_id, m.from_name"
	"    FROM related JOIN messages m USING (id)"
	"  UNION ALL SELECT 'author', 1, m.id, m.message_id, author_id, from_name"
	"    FROM own JOIN messages m USING (author_id)"
	"   WHERE m.has_patch OR m.subject_part = 0 AND NOT m.is_reply"
	/* The order keeps the planner from reading all of another index. */
	"  UNION ALL (SELECT 'list', 1, id, message_id, author_id, from_name FROM messages"
	"   WHERE has_patch AND sent_at BETWEEN (SELECT at - interval '90 days' FROM now)"
	"                                   AND (SELECT at FROM now) ORDER BY sent_at)),"
	/* A cover letter is no member, and what is not linked yet is ours. */
	" post AS MATERIALIZED (SELECT * FROM any_post p WHERE coalesce("
	"   (SELECT bool_or(ours) FROM series_members WHERE message = p.id),"
	"   (SELECT bool_or(ours) FROM series_postings WHERE message = p.id), true)),"
	" review AS (SELECT DISTINCT ON (why, m.author_id, m.thread_id) why, m.author_id, m.id,"
	"         m.sent_at, weight * 0.5 ^ least(extract(epoch FROM at - m.sent_at)"
	"                                         / (180 * 86400), 40)::float8 AS weight"
	"    FROM now, post, LATERAL (SELECT id, author_id, from_name, thread_id, sent_at, is_reply"
	"         FROM messages WHERE parent_message_id = post.message_id OFFSET 0) m"
	"   WHERE m.sent_at < $1 AND m.is_reply AND m.author_id <> post.author_id"
	"     AND m.from_name <> post.from_name"
	"   ORDER BY why, m.author_id, m.thread_id, post.weight DESC, m.sent_at DESC),"
	" left_out AS MATERIALIZED (SELECT author_id FROM (SELECT DISTINCT author_id FROM review) r"
	"   WHERE EXISTS (SELECT FROM author_names n WHERE n.author_id = r.author_id"
	"                    AND (name_key(n.name) IN (SELECT * FROM own_names)"
	"                         OR n.name ~* '" ROBOT_PATTERN "') OFFSET 0)),"
	" share AS (SELECT why, author_id, count(*) AS reviews,"
	"         (array_agg(id ORDER BY sent_at DESC))[1] AS latest,"
	"         sum(weight) / sum(sum(weight)) OVER (PARTITION BY why) * CASE why"
	"           WHEN 'series' THEN 0.4 WHEN 'files' THEN 0.3 WHEN 'author' THEN 0.2"
	"           ELSE 0.1 END AS score"
	"    FROM review WHERE author_id NOT IN (SELECT * FROM left_out)"
	"   GROUP BY why, author_id)"
	" SELECT s.author_id, (array_agg(" SQL_AUTHOR " ORDER BY m.sent_at DESC))[1] AS name,"
	"        to_json(round(sum(score)::numeric, 3)::float8) AS score,"
	"        json_agg(json_build_object('why', why, 'reviews', reviews,"
	"            'message_id', m.message_id, 'date', " SQL_DAY("m.sent_at") ","
	"            'subject', m.subject) ORDER BY score DESC, why) AS evidence"
	"   FROM share s JOIN messages m ON m.id = s.latest"
	"  GROUP BY s.author_id ORDER BY sum(score) DESC, 2 LIMIT 5";

/*
 * The names that git format-patch wrote above a diff. From's may be encoded,
 * but the first to sign off is the author too.
 */
static void
add_named_authors(GPtrArray *names, const Patch *patch)
{
	Span rest = span_of_string(patch->text);
	gboolean is_signed = FALSE;

	if (patch->parsed->file_count > 0)
		rest = span_between(rest.data, patch->parsed->files->text.data);
	while (rest.size > 0 && !is_signed) {
		Span line = span_take_line(&rest);

		is_signed = span_take(&line, "Signed-off-by: ");
		if ((is_signed || span_take(&line, "From: ")) &&
		    span_find(line, " <"))
			g_ptr_array_add(
				names, g_utf8_make_valid(line.data,
							 span_find(line, " <") -
								 line.data));
	}
}

PGresult *
find_reviewers(Db *db, gint64 until, const GPtrArray *paths,
	       const GPtrArray *patches, GError **error)
{
	g_autoptr(Ids) stored = patches_ids(patches);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < patches->len; i++)
		add_named_authors(names, patches->pdata[i]);
	return db_query(db, sql,
			DB_PARAMS(db_time(until), texts_param(paths),
				  ids_param(stored), texts_param(names)),
			error);
}
