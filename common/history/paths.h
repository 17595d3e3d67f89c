/*
 * common/history/paths.h - every path that a file has had
 */
#pragma once

#include "common/history/store.h"

typedef struct {
	Cached cached;
	guint32 count;
	const char **names; /* by id; exact bytes */
	PathId *sorted;	    /* in git's order, which is that of the bytes */
	char *storage;
} Paths;

/* Borrowed from the store. */
const Paths *store_paths(Store *store, GError **error);

/* "" for an id that is not in use, as a damaged row could give. */
static inline const char *
paths_name(const Paths *paths, PathId id)
{
	return id <= paths->count ? paths->names[id] : "";
}

/* 0 if no file ever had it. */
PathId paths_find(const Paths *paths, const char *name);

/* Where in "sorted" the first name that is not before "name" is. */
guint32 paths_position(const Paths *paths, const char *name);

/* Whether "path" is "folder" or lies below it. "" is the top of the tree. */
gboolean path_is_within(const char *path, const char *folder);
