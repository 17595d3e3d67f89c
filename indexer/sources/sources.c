/*
 * indexer/sources/sources.c - adding and removing sources
 */
#include "indexer/sources/sources.h"

#include <stdlib.h>

#include "common/error.h"

Source *
source_load(Db *db, gint64 id, GError **error)
{
	g_autoptr(PGresult) rows = db_query(
		db,
		"SELECT name, config::text, created_at FROM source_configs WHERE id = $1",
		DB_PARAMS(db_int(id)), error);

	if (!rows)
		return NULL;

	Source *source = g_new(Source, 1);

	*source = (Source){ id, g_strdup(db_get_text(rows, 0, 0)),
			    json_loads(db_get_text(rows, 0, 1), 0, NULL),
			    db_get_time(rows, 0, 2) };
	return source;
}

void
source_free(Source *source)
{
	g_free(source->name);
	json_decref(source->config);
	g_free(source);
}

/* The name is a folder's in the download cache, and part of URLs. */
static gboolean
check_name(const char *name, GError **error)
{
	if (g_regex_match_simple("^[A-Za-z0-9][A-Za-z0-9._+-]{0,99}$", name,
				 G_REGEX_DOLLAR_ENDONLY, 0))
		return TRUE;
	return fail(
		error, ANNALS_ERROR_USAGE,
		"invalid source name \"%s\"\n"
		"hint: Use letters, digits, dots and hyphens, as in \"pgsql-hackers\".",
		name);
}

static gboolean
check_no_rival(Db *db, const char *kind, const char *name, GError **error)
{
	g_autoptr(PGresult) rows = db_query(
		db,
		"SELECT name, kind FROM sources"
		" WHERE name = $2 AND kind <> $1"
		"    OR name <> $2 AND kind = $1 AND kind = 'repository' AND enabled",
		DB_PARAMS(db_text(kind), db_text(name)), error);

	if (!rows || PQntuples(rows) == 0)
		return rows != NULL;
	if (g_str_equal(db_get_text(rows, 0, 0), name))
		return fail(error, ANNALS_ERROR_INVALID,
			    "source \"%s\" is already a %s\n"
			    "hint: Choose another name.",
			    name, db_get_text(rows, 0, 1));
	return fail(error, ANNALS_ERROR_INVALID,
		    "the repository is already \"%s\"\n"
		    "hint: A database holds one; remove that source first.",
		    db_get_text(rows, 0, 0));
}

gboolean
source_add(Db *db, const char *kind, const char *name, const json_t *config,
	   GError **error)
{
	/* The next discovery brings back the jobs that are still wanted. */
	static const char sql[] =
		"WITH source AS ("
		"  INSERT INTO source_configs (kind, name, config) VALUES ($1, $2, $3::jsonb)"
		"  ON CONFLICT (name) DO UPDATE"
		"  SET config = excluded.config, enabled = true RETURNING id)"
		"UPDATE jobs SET state = 'cancelled', attempts = 0,"
		"       run_after = '-infinity'"
		"  FROM source WHERE source_id = source.id AND state <> 'running'";

	if (!check_name(name, error) || !check_no_rival(db, kind, name, error))
		return FALSE;

	char *text = json_dumps(config, JSON_COMPACT);

	if (!text)
		return fail(
			error, ANNALS_ERROR_USAGE,
			"the arguments for source \"%s\" are not valid UTF-8",
			name);

	gboolean ok = db_exec(
		db, sql, DB_PARAMS(db_text(kind), db_text(name), db_text(text)),
		error);

	free(text);
	return ok;
}

gboolean
source_remove(Db *db, const char *name, GError **error)
{
	static const char sql[] =
		"WITH source AS ("
		"  UPDATE source_configs SET enabled = false WHERE name = $1 RETURNING id),"
		" cancelled AS ("
		"  UPDATE jobs SET state = 'cancelled' FROM source"
		"   WHERE source_id = source.id AND state IN ('queued', 'failed'))"
		"SELECT FROM source";

	if (!check_name(name, error))
		return FALSE;

	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(db_text(name)), error);

	if (!rows || PQntuples(rows) > 0)
		return rows != NULL;
	return fail(error, ANNALS_ERROR_NOT_FOUND,
		    "there is no source \"%s\"\n"
		    "hint: \"annals-index source list\" shows them.",
		    name);
}
