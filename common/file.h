/*
 * common/file.h - files that only their owner may read
 *
 * Downloaded mail is kept in these, since it holds addresses.
 */
#pragma once

#include "common/span.h"

/* Empties or creates the file, and its folders. Returns a descriptor or -1. */
int file_create(const char *path, GError **error);

/* "path" is for the error. */
gboolean file_write(int fd, const char *path, Span bytes, GError **error);

/* Creates the file with these contents. */
gboolean file_save(const char *path, Span bytes, GError **error);

gboolean file_rename(const char *from, const char *to, GError **error);

/* The paths in a folder, which need not exist. */
GPtrArray *file_list(const char *folder);

/* Removes the files of one folder whose paths begin with "start". */
gboolean file_remove_all(const char *start, GError **error);
