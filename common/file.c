/*
 * common/file.c - files that only their owner may read
 */
#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/error.h"
#include "common/remove.h"

static gboolean
fail_with_errno(const char *action, const char *path, GError **error)
{
	int cause = errno;

	return fail(
		error, ANNALS_ERROR_SYSTEM, "could not %s \"%s\": %s%s", action,
		path, g_strerror(cause),
		cause == ENOSPC || cause == EDQUOT ?
			"\nhint: Free some space; the next run goes on from here." :
			"");
}

int
file_create(const char *path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	int fd = g_mkdir_with_parents(folder, 0700) < 0 ?
			 -1 :
			 open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
			      0600);

	if (fd < 0)
		fail_with_errno("create", path, error);
	return fd;
}

gboolean
file_write(int fd, const char *path, Span bytes, GError **error)
{
	while (bytes.size) {
		gssize written = write(fd, bytes.data, bytes.size);

		if (written < 0 && errno != EINTR)
			return fail_with_errno("write", path, error);
		bytes = span_from(bytes, MAX(written, 0));
	}
	return TRUE;
}

gboolean
file_save(const char *path, Span bytes, GError **error)
{
	int fd = file_create(path, error);
	gboolean ok = fd >= 0 && file_write(fd, path, bytes, error);

	if (fd >= 0)
		close(fd);
	return ok;
}

gboolean
file_rename(const char *from, const char *to, GError **error)
{
	return rename(from, to) == 0 || fail_with_errno("replace", to, error);
}

GPtrArray *
file_list(const char *folder)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
	const char *name;

	while (dir && (name = g_dir_read_name(dir)))
		g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
	return paths;
}

gboolean
file_remove_all(const char *start, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(start);
	g_autoptr(GPtrArray) paths = file_list(folder);

	for (guint i = 0; i < paths->len; i++)
		if (g_str_has_prefix(paths->pdata[i], start) &&
		    !remove_tree(paths->pdata[i], error))
			return FALSE;
	return TRUE;
}
