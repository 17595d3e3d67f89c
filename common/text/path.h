/*
 * common/text/path.h - paths as a repository and its patches spell them
 */
#pragma once

#include <string.h>

/* Borrowed: what follows the last slash, which may be nothing. */
static inline const char *
path_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
