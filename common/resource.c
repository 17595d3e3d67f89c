/*
 * common/resource.c - looking up a built-in file
 */
#include "common/resource.h"

#include <glib.h>

const Resource *
resource_find(const char *path)
{
	for (const Resource *resource = resources; resource->path; resource++)
		if (g_str_equal(resource->path, path))
			return resource;
	g_error("%s is not built in", path);
}
