/*
 * common/daemon/sockets.c - finding, trusting and ending daemons
 */
#include "common/daemon/sockets.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "common/config/config.h"

typedef struct {
	char name[NAME_MAX + 1];
	gint64 used; /* in nanoseconds */
} Entry;

char *
daemon_folder(void)
{
	return g_build_filename(config_data_dir(), "daemon", NULL);
}

/* A folder that root left among another user's data would be in their way. */
static gboolean
owns_data_folder(void)
{
	struct stat status;

	return stat(config_data_dir(), &status) == 0 &&
	       status.st_uid == geteuid();
}

Descriptor
daemon_open_folder(gboolean create)
{
	g_autofree char *path = daemon_folder();
	struct stat status;

	if (create && config_make_data_dir(NULL) && owns_data_folder())
		mkdir(path, 0700);

	g_auto(Descriptor) folder =
		open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (folder < 0 || fstat(folder, &status) != 0 ||
	    status.st_uid != geteuid() || status.st_mode & (S_IRWXG | S_IRWXO))
		return -1;
	return g_steal_fd(&folder);
}

/*
 * By way of /proc, the address is short however long the folder's path is, and
 * leads to the very folder that was checked.
 */
static struct sockaddr_un
address_of(Descriptor folder, const char *name)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	g_snprintf(address.sun_path, sizeof address.sun_path,
		   "/proc/self/fd/%d/%s", folder, name);
	return address;
}

/* Anyone can read in /proc/net/unix the name that a socket was bound to. */
Descriptor
daemon_bind(Descriptor folder, const char *name)
{
	static const char first_name[] = "new";
	struct sockaddr_un address = address_of(folder, first_name);
	g_auto(Descriptor) fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	unlinkat(folder, first_name, 0);
	if (fd < 0 ||
	    bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
	    renameat(folder, first_name, folder, name) != 0)
		return -1;
	return g_steal_fd(&fd);
}

static gboolean
set_timeouts(Descriptor fd)
{
	struct timeval time = { .tv_sec = DAEMON_TIMEOUT_SECONDS };

	return setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &time, sizeof time) ==
		       0 &&
	       setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &time, sizeof time) == 0;
}

/* 0 if it is another user's, or out of sight in another container. */
static pid_t
own_peer(Descriptor connection)
{
	struct ucred peer;
	socklen_t size = sizeof peer;

	if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
		return 0;
	return peer.uid == geteuid() ? peer.pid : 0;
}

Descriptor
daemon_connect(Descriptor folder, const char *name)
{
	struct sockaddr_un address = address_of(folder, name);
	g_auto(Descriptor) fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || !set_timeouts(fd) ||
	    connect(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
	    !own_peer(fd))
		return -1;
	utimensat(folder, name, NULL, 0);
	return g_steal_fd(&fd);
}

Descriptor
daemon_accept(Descriptor listener)
{
	g_auto(Descriptor) fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

	return fd >= 0 && own_peer(fd) && set_timeouts(fd) ? g_steal_fd(&fd) :
							     -1;
}

void
daemon_kill(Descriptor connection)
{
	struct pollfd hang_up = { .fd = connection };
	pid_t pid = own_peer(connection);

	/* Once it has hung up, its number may be another process's. */
	if (pid && poll(&hang_up, 1, 0) == 0 && kill(pid, SIGKILL) == 0)
		poll(&hang_up, 1, DAEMON_TIMEOUT_SECONDS * 1000);
}

static int
compare_use(gconstpointer a, gconstpointer b)
{
	const Entry *left = a, *right = b;

	return (left->used < right->used) - (left->used > right->used);
}

/* The last used comes first. */
static GArray *
list_sockets(Descriptor folder)
{
	g_autoptr(GDir) dir =
		g_dir_open(address_of(folder, ".").sun_path, 0, NULL);
	GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		struct stat status;
		Entry entry;

		if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
		    !S_ISSOCK(status.st_mode))
			continue;
		g_strlcpy(entry.name, name, sizeof entry.name);
		entry.used = status.st_mtim.tv_sec * 1000000000 +
			     status.st_mtim.tv_nsec;
		g_array_append_val(entries, entry);
	}
	g_array_sort(entries, compare_use);
	return entries;
}

void
daemon_stop_others(Descriptor folder, guint kept)
{
	g_autoptr(GArray) entries = list_sockets(folder);

	for (guint i = kept; i < entries->len; i++) {
		const char *name = g_array_index(entries, Entry, i).name;
		g_auto(Descriptor) connection = daemon_connect(folder, name);

		unlinkat(folder, name, 0);
		if (connection >= 0)
			daemon_kill(connection);
	}
}

void
daemon_stop_all(void)
{
	g_auto(Descriptor) folder = daemon_open_folder(FALSE);

	if (folder >= 0)
		daemon_stop_others(folder, 0);
}
