/*
 * common/cluster/server.c - starting and stopping the embedded database
 */
#include <fcntl.h>
#include <libpq-fe.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/cluster/cluster.h"
#include "common/cluster/notify.h"
#include "common/cluster/place.h"
#include "common/cluster/share.h"
#include "common/cluster/version.h"
#include "common/error.h"

#define POLL_INTERVAL (5 * G_TIME_SPAN_MILLISECOND)

/* Recovery after a crash, and the last checkpoint, can take minutes. */
#define START_STOP_TIMEOUT (10 * G_TIME_SPAN_MINUTE)

#define MAX_LOG_SIZE (1 << 20)

static int
open_log(const char *path, GError **error)
{
	struct stat status;

	if (stat(path, &status) == 0 && status.st_size > MAX_LOG_SIZE) {
		g_autofree char *old = g_strconcat(path, ".old", NULL);

		rename(path, old);
	}

	int fd = open(path,
		      O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
		      0644);
	if (fd < 0)
		cluster_fail_errno(error, "open", path);
	return fd;
}

static gboolean
spawn_server(const char *folder, const char *log, GPid *pid, GError **error)
{
	g_autofree char *data = g_build_filename(folder, "data", NULL);
	g_autofree char *postgres = cluster_find_postgres(error);
	Account account;

	if (!postgres || !cluster_owner(&account, error))
		return FALSE;

	int log_fd = open_log(log, error);
	if (log_fd < 0)
		return FALSE;

	const char *argv[] = { postgres, "-D", data, NULL };
	gboolean started = pg_program_detach(argv, account, log_fd, pid, error);
	close(log_fd);
	return started;
}

static gboolean
fail_to_start(const char *log, GError **error)
{
	g_autofree char *text = NULL;
	const char *why = NULL;

	if (g_file_get_contents(log, &text, NULL, NULL))
		why = g_strrstr(text, "FATAL:  ");
	why = why ? why + strlen("FATAL:  ") : "it does not answer";
	return fail(error, ANNALS_ERROR_UNAVAILABLE,
		    "could not start the database: %.*s\n"
		    "hint: Its log is \"%s\".",
		    (int)strcspn(why, "\n"), why, log);
}

gboolean
cluster_start(GError **error)
{
	if (!cluster_check_exists(error))
		return FALSE;

	g_auto(ClusterLock) lock = cluster_lock(error);
	g_autofree char *folder = lock >= 0 ? cluster_short_path(error) : NULL;
	g_autofree char *url =
		folder ? cluster_url(CLUSTER_HOME, CLUSTER_SUPERUSER, error) :
			 NULL;
	if (!url)
		return FALSE;

	g_autofree char *log = g_build_filename(folder, "server.log", NULL);
	gint64 deadline = g_get_monotonic_time() + START_STOP_TIMEOUT;
	GPid pid = 0;

	for (PGPing state; (state = PQping(url)) != PQPING_OK;) {
		if (state == PQPING_NO_ATTEMPT ||
		    g_get_monotonic_time() > deadline ||
		    (pid && !pg_program_is_alive(pid)))
			return fail_to_start(log, error);
		if (state == PQPING_NO_RESPONSE && !pid &&
		    !spawn_server(folder, log, &pid, error))
			return FALSE;
		g_usleep(POLL_INTERVAL);
	}
	return TRUE;
}

/* Asks the socket: the number in a stale postmaster.pid may be anyone's. */
gboolean
cluster_find_server(GPid *pid, GError **error)
{
	g_autofree char *folder = cluster_short_path(error);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct ucred peer;
	socklen_t size = sizeof peer;

	if (!folder)
		return FALSE;
	g_snprintf(address.sun_path, sizeof address.sun_path,
		   "%s" CLUSTER_SOCKET, folder);

	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return cluster_fail_errno(error, "connect to",
					  address.sun_path);
	gboolean listening =
		connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
		getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
	close(fd);
	*pid = listening ? peer.pid : -1;
	return TRUE;
}

/* The caller holds the lock. */
static gboolean
stop_server(GError **error)
{
	gint64 deadline = g_get_monotonic_time() + START_STOP_TIMEOUT;
	GPid pid = -1;

	if (!cluster_find_server(&pid, error))
		return FALSE;
	if (pid < 0)
		return TRUE;

	/* SIGINT is the fast shutdown. In another container, the pid is 0. */
	if (pid == 0 || kill(pid, SIGINT) != 0)
		return fail(
			error, ANNALS_ERROR_SYSTEM,
			"could not stop the database: its server is out of this user's reach\n"
			"hint: Stop it from where it was started.");
	while (pg_program_is_alive(pid)) {
		if (g_get_monotonic_time() > deadline)
			return fail(error, ANNALS_ERROR_SYSTEM,
				    "the database (process %d) does not stop",
				    pid);
		g_usleep(POLL_INTERVAL);
	}
	return TRUE;
}

gboolean
cluster_stop(GError **error)
{
	if (!cluster_check_exists(NULL))
		return TRUE;

	g_auto(ClusterLock) lock = cluster_lock(error);
	return lock >= 0 && stop_server(error);
}

static GStrv
foreground_command(const ClusterShare *share, GError **error)
{
	g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
	g_autofree char *postgres = cluster_find_postgres(error);
	g_autofree char *folder = cluster_place();
	g_autofree char *data = g_build_filename(folder, "data", NULL);

	if (!postgres)
		return NULL;
	g_strv_builder_add_many(argv, postgres, "-D", data, NULL);
	if (share && !cluster_share_options(share, argv, error))
		return NULL;
	return g_strv_builder_end(argv);
}

/*
 * A server that some command started on the side has no shared socket and no
 * supervisor, so it gives way, but only once all else has been checked.
 */
gboolean
cluster_run(const ClusterShare *share, GError **error)
{
	g_auto(ClusterLock) lock = cluster_lock(error);
	g_auto(GStrv) argv =
		lock >= 0 ? foreground_command(share, error) : NULL;
	Account account;

	return argv && cluster_owner(&account, error) && stop_server(error) &&
	       cluster_notify_when_ready(error) &&
	       pg_program_exec((const char *const *)argv, account, error);
}
