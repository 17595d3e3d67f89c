/*
 * indexer/commands/db.c - annals-index db start, stop, status and url
 */
#include <stdio.h>

#include "common/cli/command.h"
#include "common/cluster/cluster.h"
#include "common/db/connect.h"
#include "common/db/reader.h"
#include "common/error.h"
#include "indexer/db/writer.h"
#include "indexer/progress.h"

static gboolean
check_embedded(GError **error)
{
	return cluster_is_used() ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "ANNALS_DATABASE_URL is set, so the embedded database is not in use\n"
		    "hint: Unset it, or manage that PostgreSQL with its own tools.");
}

static gboolean
start_run(G_GNUC_UNUSED const json_t *args, GError **error)
{
	g_autoptr(Db) db = check_embedded(error) ? writer_open(error) : NULL;

	if (db)
		progress_say("The database is running.");
	return db != NULL;
}

static gboolean
stop_run(G_GNUC_UNUSED const json_t *args, GError **error)
{
	if (!check_embedded(error) || !cluster_stop(error))
		return FALSE;
	progress_say("The database is stopped.");
	return TRUE;
}

static gboolean
status_run(G_GNUC_UNUSED const json_t *args, GError **error)
{
	g_autofree char *place = cluster_place();
	GPid pid;

	if (!check_embedded(error) || !cluster_check_exists(error) ||
	    !cluster_find_server(&pid, error))
		return FALSE;
	if (pid < 0)
		return fail(error, ANNALS_ERROR_UNAVAILABLE,
			    "the database in \"%s\" is stopped\n"
			    "hint: Any command that needs it starts it.",
			    place);
	progress_say("The database in \"%s\" is running, as process %d.", place,
		     pid);
	return TRUE;
}

/* The URL ends up among psql's arguments, which any user can read. */
static gboolean
url_run(G_GNUC_UNUSED const json_t *args, GError **error)
{
	g_autoptr(Db) db = NULL;

	if (cluster_is_used() && !(db = writer_open(error)))
		return FALSE;

	g_autofree char *url = reader_url(error);
	if (!url)
		return FALSE;

	g_autofree char *password = db_url_get(url, "password");
	g_autofree char *bare = db_url_set(url, "password", NULL);
	puts(password ? bare : url);
	return TRUE;
}

const Command db_start_command = {
	.name = "db start",
	.summary = "Start the embedded database, creating it if there is none.",
	.run = start_run,
};

const Command db_stop_command = {
	.name = "db stop",
	.summary = "Stop the embedded database.",
	.run = stop_run,
};

const Command db_status_command = {
	.name = "db status",
	.summary = "Say where the embedded database is; exit 1 unless it runs.",
	.run = status_run,
};

const Command db_url_command = {
	.name = "db url",
	.summary =
		"Print the URL that connects as the reader, without a password.",
	.example = "psql \"$(annals-index db url)\"",
	.run = url_run,
};
