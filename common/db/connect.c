/*
 * common/db/connect.c - connections and their URLs
 */
#include "common/db/connect.h"

#include "common/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PQconninfoOption, PQconninfoFree)

static void
drop_notice(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const char *message)
{
}

/* libpq gives a line for each address that it tried, and indents its advice. */
static char *
join_reasons(const char *message)
{
	g_auto(GStrv) lines = g_strsplit(message, "\n", 0);
	GString *reasons = g_string_new(NULL);

	for (char **line = lines; *line; line++)
		if (**line && **line != '\t')
			g_string_append_printf(reasons, "%s%s",
					       reasons->len ? "; " : "", *line);
	return g_string_free(reasons, FALSE);
}

Db *
db_connect(const char *url, GError **error)
{
	/*
	 * The URL overrides what comes before it. Keepalives tell within
	 * seconds, rather than hours, that a machine has gone.
	 */
	const char *keys[] = { "connect_timeout",	    "keepalives_idle",
			       "keepalives_interval",	    "keepalives_count",
			       "fallback_application_name", "dbname",
			       "client_encoding",	    NULL };
	const char *values[] = { "5", "5",    "2", "3", g_get_prgname(),
				 url, "UTF8", NULL };
	PGconn *connection = PQconnectdbParams(keys, values, TRUE);

	if (PQstatus(connection) == CONNECTION_OK) {
		PQsetNoticeProcessor(connection, drop_notice, NULL);
		return db_adopt(connection);
	}

	g_autofree char *why = join_reasons(PQerrorMessage(connection));
	g_set_error(error, ANNALS_ERROR, ANNALS_ERROR_UNAVAILABLE,
		    "could not connect to the database: %s", why);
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

gboolean
db_url_needs_working_folder(const char *url)
{
	static const char *const files[] = { "passfile", "sslcert",
					     "sslkey",	 "sslrootcert",
					     "sslcrl",	 "sslcrldir",
					     NULL };
	g_autoptr(PQconninfoOption) options = PQconninfoParse(url, NULL);

	for (PQconninfoOption *at = options; at && at->keyword; at++) {
		if (!g_strv_contains(files, at->keyword))
			continue;

		const char *path = at->val ? at->val : g_getenv(at->envvar);
		if (path && *path && *path != '/' &&
		    !g_str_equal(path, "system"))
			return TRUE;
	}
	return FALSE;
}

gboolean
db_url_check(const char *url, const char *setting, GError **error)
{
	g_autoptr(PQconninfoOption) options = PQconninfoParse(url, NULL);

	if (options)
		return TRUE;
	return fail(error, ANNALS_ERROR_INVALID,
		    "%s is not a PostgreSQL connection URL\n"
		    "hint: Write it as postgresql://USER@HOST:PORT/DATABASE.",
		    setting);
}
