/*
 * common/cluster/notify.c - the protocol of sd_notify(3)
 */
#include "common/cluster/notify.h"

#include <libpq-fe.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cluster/cluster.h"
#include "common/cluster/place.h"
#include "common/error.h"

/* PostgreSQL logs each attempt that comes too early. */
#define POLL_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)

#define MAX_BARRIER_WAIT_MS 30000

/* Returns the socket, or -1. */
static int
connect_to_manager(const char *name)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	gsize length = MIN(strlen(name), sizeof address.sun_path);
	int fd = socket(AF_UNIX, SOCK_DGRAM, 0);

	memcpy(address.sun_path, name, length);
	if (*name == '@')
		address.sun_path[0] = '\0';
	return connect(fd, (struct sockaddr *)&address,
		       offsetof(struct sockaddr_un, sun_path) + length) == 0 ?
		       fd :
		       -1;
}

/*
 * systemd tells a message's unit from its sender, who must still be alive then.
 * It closes the pipe that it is sent once it has read all that came before.
 */
static void
wait_until_read(int manager)
{
	static char text[] = "BARRIER=1";
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(int))];
	} rights = { .header = { .cmsg_len = CMSG_LEN(sizeof(int)),
				 .cmsg_level = SOL_SOCKET,
				 .cmsg_type = SCM_RIGHTS } };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ text, strlen(text) },
		.msg_iovlen = 1,
		.msg_control = &rights,
		.msg_controllen = sizeof rights,
	};
	int ends[2];

	if (pipe(ends) != 0)
		return;
	memcpy(CMSG_DATA(&rights.header), &ends[1], sizeof(int));
	sendmsg(manager, &message, 0);
	close(ends[1]);
	poll(&(struct pollfd){ .fd = ends[0] }, 1, MAX_BARRIER_WAIT_MS);
}

static void
watch_server(GPid server, const char *url, const char *manager_name)
{
	static const char ready[] = "READY=1";

	/* One is the cluster's lock, which would hold up every command. */
	closefrom(STDERR_FILENO + 1);
	do {
		g_usleep(POLL_INTERVAL);
		if (!pg_program_is_alive(server))
			return;
	} while (PQping(url) != PQPING_OK);

	int manager = connect_to_manager(manager_name);
	if (manager >= 0 && send(manager, ready, strlen(ready), 0) > 0)
		wait_until_read(manager);
}

gboolean
cluster_notify_when_ready(GError **error)
{
	const char *manager_name = g_getenv("NOTIFY_SOCKET");
	if (!manager_name)
		return TRUE;

	g_autofree char *url =
		cluster_url(CLUSTER_HOME, CLUSTER_SUPERUSER, error);
	if (!url)
		return FALSE;

	/* A grandchild: PostgreSQL takes the death of any child for a crash. */
	GPid server = getpid(), child = fork();
	if (child == 0) {
		GPid watcher = fork();

		if (watcher == 0)
			watch_server(server, url, manager_name);
		_exit(watcher < 0);
	}

	int status;
	if (child > 0 && waitpid(child, &status, 0) == child && status == 0)
		return TRUE;
	return fail(
		error, ANNALS_ERROR_SYSTEM,
		"could not start the process that tells systemd when the database is ready\n"
		"hint: Check the limits on processes and memory.");
}
