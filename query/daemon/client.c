/*
 * query/daemon/client.c - a command's side: finding a daemon, and asking it
 */
#include <errno.h>
#include <sys/file.h>
#include <sys/socket.h>

#include "common/cluster/cluster.h"
#include "common/config/config.h"
#include "common/db/connect.h"
#include "common/error.h"
#include "common/project/reader.h"
#include "common/tool/call.h"
#include "query/daemon/daemon.h"
#include "query/daemon/identity.h"
#include "query/daemon/message.h"

/* For one data folder. Each may come to hold ANNALS_CACHE_MB. */
#define MAX_DAEMONS 3

#define LOCK_PAUSE (2 * G_TIME_SPAN_MILLISECOND)

/*
 * The daemon works in "/". It would miss a relative root certificate, and libpq
 * may then trust any server.
 */
static gboolean
can_reach_database(const Project *project)
{
	if (reader_is_embedded(project))
		return cluster_check_exists(NULL);

	g_autofree char *url = reader_url(project, NULL);
	return url && !db_url_needs_working_folder(url);
}

/*
 * The other tools have no use for the cache: they run the caller's SQL, or
 * report on the process that runs them.
 */
static gboolean
is_worth_asking(const ToolCall *call)
{
	return config_bool("ANNALS_DAEMON") &&
	       call->tool->access == TOOL_SNAPSHOT &&
	       can_reach_database(call->project);
}

/* Until the folder is closed. The holder may be a suspended command. */
static gboolean
lock_folder(Descriptor folder)
{
	gint64 deadline = g_get_monotonic_time() +
			  DAEMON_TIMEOUT_SECONDS * G_TIME_SPAN_SECOND;

	while (flock(folder, LOCK_EX | LOCK_NB) != 0) {
		if (errno != EWOULDBLOCK || g_get_monotonic_time() > deadline)
			return FALSE;
		g_usleep(LOCK_PAUSE);
	}
	return TRUE;
}

/*
 * Runs just before exec(). A socket's peer is the process that called listen(),
 * and so that must be the daemon.
 */
static void
set_up_daemon(G_GNUC_UNUSED gpointer data)
{
	setsid();
	listen(STDIN_FILENO, SOMAXCONN);
}

/* On return its socket takes connections. GLib closes all other descriptors. */
static void
start_daemon(Descriptor folder, const char *name, GStrv environment)
{
	const char *argv[] = { OWN_PROGRAM, "annals", "daemon", "run", NULL };
	g_auto(GStrv) whole = g_environ_setenv(
		g_strdupv(environment), DAEMON_SOCKET_VARIABLE, name, TRUE);

	unlinkat(folder, name, 0);
	daemon_stop_others(folder, MAX_DAEMONS - 1);

	g_auto(Descriptor) listener = daemon_bind(folder, name);
	if (listener >= 0)
		g_spawn_async_with_fds("/", (char **)argv, whole,
				       G_SPAWN_FILE_AND_ARGV_ZERO |
					       G_SPAWN_STDOUT_TO_DEV_NULL |
					       G_SPAWN_STDERR_TO_DEV_NULL,
				       set_up_daemon, NULL, NULL, listener, -1,
				       -1, NULL);
}

static Descriptor
connect_or_start(void)
{
	g_auto(Descriptor) folder = daemon_open_folder(TRUE);

	if (folder < 0)
		return -1;

	g_auto(GStrv) environment = daemon_environment();
	g_autofree char *name = daemon_socket_name(environment);
	Descriptor connection = daemon_connect(folder, name);
	if (connection >= 0 || !lock_folder(folder))
		return connection;

	/* Another command may have started one while we waited. */
	connection = daemon_connect(folder, name);
	if (connection >= 0)
		return connection;
	start_daemon(folder, name, environment);
	return daemon_connect(folder, name);
}

static json_t *
ask(const ToolCall *call)
{
	g_auto(Descriptor) connection = connect_or_start();

	if (connection < 0)
		return NULL;

	g_autoptr(json_t) request =
		json_pack("{s:s,s:O,s:s,s:O,s:O,s:b}", "project",
			  project_name(call->project), "settings",
			  project_settings(call->project), "tool",
			  call->tool->name, "args", call->args, "notes",
			  call->notes, "for_person", call->for_person);
	json_t *reply = daemon_send(connection, request) ?
				daemon_receive(connection) :
				NULL;

	/* One that hangs would hold up every later command as well. */
	if (!reply)
		daemon_kill(connection);
	return reply;
}

static void
take_member(json_t **member, const json_t *reply, const char *key)
{
	json_decref(*member);
	*member = json_incref(json_object_get(reply, key));
}

json_t *
daemon_call_run(ToolCall *call, GError **error)
{
	g_autoptr(json_t) reply = is_worth_asking(call) ? ask(call) : NULL;

	if (!reply)
		return tool_call_run(call, error);
	take_member(&call->args, reply, "args");
	take_member(&call->notes, reply, "notes");
	take_member(&call->refusal, reply, "refusal");
	if (!json_object_get(reply, "result"))
		return fail_null(error, (int)json_get_int(reply, "code"), "%s",
				 json_get_text(reply, "message"));
	return json_incref(json_object_get(reply, "result"));
}
