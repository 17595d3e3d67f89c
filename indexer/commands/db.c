/*
 * indexer/commands/db.c - annals-index db start, run, stop, status and url
 */
#include <stdio.h>

#include "common/cli/command.h"
#include "common/cluster/cluster.h"
#include "common/config/config.h"
#include "common/daemon/sockets.h"
#include "common/db/connect.h"
#include "common/error.h"
#include "common/project/reader.h"
#include "indexer/db/writer.h"
#include "indexer/progress.h"

/* The projects that have their databases in the embedded cluster. */
static GPtrArray *
list_embedded(void)
{
	GPtrArray *projects = projects_list(&(ProjectAccess){ 0 }, NULL);

	for (guint i = projects->len; i-- > 0;)
		if (!project_is_embedded(projects->pdata[i]))
			g_ptr_array_remove_index(projects, i);
	return projects;
}

static gboolean
check_embedded(GError **error)
{
	g_autoptr(GPtrArray) projects = list_embedded();

	return projects->len > 0 || project_is_embedded(project_in_use()) ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "ANNALS_DATABASE_URL is set, so the embedded database is not in use\n"
		    "hint: Unset it, or manage that PostgreSQL with its own tools.");
}

/* Starts the cluster, and migrates every project in it. */
static gboolean
prepare_embedded(GError **error)
{
	g_autoptr(GPtrArray) projects = list_embedded();

	if (!check_embedded(error))
		return FALSE;
	if (projects->len == 0)
		g_ptr_array_add(projects, project_in_use());
	for (guint i = 0; i < projects->len; i++) {
		project_use(projects->pdata[i]);

		g_autoptr(Db) db = writer_open(error);
		if (!db)
			return FALSE;
	}
	return TRUE;
}

static gboolean
start_run(G_GNUC_UNUSED const json_t *args, GError **error)
{
	if (!prepare_embedded(error))
		return FALSE;
	progress_say("The database is running.");
	return TRUE;
}

/* Clients that wait for the service must find their role and the schema. */
static gboolean
foreground_run(const json_t *args, GError **error)
{
	ClusterShare share = { .socket_dir = json_get_text(args, "socket_dir"),
			       .reader = json_get_text(args, "reader") };

	if (!share.socket_dir != !share.reader)
		return fail(error, ANNALS_ERROR_USAGE,
			    "--socket-dir and --reader go together");
	return prepare_embedded(error) &&
	       cluster_run(share.reader ? &share : NULL, error);
}

static gboolean
stop_run(G_GNUC_UNUSED const json_t *args, GError **error)
{
	daemon_stop_all();
	if (!check_embedded(NULL)) {
		progress_say(
			"No daemon is running now. The database of ANNALS_DATABASE_URL is left as it is.");
		return TRUE;
	}
	if (!cluster_stop(error))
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

	int major = cluster_major(error);
	int preferred = cluster_preferred_major();
	if (major && major < preferred)
		progress_say(
			"It stays on PostgreSQL %d. To move it to %d, see UPGRADING in \"man annals-index\".",
			major, preferred);
	return major != 0;
}

static char *
ready_reader_url(GError **error)
{
	g_autoptr(Db) db = NULL;

	if (project_is_embedded(project_in_use()) && !(db = writer_open(error)))
		return NULL;
	return reader_url(project_in_use(), error);
}

/* The URL ends up among psql's arguments, which any user can read. */
static gboolean
url_run(const json_t *args, GError **error)
{
	gboolean is_new = project_is_embedded(project_in_use()) &&
			  !cluster_check_exists(NULL);
	g_autofree char *url = json_get_bool(args, "writer") ?
				       writer_url(error) :
				       ready_reader_url(error);

	if (!url)
		return FALSE;

	/* A restore needs a new one, but a backup of it would be empty. */
	if (is_new)
		progress_warn(
			"there was no database in \"%s\", so this is a new one. If that is not the folder you meant, check ANNALS_DATA_DIR.",
			config_data_dir());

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

const Command db_run_command = {
	.name = "db run",
	.summary = "Run the embedded database in the foreground, as a service.",
	.description =
		"It is first created or migrated, and stopped if it already runs. The process then becomes PostgreSQL, which logs to standard error and stops on SIGINT.",
	.example =
		"annals-index db run --socket-dir /run/annals --reader annals-server",
	.params =
		(const ToolParam[]){
			{ .name = "socket_dir",
			  .type = PARAM_TEXT,
			  .placeholder = "DIR",
			  .help = "Listen in this folder too, for --reader." },
			{ .name = "reader",
			  .type = PARAM_TEXT,
			  .placeholder = "USER",
			  .help = "The one other user who may connect, and only as annals_reader." },
			{ 0 } },
	.run = foreground_run,
};

const Command db_stop_command = {
	.name = "db stop",
	.summary = "Stop the embedded database, and the daemons of annals.",
	.description = "With ANNALS_DATABASE_URL it stops only the daemons.",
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
	.params =
		(const ToolParam[]){
			{ .name = "writer",
			  .type = PARAM_BOOL,
			  .help = "Print the indexer's own URL instead, as for pg_dump. No migration is applied." },
			{ 0 } },
	.run = url_run,
};
