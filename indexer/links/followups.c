/*
 * indexer/links/followups.c - what commit messages say of earlier commits
 */
#include "indexer/links/named_commits.h"
#include "indexer/links/stages.h"
#include "indexer/progress.h"

#define COMMITS_PER_ROUND 10000

typedef struct {
	GPtrArray *shas, *prefixes, *kinds;
	Ids *needs_common_file;
} Mentions;

static void
read_message(Mentions *mentions, const char *sha, Span message,
	     gboolean is_merge)
{
	g_autoptr(GArray) named = named_commits_find(message, is_merge);

	for (guint i = 0; i < named->len; i++) {
		const NamedCommit *commit =
			&g_array_index(named, NamedCommit, i);

		g_ptr_array_add(mentions->shas, (gpointer)sha);
		g_ptr_array_add(mentions->prefixes, span_dup(commit->prefix));
		g_ptr_array_add(mentions->kinds, (gpointer)commit->kind);
		ids_add(mentions->needs_common_file,
			commit->needs_common_file != 0);
	}
}

static gboolean
save(Store *store, const Mentions *mentions, GError **error)
{
	static const char sql[] =
		"INSERT INTO followup_links"
		" SELECT DISTINCT ON (m.sha, t.sha) m.sha, t.sha, sure.kind"
		"   FROM unnest($2, $3, $4, $5) m(sha, prefix, kind, needs_common_file)"
		"   JOIN history_commit c ON c.generation = $1 AND c.sha = m.sha,"
		"   LATERAL (SELECT min(sha) AS sha, min(id) AS id FROM history_commit"
		"             WHERE generation = $1 AND sha >= m.prefix"
		"               AND sha < m.prefix || 'g' AND id <> c.id"
		"               AND authored_at <= c.committed_at"
		"            HAVING count(*) = 1) t,"
		"   LATERAL (SELECT CASE WHEN needs_common_file = 0 OR EXISTS ("
		"                 SELECT path FROM history_change WHERE generation = $1 AND commit = c.id"
		"                 INTERSECT"
		"                 SELECT path FROM history_change WHERE generation = $1 AND commit = t.id)"
		"            THEN m.kind ELSE 'mentions' END OFFSET 0) sure(kind)"
		"  ORDER BY m.sha, t.sha, sure.kind <> 'reverts', sure.kind <> 'fixes'";

	return db_exec(store->db, sql,
		       DB_PARAMS(db_int(store->generation),
				 texts_param(mentions->shas),
				 texts_param(mentions->prefixes),
				 texts_param(mentions->kinds),
				 ids_param(mentions->needs_common_file)),
		       error);
}

static gboolean
read_round(Store *store, gint64 after, GError **error)
{
	static const char sql[] =
		"SELECT sha, message, cardinality(parents) > 1 FROM history_commit"
		" WHERE generation = $1 AND id > $2 AND id <= $3";
	g_autoptr(PGresult) rows =
		db_query(store->db, sql,
			 DB_PARAMS(db_int(store->generation), db_int(after),
				   db_int(MIN(after + COMMITS_PER_ROUND,
					      store->last_commit))),
			 error);
	g_autoptr(GPtrArray) shas = g_ptr_array_new();
	g_autoptr(GPtrArray) prefixes = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) kinds = g_ptr_array_new();
	g_autoptr(Ids) needs_common_file = ids_new();
	Mentions mentions = { shas, prefixes, kinds, needs_common_file };

	for (int row = 0; rows && row < PQntuples(rows); row++)
		read_message(&mentions, db_get_text(rows, row, 0),
			     span_of(db_get_text(rows, row, 1)),
			     db_get_bool(rows, row, 2));
	progress_advance(PQntuples(rows));
	return rows && save(store, &mentions, error);
}

/* After a rebase, the SHA in a revert's message is no longer any commit's. */
static gboolean
add_reverts_by_subject(Store *store, CommitId read, GError **error)
{
	static const char sql[] =
		"WITH revert AS MATERIALIZED ("
		"  SELECT id, sha, branch,"
		"         substring(subject FROM '^Revert \"(.*)\"\\.?$') AS subject"
		"    FROM history_commit c WHERE generation = $1 AND id > $2 AND id <= $3"
		"     AND starts_with(subject, 'Revert \"') AND NOT EXISTS"
		"         (SELECT FROM followup_links WHERE sha = c.sha AND kind <> 'mentions')),"
		" named AS MATERIALIZED ("
		"  SELECT id, sha, branch, subject FROM history_commit WHERE generation = $1"
		"     AND (subject IN (SELECT subject FROM revert)) IS TRUE"
		"     AND EXISTS (SELECT FROM revert))"
		" INSERT INTO followup_links SELECT DISTINCT ON (c.sha) c.sha, t.sha, 'reverts'"
		"   FROM revert c JOIN named t ON t.subject = c.subject AND t.id < c.id"
		"  ORDER BY c.sha, t.branch IS DISTINCT FROM c.branch, t.id DESC"
		" ON CONFLICT (sha, target_sha) DO UPDATE SET kind = 'reverts'";

	return db_exec(store->db, sql,
		       DB_PARAMS(db_int(store->generation), db_int(read),
				 db_int(store->last_commit)),
		       error);
}

gboolean
followups_add(Store *store, CommitId read, GError **error)
{
	progress_start("reading commit messages", store->last_commit - read);
	for (gint64 after = read; after < store->last_commit;
	     after += COMMITS_PER_ROUND)
		if (!read_round(store, after, error))
			return FALSE;
	return read >= store->last_commit ||
	       add_reverts_by_subject(store, read, error);
}
