/*
 * common/remove.c - removing files
 */
#include "common/remove.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>

#include "common/error.h"

#define MAX_OPEN_FOLDERS 16

static int
remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
	     G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
	return remove(path);
}

gboolean
remove_tree(const char *path, GError **error)
{
	int flags = FTW_DEPTH | FTW_PHYS;

	if (nftw(path, remove_entry, MAX_OPEN_FOLDERS, flags) == 0 ||
	    errno == ENOENT)
		return TRUE;
	return fail(error, ANNALS_ERROR_SYSTEM, "could not remove \"%s\": %s",
		    path, g_strerror(errno));
}
