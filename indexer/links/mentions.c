/*
 * indexer/links/mentions.c - what commits say of the mail, and mail of the code
 */
#include "indexer/db/copy.h"
#include "indexer/links/links.h"
#include "indexer/links/stages.h"
#include "indexer/links/trailers.h"
#include "indexer/mail/authors/authors.h"
#include "indexer/mail/parse/message.h"
#include "indexer/mail/transaction.h"

#define COMMITS_PER_ROUND 10000

/* git abbreviates to no fewer digits. */
#define SHORTEST_SHA 4

static gboolean
resolve_commits(Db *db, const GPtrArray *prefixes, GError **error)
{
	static const char sql[] =
		"UPDATE anchor_targets t"
		"   SET resolved = found.sha, not_before = found.not_before"
		"  FROM unnest($1) wanted(value), LATERAL ("
		"    SELECT CASE count(*) WHEN 1 THEN min(sha) END AS sha,"
		"           coalesce(min(committed_at) - interval '24 hours',"
		"                    '-infinity') AS not_before"
		"      FROM code_commits"
		"     WHERE sha >= wanted.value AND sha < wanted.value || 'g') found"
		" WHERE t.value = wanted.value AND t.kind = 'commit'"
		"   AND t.resolved IS DISTINCT FROM found.sha";

	return prefixes->len == 0 ||
	       db_exec(db, sql, DB_PARAMS(texts_param(prefixes)), error);
}

/* Where the paths in $1 are, the best place first: each gives path and tree. */
static const char *const places_sql[] = {
	"SELECT f.path, '/branch/' || h.default_branch"
	"  FROM code_history h, code_files_at(h.default_branch) f"
	" WHERE h.default_branch IS NOT NULL AND f.path = ANY ($1)",

	"SELECT f.path, '/branch/' || h.master"
	"  FROM code_history h, code_files_at(h.master) f"
	" WHERE h.master <> h.default_branch AND f.path = ANY ($1)",

	"SELECT convert_from(p.name, 'UTF8'), '/commit/' || left(c.sha, 12)"
	"  FROM history_path p, LATERAL ("
	"    SELECT c.sha FROM history_change f"
	"      JOIN code_commits c ON c.addr = f.commit::bigint"
	"     WHERE f.generation = p.generation AND f.path = p.id"
	"       AND f.version <> 0"
	"     ORDER BY c.committed_at DESC, c.sha LIMIT 1) c"
	" WHERE p.generation = (SELECT live_generation()) AND (p.name IN"
	"       (SELECT convert_to(unnest($1), 'UTF8'))) IS TRUE",
};

/*
 * Those of the paths that the history has ever had. Much mail is about other
 * trees, and this costs less than listing a branch's files.
 */
static PGresult *
known_paths(Db *db, const GPtrArray *paths, GError **error)
{
	static const char sql[] =
		"SELECT convert_from(name, 'UTF8') FROM history_path"
		" WHERE generation = (SELECT live_generation()) AND (name IN"
		"       (SELECT convert_to(unnest($1), 'UTF8'))) IS TRUE";

	return db_query(db, sql, DB_PARAMS(texts_param(paths)), error);
}

static gboolean
resolve_files(Db *db, const GPtrArray *paths, GError **error)
{
	static const char sql[] =
		"UPDATE anchor_targets t SET resolved = found.resolved"
		"  FROM unnest($1, $2) found(path, resolved)"
		" WHERE t.value = found.path AND t.kind = 'file'"
		"   AND t.resolved IS DISTINCT FROM found.resolved";
	g_autoptr(GHashTable) found =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GPtrArray) resolved = g_ptr_array_new();

	if (paths->len == 0)
		return TRUE;

	g_autoptr(PGresult) known = known_paths(db, paths, error);
	if (!known)
		return FALSE;
	for (gsize place = 0; place < G_N_ELEMENTS(places_sql); place++) {
		g_autoptr(GPtrArray) left = g_ptr_array_new();

		for (int row = 0; row < PQntuples(known); row++) {
			const char *path = db_get_text(known, row, 0);

			if (!g_hash_table_contains(found, path))
				g_ptr_array_add(left, (gpointer)path);
		}
		if (left->len == 0)
			break;

		g_autoptr(PGresult) rows =
			db_query(db, places_sql[place],
				 DB_PARAMS(texts_param(left)), error);
		if (!rows)
			return FALSE;
		for (int row = 0; row < PQntuples(rows); row++) {
			const char *path = db_get_text(rows, row, 0);

			g_hash_table_insert(
				found, g_strdup(path),
				g_strconcat(db_get_text(rows, row, 1), "/",
					    path, NULL));
		}
	}
	for (guint i = 0; i < paths->len; i++)
		g_ptr_array_add(resolved,
				g_hash_table_lookup(found, paths->pdata[i]));
	return db_exec(db, sql,
		       DB_PARAMS(texts_param(paths), texts_param(resolved)),
		       error);
}

/* "targets" has the columns kind and value. */
static gboolean
resolve(Db *db, const PGresult *targets, GError **error)
{
	g_autoptr(GPtrArray) commits = g_ptr_array_new();
	g_autoptr(GPtrArray) files = g_ptr_array_new();

	for (int row = 0; row < PQntuples(targets); row++) {
		gboolean is_file =
			g_str_equal(db_get_text(targets, row, 0), "file");

		g_ptr_array_add(is_file ? files : commits,
				(gpointer)db_get_text(targets, row, 1));
	}
	return resolve_commits(db, commits, error) &&
	       resolve_files(db, files, error);
}

gboolean
links_resolve_anchors(Db *db, const Ids *messages, GError **error)
{
	static const char sql[] =
		"WITH new AS ("
		"  INSERT INTO anchor_targets (kind, value)"
		"  SELECT DISTINCT kind, value FROM message_anchors"
		"   WHERE message_id = ANY ($1) AND kind IN ('file', 'commit')"
		"  ON CONFLICT DO NOTHING RETURNING kind, value)"
		" SELECT * FROM new WHERE (SELECT live_generation()) IS NOT NULL";
	g_autoptr(PGresult) targets =
		db_query(db, sql, DB_PARAMS(ids_param(messages)), error);

	return targets && resolve(db, targets, error);
}

static void
add_mentions(Copy *rows, const Profile *profile, const MailRules *rules,
	     const char *sha, const char *message)
{
	g_autoptr(GPtrArray) ids = trailers_message_ids(profile, message);
	g_autoptr(GArray) anchors = mail_anchors_in(rules, message);

	for (guint i = 0; i < ids->len; i++)
		copy_add(rows,
			 DB_PARAMS(db_text(sha), copy_int4(i),
				   db_text("message"), db_text(ids->pdata[i])));
	for (guint i = 0; i < anchors->len; i++) {
		MailAnchor anchor = g_array_index(anchors, MailAnchor, i);

		if (g_str_equal(anchor.kind, "bug") ||
		    g_str_equal(anchor.kind, "cve"))
			copy_add(rows, DB_PARAMS(db_text(sha),
						 copy_int4(ids->len + i),
						 db_text(anchor.kind),
						 db_text(anchor.value)));
	}
}

/* Commits that no ref reaches are read too: a ref can come back to them. */
static gboolean
read_commits(Db *db, const Profile *profile, gint64 after, gint64 last,
	     GError **error)
{
	static const char sql[] =
		"SELECT sha, message FROM history_commit"
		" WHERE generation = (SELECT live_generation())"
		"   AND id > $1::integer AND id <= $2::integer";
	g_autoptr(MailRules) rules = mail_rules_new(profile);
	g_autoptr(Copy) rows =
		copy_new("COPY commit_mentions FROM STDIN (FORMAT binary)");

	for (; after < last; after += COMMITS_PER_ROUND) {
		g_autoptr(PGresult) commits = db_query(
			db, sql,
			DB_PARAMS(db_int(after),
				  db_int(MIN(last, after + COMMITS_PER_ROUND))),
			error);

		if (!commits)
			return FALSE;
		for (int row = 0; row < PQntuples(commits); row++)
			add_mentions(rows, profile, rules,
				     db_get_text(commits, row, 0),
				     db_get_text(commits, row, 1));
		if (!copy_flush(rows, db, error))
			return FALSE;
	}
	return TRUE;
}

static gboolean
read_mailmap(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT coalesce((SELECT string_agg(line, E'\\n' ORDER BY line_no)"
		"   FROM code_history h, code_lines_at(h.master, '.mailmap')"
		"  WHERE path = '.mailmap' AND EXISTS (SELECT FROM history_path"
		"          WHERE name = '.mailmap')), '')";
	g_autoptr(PGresult) text = db_query(db, sql, NULL, error);

	return text && authors_set_mailmap(db, "repository",
					   db_get_text(text, 0, 0), error);
}

/*
 * The anchors that a sync can have changed: the paths that the history knows,
 * and the digits that begin a commit which has come or gone. After a build,
 * all.
 */
static PGresult *
find_targets(Db *db, gint64 read, GError **error)
{
	static const char sql[] =
		"SELECT t.* FROM history_file f, LATERAL ("
		"    SELECT kind, value FROM anchor_targets"
		"     WHERE value = f.path AND kind = 'file' OFFSET 0) t"
		" WHERE f.generation = (SELECT live_generation())"
		" UNION"
		" SELECT t.* FROM history_commit c, LATERAL ("
		"    SELECT kind, value FROM anchor_targets"
		"     WHERE value BETWEEN left(c.sha, $2::integer) AND c.sha"
		"       AND starts_with(c.sha, value) AND kind = 'commit' OFFSET 0) t"
		" WHERE c.generation = (SELECT live_generation())"
		"   AND (c.id > $1 OR c.id = ANY (ARRAY(SELECT commit FROM link_commits)))";

	if (read == 0)
		return db_query(db, "SELECT kind, value FROM anchor_targets",
				NULL, error);
	return db_query(db, sql, DB_PARAMS(db_int(read), db_int(SHORTEST_SHA)),
			error);
}

static gboolean
refresh(Db *db, GError **error)
{
	static const char live_sql[] =
		"SELECT g.profile, g.stamp, g.last_commit, r.last_commit"
		"  FROM history_generation g"
		"  LEFT JOIN commit_mentions_read r USING (stamp)"
		" WHERE g.state = 'live'";
	static const char mark_sql[] =
		"WITH old AS (DELETE FROM commit_mentions_read)"
		" INSERT INTO commit_mentions_read VALUES ($1, $2)";
	g_autoptr(PGresult) live = db_query(db, live_sql, NULL, error);
	if (!live || PQntuples(live) == 0)
		return live != NULL;

	const Profile *profile = profile_get(db_get_text(live, 0, 0), error);
	gint64 last = db_get_int(live, 0, 2), read = db_get_int(live, 0, 3);
	if (!profile ||
	    (read == 0 &&
	     !db_script(db, "DELETE FROM commit_mentions", error)) ||
	    !read_commits(db, profile, read, last, error) ||
	    !db_exec(db, mark_sql,
		     DB_PARAMS(db_int(db_get_int(live, 0, 1)), db_int(last)),
		     error))
		return FALSE;

	g_autoptr(PGresult) targets = find_targets(db, read, error);
	return targets && resolve(db, targets, error) &&
	       read_mailmap(db, error) &&
	       fates_follow_history(db, read == 0, error) &&
	       (read > 0 ||
		db_script(db, "ANALYZE commit_mentions, anchor_targets",
			  error));
}

gboolean
links_refresh(Db *db, GError **error)
{
	return mail_take_turn(db, error) && refresh(db, error);
}
