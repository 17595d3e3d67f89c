/*
 * common/db/connect.c - URLs, and the reader's connections
 */
#include "common/db/connect.h"

#include "common/cluster/cluster.h"
#include "common/config/config.h"
#include "common/db/schema.h"
#include "common/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PQconninfoOption, PQconninfoFree)

static void
drop_notice(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const char *message)
{
}

Db *
db_connect(const char *url, GError **error)
{
	/* The URL overrides what comes before it. */
	const char *keys[] = { "connect_timeout", "fallback_application_name",
			       "dbname", "client_encoding", NULL };
	const char *values[] = { "5", g_get_prgname(), url, "UTF8", NULL };
	PGconn *connection = PQconnectdbParams(keys, values, TRUE);

	if (PQstatus(connection) == CONNECTION_OK) {
		PQsetNoticeProcessor(connection, drop_notice, NULL);
		return db_adopt(connection);
	}

	const char *why = PQerrorMessage(connection);
	g_set_error(error, ANNALS_ERROR, ANNALS_ERROR_UNAVAILABLE,
		    "could not connect to the database: %.*s",
		    (int)strcspn(why, "\n"), why);
	PQfinish(connection);
	return NULL;
}

char *
db_url_get(const char *url, const char *key)
{
	g_autoptr(PQconninfoOption) options = PQconninfoParse(url, NULL);

	for (PQconninfoOption *at = options; at && at->keyword; at++)
		if (g_str_equal(at->keyword, key))
			return g_strdup(at->val);
	return NULL;
}

char *
db_url_set(const char *url, const char *key, const char *value)
{
	g_autoptr(PQconninfoOption) options = PQconninfoParse(url, NULL);
	GString *changed = g_string_new("postgresql://");
	char separator = '?';

	for (PQconninfoOption *at = options; at && at->keyword; at++) {
		const char *text =
			g_str_equal(at->keyword, key) ? value : at->val;

		if (!text)
			continue;
		g_string_append_printf(changed, "%c%s=", separator,
				       at->keyword);
		g_string_append_uri_escaped(changed, text, "/,", FALSE);
		separator = '&';
	}
	return g_string_free(changed, FALSE);
}

const char *
db_url_setting(const char *name, GError **error)
{
	const char *url = config_text(name);
	g_autoptr(PQconninfoOption) options = PQconninfoParse(url, NULL);

	if (options)
		return url;
	return fail_null(
		error, ANNALS_ERROR_INVALID,
		"%s is not a PostgreSQL connection URL\n"
		"hint: Write it as postgresql://USER@HOST:PORT/DATABASE.",
		name);
}

char *
reader_url(GError **error)
{
	if (config_text("ANNALS_READER_DATABASE_URL"))
		return g_strdup(
			db_url_setting("ANNALS_READER_DATABASE_URL", error));
	if (cluster_is_used())
		return cluster_url(READER_ROLE, error);

	const char *writer = db_url_setting("ANNALS_DATABASE_URL", error);
	if (!writer)
		return NULL;

	/* A database that is not named is the one with the user's name. */
	g_autofree char *database = db_url_get(writer, "dbname");
	if (!database && !g_getenv("PGDATABASE"))
		database = db_url_get(writer, "user");
	g_autofree char *named = db_url_set(writer, "dbname", database);
	g_autofree char *bare = db_url_set(named, "password", NULL);
	return db_url_set(bare, "user", READER_ROLE);
}

static Db *
connect_reader(const char *url, GError **error)
{
	gboolean embedded =
		cluster_is_used() && !config_text("ANNALS_READER_DATABASE_URL");

	if (embedded) {
		Db *db = db_connect(url, NULL);

		if (db || !cluster_start(error))
			return db;
	}

	g_autoptr(GError) failure = NULL;
	Db *db = db_connect(url, &failure);
	if (db)
		return db;
	return fail_null(
		error, ANNALS_ERROR_UNAVAILABLE, "%s\nhint: %s",
		failure->message,
		embedded ?
			"Run \"annals-index init\"." :
			"Check that PostgreSQL is running and that \"annals-index init\" has been run. If the reader needs a password, give it in ~/.pgpass or ANNALS_READER_DATABASE_URL.");
}

Db *
reader_open(GError **error)
{
	g_autofree char *url = reader_url(error);
	g_autoptr(Db) db = url ? connect_reader(url, error) : NULL;

	if (!db || !schema_check(db,
				 "SET search_path = annals, annals_store;"
				 "SET jit = off;"
				 "SET client_connection_check_interval = '1s';",
				 error))
		return NULL;
	return g_steal_pointer(&db);
}
