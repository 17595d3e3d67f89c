/*
 * common/remove.h - removing files
 */
#pragma once

#include <glib.h>

/*
 * Removes a file, or a folder with all that is in it. It need not exist. A
 * link is removed, never followed.
 */
gboolean remove_tree(const char *path, GError **error);
