/*
 * query/daemon/server.c - the daemon's side: answering, and knowing when to go
 *
 * The main thread accepts connections and keeps the time. Each call runs on a
 * thread of its own.
 */
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "common/config/config.h"
#include "common/error.h"
#include "common/project/reader.h"
#include "common/tool/call.h"
#include "common/watchdog.h"
#include "query/daemon/daemon.h"
#include "query/daemon/identity.h"
#include "query/daemon/message.h"

#define LISTENER STDIN_FILENO
#define TICK_MS 500

/*
 * Connections are closed after so long without a call. DROP DATABASE waits 5
 * seconds for them to go.
 */
#define QUIET_TIME (2 * G_TIME_SPAN_SECOND)

/* What a call may take beyond its deadline, as to connect or to ask a model. */
#define MAX_OVERTIME (60 * G_TIME_SPAN_SECOND)

typedef struct {
	const Tool *const *tools;
	const char *socket_path;
	ino_t socket_inode;
	atomic_int calls;
	_Atomic gint64 last_call;	      /* when it ended */
	const Project *_Atomic first_project; /* to be asked for */
	atomic_bool serves_several, lost_database;
} Daemon;

typedef struct {
	Descriptor connection;
	ToolCall *call;
	gint64 stuck_from;
} Job;

/* A command hangs up when it is interrupted, and kills a silent daemon. */
static void
watch_job(gpointer data, gint64 now)
{
	const Job *job = data;
	struct pollfd hang_up = { .fd = job->connection };

	if (poll(&hang_up, 1, 0) > 0)
		tool_call_cancel(job->call);
	else if (now < job->stuck_from)
		daemon_send_heartbeat(job->connection);
}

/* The command may fare better alone. It can start the database, for one. */
static gboolean
is_ours_alone(const GError *failure)
{
	return failure->domain != ANNALS_ERROR ||
	       failure->code == ANNALS_ERROR_UNAVAILABLE ||
	       failure->code == ANNALS_ERROR_SYSTEM ||
	       failure->code == ANNALS_ERROR_CANCELLED;
}

/* NULL leaves the call to the command. */
static json_t *
run_call(Daemon *daemon, ToolCall *call)
{
	const Project *first = NULL;
	g_autoptr(GError) failure = NULL;

	if (!atomic_compare_exchange_strong(&daemon->first_project, &first,
					    call->project) &&
	    first != call->project)
		daemon->serves_several = TRUE;

	/*
	 * A command that connects checks the schema, and so this does for every
	 * call: a migration may have come between two. The loss of one database
	 * is no reason to give up what is cached of the others.
	 */
	if (!reader_probe(call->project, POOL_TOOLS, NULL)) {
		daemon->lost_database = !daemon->serves_several;
		return NULL;
	}

	json_t *result = tool_call_run(call, &failure);
	if (failure && is_ours_alone(failure))
		return NULL;

	json_t *reply = json_pack("{s:O,s:O,s:o*,s:O*}", "args", call->args,
				  "notes", call->notes, "result", result,
				  "refusal", call->refusal);
	if (failure) {
		json_put_int(reply, "code", failure->code);
		json_put_text(reply, "message", failure->message);
	}
	return reply;
}

static void
answer(Daemon *daemon, Descriptor connection)
{
	g_autoptr(json_t) request = daemon_receive(connection);
	const char *name = json_get_text(request, "tool");
	const Tool *tool = name ? tool_find(daemon->tools, name, NULL) : NULL;

	if (!tool)
		return;

	g_autoptr(ToolCall) call =
		tool_call_new_checked(tool, json_object_get(request, "args"),
				      json_object_get(request, "notes"));

	call->project = project_intern(json_get_text(request, "project"),
				       json_object_get(request, "settings"));

	gint64 seconds =
		project_int(call->project, "ANNALS_MCP_CALL_TIMEOUT_SECONDS");
	Job job = { connection, call,
		    g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND +
			    MAX_OVERTIME };
	Watch watch = { .check = watch_job, .data = &job };

	call->for_person = json_get_bool(request, "for_person");
	call->keeps_cache = TRUE;
	watchdog_add(&watch);
	g_autoptr(json_t) reply = run_call(daemon, call);
	watchdog_remove(&watch);
	if (reply)
		daemon_send(connection, reply);
}

/* A pool takes no NULL, and descriptor 0 is the listener's. */
static void
work(gpointer connection, gpointer data)
{
	Daemon *daemon = data;

	answer(daemon, GPOINTER_TO_INT(connection));
	close(GPOINTER_TO_INT(connection));
	daemon->last_call = g_get_monotonic_time();
	daemon->calls--;
}

/* A command that would have to queue is better off alone. */
static void
accept_call(Daemon *daemon, GThreadPool *workers)
{
	g_auto(Descriptor) connection = daemon_accept(LISTENER);

	if (connection < 0 || daemon->calls >= config_int("ANNALS_MCP_POOL"))
		return;
	daemon->calls++;
	g_thread_pool_push(workers, GINT_TO_POINTER(g_steal_fd(&connection)),
			   NULL);
}

/* 0 if nothing is there. */
static ino_t
inode_at(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 ? status.st_ino : 0;
}

static gboolean
has_socket(const Daemon *daemon)
{
	return inode_at(daemon->socket_path) == daemon->socket_inode;
}

static GTimeSpan
idle_time(const Daemon *daemon)
{
	return daemon->calls > 0 ? 0 :
				   g_get_monotonic_time() - daemon->last_call;
}

static void
accept_calls(Daemon *daemon, GThreadPool *workers)
{
	GTimeSpan max_idle =
		config_int("ANNALS_DAEMON_IDLE_SECONDS") * G_TIME_SPAN_SECOND;
	gboolean is_quiet = FALSE;

	do {
		struct pollfd listener = { .fd = LISTENER, .events = POLLIN };

		if (poll(&listener, 1, TICK_MS) > 0) {
			accept_call(daemon, workers);
			is_quiet = FALSE;
		} else if (!is_quiet && idle_time(daemon) > QUIET_TIME) {
			projects_close_idle();
			malloc_trim(0);
			is_quiet = TRUE;
		}
	} while (has_socket(daemon) && !daemon->lost_database &&
		 idle_time(daemon) < max_idle);
}

gboolean
daemon_serve(const Tool *const *tools, GError **error)
{
	const char *name = g_getenv(DAEMON_SOCKET_VARIABLE);
	g_autofree char *folder = daemon_folder();
	g_autofree char *path = g_build_filename(folder, name, NULL);
	Daemon daemon = { .tools = tools,
			  .socket_path = path,
			  .socket_inode = inode_at(path),
			  .last_call = g_get_monotonic_time() };

	if (!name || !daemon.socket_inode)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"the daemon was given no socket\n"
			"hint: A command such as \"annals search\" starts it.");

	/* Started as /proc/self/exe, it would show in top as "exe". */
	prctl(PR_SET_NAME, g_get_prgname());
	signal(SIGPIPE, SIG_IGN);
	reader_never_start_database();

	GThreadPool *workers =
		g_thread_pool_new(work, &daemon, -1, FALSE, NULL);
	accept_calls(&daemon, workers);

	/* While it listens, no command puts another socket in its place. */
	if (has_socket(&daemon))
		unlink(path);
	close(LISTENER);
	g_thread_pool_free(workers, FALSE, TRUE);
	projects_close_idle();
	return TRUE;
}
