#include "indexer/history/generation.h"

#include "common/error.h"
#include "indexer/git/repo.h"
#include "indexer/progress.h"

#define DROP_ATTEMPTS 10
#define DROP_PAUSE_MS 500

void
upstream_clear(Upstream *upstream)
{
	g_clear_pointer(&upstream->git_dir, g_free);
	g_clear_pointer(&upstream->url, g_free);
	g_clear_pointer(&upstream->main_branch, g_free);
}

gboolean
generation_get_upstream(Db *db, StoreState state, Upstream *upstream,
			GError **error)
{
	static const char sql[] =
		"SELECT s.git_dir, s.url, s.main_branch FROM history_source s"
		"  JOIN history_generation g ON g.id = s.generation WHERE g.state = $1";
	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(store_state_param(state)), error);

	if (rows && PQntuples(rows) > 0)
		*upstream = (Upstream){ g_strdup(db_get_text(rows, 0, 0)),
					g_strdup(db_get_text(rows, 0, 1)),
					g_strdup(db_get_text(rows, 0, 2)) };
	return rows != NULL;
}

gboolean
generation_set_upstream(Db *db, guint32 generation, const Upstream *upstream,
			GError **error)
{
	static const char sql[] =
		"WITH source AS ("
		"  INSERT INTO history_source (generation, git_dir, url, main_branch)"
		"  VALUES ($1, $2, $3, $5)"
		"  ON CONFLICT (generation) DO UPDATE SET git_dir = $2, url = $3, main_branch = $5)"
		"UPDATE history_generation SET url = $4, synced_at = now() WHERE id = $1";
	g_autofree char *public =
		upstream->url ? repo_public_url(upstream->url) : NULL;

	return db_exec(db, sql,
		       DB_PARAMS(db_int(generation), db_text(upstream->git_dir),
				 db_text(upstream->url), db_text(public),
				 db_text(upstream->main_branch)),
		       error);
}

static gboolean
digest_replacements(Store *store, const Source *source, gint64 *digest,
		    GError **error)
{
	const Replacements *replacements =
		source_reader(source, 0)->replacements;

	/* Most repositories have none, and a sync need not read the graph. */
	*digest = 0;
	if (replacements_are_none(replacements))
		return TRUE;

	const Graph *graph = store_graph(store, error);

	if (graph)
		*digest = (gint64)replacements_digest(replacements, graph);
	return graph != NULL;
}

gboolean
generation_set_replacements(Store *store, const Source *source, GError **error)
{
	gint64 digest;

	return digest_replacements(store, source, &digest, error) &&
	       db_exec(store->db,
		       "UPDATE history_source SET replacements = $2 WHERE generation = $1",
		       DB_PARAMS(db_int(store->generation), db_int(digest)),
		       error);
}

gboolean
generation_compare_replacements(Store *store, const Source *source,
				gboolean *differ, GError **error)
{
	g_autoptr(PGresult) row = store_query(
		store,
		"SELECT replacements FROM history_source WHERE generation = $1",
		NULL, error);
	gint64 digest;

	if (!row || !digest_replacements(store, source, &digest, error))
		return FALSE;
	*differ = digest != (PQntuples(row) ? db_get_int(row, 0, 0) : 0);
	return TRUE;
}

char *
upstream_name(const Upstream *upstream)
{
	g_autofree char *place = upstream->url ?
					 repo_public_url(upstream->url) :
					 g_strdup(upstream->git_dir);
	gsize length = strlen(place);

	while (length > 1 && place[length - 1] == '/')
		place[--length] = '\0';
	if (g_str_has_suffix(place, ".git"))
		place[length - strlen(".git")] = '\0';
	return g_path_get_basename(place);
}

gboolean
generation_unstage(Db *db, GError **error)
{
	return db_exec(db,
		       "UPDATE history_generation SET state = 'retired'"
		       " WHERE state = 'staged'",
		       NULL, error);
}

gboolean
generation_create(Db *db, const char *name, const char *const *paths,
		  const Profile *profile, GError **error)
{
	static const char sql[] =
		"WITH new AS ("
		"  INSERT INTO history_generation"
		"   (state, stamp, repo, paths, profile, version_prefixes)"
		"  VALUES ('staged', $1, $2, $3, $4, $5) RETURNING id)"
		"SELECT history_add_partitions(id) FROM new";
	const char *const *prefixes =
		profile_list(profile, "code", "version_prefixes");
	guint64 stamp = (guint64)g_random_int() << 31 ^ g_random_int();

	return generation_unstage(db, error) &&
	       db_exec(db, sql,
		       DB_PARAMS(db_int((gint64)stamp), db_text(name),
				 db_texts(paths, g_strv_length((GStrv)paths)),
				 db_text(profile_name(profile)),
				 db_texts(prefixes,
					  g_strv_length((GStrv)prefixes))),
		       error);
}

gboolean
generation_add_files(Db *db, guint32 generation, const Profile *profile,
		     GError **error)
{
	const char *const *patterns =
		profile_list(profile, "code", "subsystems");

	return db_exec(
		db, "SELECT history_add_files($1, $2)",
		DB_PARAMS(db_int(generation),
			  db_texts(patterns, g_strv_length((GStrv)patterns))),
		error);
}

gboolean
generation_install(Db *db, guint32 generation, GError **error)
{
	return db_exec(db,
		       "UPDATE history_generation SET state = 'retired' WHERE state = 'live'",
		       NULL, error) &&
	       db_exec(db,
		       "UPDATE history_generation SET state = 'live' WHERE id = $1",
		       DB_PARAMS(db_int(generation)), error);
}

gboolean
generation_drop_retired(Db *db, GError **error)
{
	/*
	 * New calls queue behind our request for the lock, so it must be brief.
	 */
	static const char sql[] =
		"SET LOCAL lock_timeout = '200ms';"
		"SELECT history_drop_retired() WHERE EXISTS"
		" (SELECT FROM history_generation WHERE state = 'retired')";

	for (int attempt = 0; attempt < DROP_ATTEMPTS; attempt++) {
		g_autoptr(GError) failure = NULL;

		if (db_script(db, sql, &failure))
			return TRUE;
		if (!g_error_matches(failure, ANNALS_ERROR,
				     ANNALS_ERROR_BUSY)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return FALSE;
		}
		g_usleep(DROP_PAUSE_MS * G_TIME_SPAN_MILLISECOND);
	}
	progress_say(
		"The old history is still being read; the next sync will drop it.");
	return TRUE;
}
