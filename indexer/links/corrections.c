#include "indexer/links/corrections.h"

#include "common/error.h"
#include "common/mail/msgid.h"
#include "indexer/links/stages.h"

/* The columns of a post that was found. */
enum {
	MESSAGE_ID,
	SERIES,
	VERSION,
	IS_SUGGESTION,
	IS_REROLL,
	VERSION_MESSAGE_ID,
	NEWEST_MESSAGE_ID
};

static PGresult *
find_post(Db *db, const char *given, GError **error)
{
	static const char sql[] =
		"WITH post AS (SELECT id, message_id, 0 AS choice FROM messages WHERE message_id = $1"
		"  UNION ALL (SELECT m.id, m.message_id, 1 FROM series_postings v"
		"    JOIN messages m ON m.id = v.message WHERE series_id = $2 ORDER BY version DESC LIMIT 1))"
		" SELECT post.message_id, v.series_id, v.version, v.is_suggestion, v.base_id IS NOT NULL,"
		"        (SELECT message_id FROM messages WHERE id = v.message),"
		"        (SELECT message_id FROM series_versions"
		"          WHERE series_id = v.series_id ORDER BY version DESC LIMIT 1)"
		"   FROM post LEFT JOIN LATERAL (SELECT p.* FROM versions_in(post.id)"
		"          JOIN series_postings p ON p.id = version_id) v ON true"
		"  ORDER BY choice, v.is_suggestion, v.series_id <> $2, v.id LIMIT 1";
	g_autofree char *linked =
		strstr(given, "://") ? msgid_in_url(given, NULL) : NULL;
	g_autofree char *name = msgid_normalize(linked ? linked : given, error);
	guint64 series = 0;

	if (!name)
		return NULL;
	g_ascii_string_to_unsigned(name, 10, 1, G_MAXINT, &series, NULL);

	g_autoptr(PGresult) post = db_query(
		db, sql, DB_PARAMS(db_text(name), db_int((gint64)series)),
		error);

	if (!post)
		return NULL;
	if (PQntuples(post) == 0)
		return fail_null(
			error, ANNALS_ERROR_NOT_FOUND,
			"there is no message or series \"%s\"\n"
			"hint: Find the series with \"annals list-series\".",
			name);
	if (PQgetisnull(post, 0, SERIES) || db_get_bool(post, 0, IS_SUGGESTION))
		return fail_null(
			error, ANNALS_ERROR_INVALID,
			"message \"%s\" is no cover letter or part of a series\n"
			"hint: Name the patch rather than a reply to it.",
			name);
	return g_steal_pointer(&post);
}

static DbParam
series_of(const PGresult *post)
{
	return db_int(db_get_int(post, 0, SERIES));
}

/* Of the corrections "changed", which have a message_id, a kind and a value. */
#define SQL_QUEUE_CHANGED                                                              \
	", commits AS (INSERT INTO link_commits SELECT addr FROM changed"              \
	"    JOIN code_commits ON sha = value WHERE kind IN ('commit', 'not_commit'))" \
	" SELECT queue_thread((SELECT thread_id FROM messages"                         \
	"                       WHERE message_id = changed.message_id), false) FROM changed"

/* It replaces any other of its kind, but for those about other commits. */
static gboolean
record(Db *db, const char *message_id, const char *kind, const char *value,
       GError **error)
{
	static const char erase_sql[] =
		"DELETE FROM corrections WHERE message_id = $1 AND kind = $2"
		"   AND (value = $3 OR kind NOT IN ('commit', 'not_commit'))";
	static const char insert_sql[] =
		"WITH changed AS (INSERT INTO corrections VALUES ($1, $2, $3)"
		"                 RETURNING *)" SQL_QUEUE_CHANGED;
	const DbParam *params =
		DB_PARAMS(db_text(message_id), db_text(kind), db_text(value));

	return db_exec(db, erase_sql, params, error) &&
	       db_exec(db, insert_sql, params, error);
}

/* Erases the series' corrections. A kind or a value that is NULL means any. */
static PGresult *
erase(Db *db, const PGresult *post, const char *kind, const char *value,
      GError **error)
{
	static const char sql[] =
		"WITH changed AS (DELETE FROM corrections WHERE message_id = ANY (ARRAY("
		"    SELECT message_id FROM series_corrections WHERE series_id = $1))"
		"   AND kind = coalesce($2, kind) AND value = coalesce($3, value)"
		"  RETURNING *)" SQL_QUEUE_CHANGED;

	return db_query(
		db, sql,
		DB_PARAMS(series_of(post), db_text(kind), db_text(value)),
		error);
}

gboolean
correction_set_state(Db *db, const Correction *correction, GError **error)
{
	g_autoptr(PGresult) post = find_post(db, correction->post, error);

	return post && record(db, db_get_text(post, 0, NEWEST_MESSAGE_ID),
			      "state", correction->value, error);
}

static char *
find_author(Db *db, const char *who, GError **error)
{
	static const char sql[] =
		"SELECT count(*), min(id)::text, string_agg(id || ' (' || display_name || ', '"
		"       || message_count || ' messages)', ', ' ORDER BY message_count DESC, id)"
		"  FROM authors WHERE merged_into IS NULL AND (id::text = $1 OR id = ANY (ARRAY("
		"    SELECT author_id FROM senders WHERE address = lower($1)"
		"       OR lower($1) IN (lower(name), lower(proper_name)))))";
	g_autoptr(PGresult) row =
		db_query(db, sql, DB_PARAMS(db_text(who)), error);

	if (!row)
		return NULL;
	if (db_get_int(row, 0, 0) == 0)
		return fail_null(
			error, ANNALS_ERROR_NOT_FOUND,
			"nobody has written as \"%.200s\"\n"
			"hint: Give a whole name, an address, or an id from \"annals search-authors\".",
			who);
	if (db_get_int(row, 0, 0) > 1)
		return fail_null(error, ANNALS_ERROR_INVALID,
				 "several authors are called \"%.200s\"\n"
				 "hint: Give one of their ids: %.500s.",
				 who, db_get_text(row, 0, 2));
	return g_strdup(db_get_text(row, 0, 1));
}

gboolean
correction_delegate(Db *db, const Correction *correction, GError **error)
{
	g_autoptr(PGresult) post = find_post(db, correction->post, error);
	g_autofree char *author =
		post ? find_author(db, correction->value, error) : NULL;
	g_autoptr(PGresult) erased =
		author ? erase(db, post, "delegate", NULL, error) : NULL;

	return erased && record(db, db_get_text(post, 0, VERSION_MESSAGE_ID),
				"delegate", author, error);
}

gboolean
correction_join_series(Db *db, const Correction *correction, GError **error)
{
	/*
	 * The series that began later follows the other's last version by then.
	 */
	static const char sql[] =
		"SELECT (SELECT message_id FROM messages WHERE id = later.message),"
		"       (SELECT message_id FROM messages WHERE id = earlier.message)"
		"  FROM series_postings later, series_postings earlier"
		" WHERE later.id IN ($1, $2) AND earlier.series_id IN ($1, $2)"
		"   AND earlier.series_id <> later.id AND later.first_sent_at - earlier.first_sent_at"
		"       BETWEEN '1 second' AND make_interval(secs => $3)"
		" ORDER BY earlier.version DESC LIMIT 1";
	g_autoptr(PGresult) one = find_post(db, correction->post, error);
	g_autoptr(PGresult) other =
		one ? find_post(db, correction->value, error) : NULL;

	if (!other)
		return FALSE;
	if (db_get_int(one, 0, SERIES) == db_get_int(other, 0, SERIES))
		return fail(error, ANNALS_ERROR_INVALID,
			    "\"%s\" and \"%s\" are in one series already",
			    db_get_text(one, 0, MESSAGE_ID),
			    db_get_text(other, 0, MESSAGE_ID));

	g_autoptr(PGresult) pair =
		db_query(db, sql,
			 DB_PARAMS(series_of(one), series_of(other),
				   db_int(REVIVED_WITHIN)),
			 error);

	if (pair && PQntuples(pair) == 0)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"could not join \"%s\" and \"%s\": a version must be posted after the one before it, and within three years",
			db_get_text(one, 0, MESSAGE_ID),
			db_get_text(other, 0, MESSAGE_ID));
	return pair && record(db, db_get_text(pair, 0, 0), "follows",
			      db_get_text(pair, 0, 1), error);
}

gboolean
correction_part_version(Db *db, const Correction *correction, GError **error)
{
	g_autoptr(PGresult) post = find_post(db, correction->post, error);

	if (!post)
		return FALSE;
	if (db_get_int(post, 0, VERSION) == 1)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"\"%s\" is the first version of its series already\n"
			"hint: Name the later version.",
			db_get_text(post, 0, MESSAGE_ID));
	if (db_get_bool(post, 0, IS_REROLL))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"could not part \"%s\" from its series: it is a partial reroll, and its other parts are those of the version before",
			db_get_text(post, 0, MESSAGE_ID));
	return record(db, db_get_text(post, 0, VERSION_MESSAGE_ID), "follows",
		      "", error);
}

static char *
find_commit(Db *db, const char *revision, GError **error)
{
	static const char sql[] =
		"SELECT sha FROM code_commits WHERE addr = (SELECT code_addr($1))";
	g_autoptr(PGresult) row =
		db_query(db, sql, DB_PARAMS(db_text(revision)), error);

	if (row && PQntuples(row) == 0)
		return fail_null(error, ANNALS_ERROR_NOT_FOUND,
				 "commit \"%.200s\" is on no branch", revision);
	return row ? g_strdup(db_get_text(row, 0, 0)) : NULL;
}

static gboolean
correct_commit(Db *db, const Correction *correction, const char *kind,
	       const char *opposite, GError **error)
{
	g_autoptr(PGresult) post = find_post(db, correction->post, error);
	g_autofree char *sha =
		post ? find_commit(db, correction->value, error) : NULL;
	g_autoptr(PGresult) erased =
		sha ? erase(db, post, opposite, sha, error) : NULL;

	return erased &&
	       record(db, db_get_text(post, 0, MESSAGE_ID), kind, sha, error);
}

gboolean
correction_join_commit(Db *db, const Correction *correction, GError **error)
{
	return correct_commit(db, correction, "commit", "not_commit", error);
}

gboolean
correction_part_commit(Db *db, const Correction *correction, GError **error)
{
	return correct_commit(db, correction, "not_commit", "commit", error);
}

gboolean
correction_reset(Db *db, const Correction *correction, GError **error)
{
	g_autoptr(PGresult) post = find_post(db, correction->post, error);
	g_autoptr(PGresult) erased =
		post ? erase(db, post, NULL, NULL, error) : NULL;

	if (erased && PQntuples(erased) == 0)
		return fail(
			error, ANNALS_ERROR_NOT_FOUND,
			"the series of \"%s\" has no correction\n"
			"hint: \"annals-index series list\" shows them all.",
			db_get_text(post, 0, MESSAGE_ID));
	return erased != NULL;
}

PGresult *
corrections_list(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT to_char(made_at AT TIME ZONE 'UTC', 'YYYY-MM-DD'), message_id, CASE kind"
		"         WHEN 'state' THEN 'is ' || value"
		"         WHEN 'delegate' THEN 'is delegated to ' || coalesce(("
		"           SELECT display_name FROM authors WHERE id = value::integer), value)"
		"         WHEN 'follows' THEN 'follows ' || coalesce(nullif(value, ''), 'no other version')"
		"         WHEN 'commit' THEN 'became ' || value"
		"         ELSE 'did not become ' || value END"
		"  FROM corrections ORDER BY made_at, message_id, kind, value";

	return db_query(db, sql, NULL, error);
}
