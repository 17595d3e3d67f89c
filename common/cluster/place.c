/*
 * common/cluster/place.c - where the embedded database is
 */
#include "common/cluster/place.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/cluster/cluster.h"
#include "common/config/config.h"
#include "common/error.h"

gboolean
cluster_fail_errno(GError **error, const char *verb, const char *path)
{
	return fail(error, ANNALS_ERROR_SYSTEM, "could not %s \"%s\": %s", verb,
		    path, g_strerror(errno));
}

char *
cluster_folder(void)
{
	return g_build_filename(config_data_dir(), "postgres", NULL);
}

char *
cluster_place(void)
{
	g_autofree char *folder = cluster_folder();
	char resolved[PATH_MAX];

	return g_strdup(realpath(folder, resolved) ? resolved : folder);
}

gboolean
cluster_check_exists(GError **error)
{
	g_autofree char *folder = cluster_folder();
	g_autofree char *mark = g_build_filename(folder, "data", NULL);

	if (access(mark, F_OK) == 0)
		return TRUE;
	if (errno != ENOENT)
		return cluster_fail_errno(error, "open the database in",
					  folder);
	return fail(
		error, ANNALS_ERROR_UNAVAILABLE,
		"there is no database in \"%s\"\n"
		"hint: Load one with \"annals-index history build\" or \"annals-index mail import\", or set ANNALS_DATA_DIR or ANNALS_DATABASE_URL.",
		config_data_dir());
}

/* Another user who owned the folder could lead us to a server of theirs. */
static gboolean
make_private_folder(const char *path, GError **error)
{
	struct stat status;

	if (mkdir(path, 0711) == 0)
		chmod(path, 0711);
	if (lstat(path, &status) != 0)
		return cluster_fail_errno(error, "create", path);
	if (S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
	    !(status.st_mode & (S_IWGRP | S_IWOTH)))
		return TRUE;
	return fail(
		error, ANNALS_ERROR_SYSTEM,
		"\"%s\" is not a folder of this user alone\n"
		"hint: Remove it, or use a data folder with a shorter path.",
		path);
}

/*
 * The socket stays in the cluster's folder and only a link is kept in /tmp. So
 * if a cleaner removes that, the next command makes it again.
 */
static char *
make_link(const char *folder, GError **error)
{
	g_autofree char *links = g_strdup_printf("/tmp/annals-%u", geteuid());
	g_autofree char *hash =
		g_compute_checksum_for_string(G_CHECKSUM_SHA256, folder, -1);
	g_autofree char *link = g_strdup_printf("%s/%.24s", links, hash);

	if (!make_private_folder(links, error))
		return NULL;
	if (symlink(folder, link) != 0 && errno != EEXIST) {
		cluster_fail_errno(error, "create", link);
		return NULL;
	}
	return g_steal_pointer(&link);
}

char *
cluster_short_path(GError **error)
{
	g_autofree char *folder = cluster_place();
	struct sockaddr_un address;

	/* libpq takes a comma for the start of another host. */
	if (strlen(folder) + sizeof CLUSTER_SOCKET > sizeof address.sun_path ||
	    strpbrk(folder, ",\r\n"))
		return make_link(folder, error);
	return g_steal_pointer(&folder);
}

char *
cluster_url(const char *database, const char *role, GError **error)
{
	g_autofree char *path = cluster_short_path(error);

	if (!path)
		return NULL;
	g_autofree char *host = g_uri_escape_string(path, "/", FALSE);
	return g_strdup_printf("postgresql:///%s?host=%s&port=" CLUSTER_PORT
			       "&user=%s",
			       database, host, role);
}

gboolean
cluster_owner(Account *account, GError **error)
{
	g_autofree char *folder = cluster_folder();
	struct stat status;

	if (stat(folder, &status) != 0)
		return cluster_fail_errno(error, "open the database in",
					  folder);
	*account = (Account){ status.st_uid, status.st_gid };
	return TRUE;
}

ClusterLock
cluster_lock(GError **error)
{
	g_auto(ClusterLock) fd =
		open(config_data_dir(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0 && TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) == 0)
		return g_steal_fd(&fd);
	cluster_fail_errno(error, "lock", config_data_dir());
	return -1;
}
