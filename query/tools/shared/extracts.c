#include "query/tools/shared/extracts.h"

#define SQL_FEATURE                                                            \
	"f.id, f.slug, " SQL_NAME " AS name, " SQL_STATUS                      \
	" AS status, " SQL_RELEASE " AS release, " SQL_MADE("f")

#define SQL_FEATURES_OF(thread)                                                \
	JSON_ROWS("SELECT " SQL_FEATURE                                        \
		  " FROM feature_threads t"                                    \
		  "  JOIN features f ON f.id = t.feature_id"                   \
		  " WHERE t.thread_id = " thread                               \
		  " AND t.cited_at < $1 ORDER BY f.id")

gboolean
extracts_put_features(json_t *threads, Db *db, gint64 until, GError **error)
{
	/* clang-format off */
	static const char sql[] =
		"SELECT " SQL_FEATURES_OF("listed.id") " AS features"
		"  FROM unnest($2) WITH ORDINALITY listed(id, place) ORDER BY place";
	/* clang-format on */

	return result_put_each(threads, "thread_id", db, sql, until, error);
}

gboolean
extracts_put_of_thread(json_t *thread, Db *db, gint64 until, GError **error)
{
	/* clang-format off */
	static const char sql[] =
		"SELECT " SQL_FEATURES_OF("$2") " AS features, "
		JSON_ROWS("SELECT id, title, outcome, rfc3339(decided_at) AS decided_at, " SQL_MADE("d")
			  "  FROM decisions d WHERE thread_id = $2 AND as_of < $1"
			  "   AND merged_into IS NULL ORDER BY d.decided_at, id") " AS decisions, "
		JSON_ROWS("SELECT p.id, " SQL_AUTHOR " AS author, p.author_id, stance, summary,"
			  "  (SELECT slug FROM features WHERE id = p.feature_id AND as_of < $1) AS feature,"
			  SQL_MADE("p") " FROM positions p JOIN messages m ON m.id = p.message_id"
			  " WHERE p.thread_id = $2 AND as_of < $1 ORDER BY m.sent_at, p.id") " AS positions";
	/* clang-format on */

	return result_put_query(
		json_put_object(thread, "extracts"), db, sql,
		DB_PARAMS(db_time(until),
			  db_int(json_get_int(thread, "thread_id"))),
		error);
}

gboolean
extracts_put_of_author(json_t *result, Db *db, gint64 until, guint32 author,
		       GError **error)
{
	/* clang-format off */
	static const char sql[] =
		"WITH held AS (SELECT * FROM positions WHERE author_id = $2 AND as_of < $1)"
		" SELECT (SELECT coalesce(json_object_agg(stance, n ORDER BY stance), '{}') FROM"
		"         (SELECT stance, count(*) FROM held GROUP BY 1) s(stance, n)) AS positions_by_stance, "
		JSON_ROWS("SELECT " SQL_FEATURE ", stances"
			  "  FROM (SELECT feature_id, count(*), array_agg(DISTINCT stance) AS stances"
			  "          FROM held GROUP BY 1) h"
			  "  JOIN features f ON f.id = h.feature_id AND f.as_of < $1"
			  " ORDER BY h.count DESC, f.id LIMIT 20") " AS features";
	/* clang-format on */

	return result_put_query(result, db, sql,
				DB_PARAMS(db_time(until), db_int(author)),
				error);
}

gboolean
extracts_count_positions(json_t *authors, Db *db, gint64 until, GError **error)
{
	static const char sql[] =
		"SELECT (SELECT count(*) FROM positions"
		"         WHERE author_id = wanted.id AND as_of < $1) AS positions"
		"  FROM unnest($2) WITH ORDINALITY wanted(id, n) ORDER BY n";

	return result_put_each(authors, "author_id", db, sql, until, error);
}

gboolean
extracts_put_citations(json_t *extract, Db *db, gint64 until, const char *kind,
		       gint64 id, GError **error)
{
	static const char sql[] =
		"SELECT m.message_id, " SQL_AUTHOR
		" AS author, m.sent_at, c.quote, m.thread_id,"
		"       (SELECT subject FROM thread_until(m.thread_id, $1)) AS thread"
		"  FROM citations c JOIN messages m ON m.id = c.message_id"
		" WHERE c.extract_kind = $2 AND c.extract_id = $3 AND m.sent_at < $1"
		" ORDER BY m.sent_at, c.id LIMIT 5";

	return result_push_rows(
		json_put_array(extract, "citations"), db, sql,
		DB_PARAMS(db_time(until), db_text(kind), db_int(id)), error);
}

void
print_citations(Printer *out, const json_t *extract)
{
	const char *model = json_get_text(extract, "model");
	const json_t *citation;
	gsize i;

	json_array_foreach(json_object_get(extract, "citations"), i, citation) {
		print_format(out, STYLE_PLAIN, "  \"%s\"\n    %s, %.10s, ",
			     json_get_text(citation, "quote"),
			     json_get_text(citation, "author"),
			     json_get_text(citation, "sent_at"));
		print_field(out, STYLE_ID, citation, "message_id");
		print_format(out, STYLE_PLAIN, "\n");
	}
	print_format(out, STYLE_FAINT, "  Summarised by a model%s%s.\n",
		     model ? ", " : "", model ? model : "");
}
