/*
 * query/commands/daemon.c - annals daemon run and stop
 */
#include "query/daemon/daemon.h"

#include "common/daemon/sockets.h"
#include "query/commands/commands.h"
#include "query/tools/table.h"

static gboolean
run(G_GNUC_UNUSED const json_t *args, GError **error)
{
	return daemon_serve(query_tools, error);
}

static gboolean
stop(G_GNUC_UNUSED const json_t *args, G_GNUC_UNUSED GError **error)
{
	daemon_stop_all();
	return TRUE;
}

const Command daemon_run_command = {
	.name = "daemon run",
	.summary = "Keep the cache between commands. They start it themselves.",
	.description =
		"The daemon answers only its own user's commands, and only those of the same program and settings. It leaves after ANNALS_DAEMON_IDLE_SECONDS without one. With ANNALS_DAEMON=false, commands neither start nor ask it.",
	.run = run,
};

const Command daemon_stop_command = {
	.name = "daemon stop",
	.summary =
		"End the daemons of this data folder, and free their memory.",
	.run = stop,
};
