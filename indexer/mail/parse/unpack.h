/*
 * indexer/mail/parse/unpack.h - the files in an attached archive
 */
#pragma once

#include "common/span.h"

struct archive;

/* A libarchive reader of gzip, bzip2, xz, zstd and compress, in process. */
struct archive *unpack_reader_new(void);

/* Whether the bytes begin like one of those, or like tar, zip or 7z. */
gboolean unpack_recognizes(Span bytes);

/* "name" is NULL for what was only compressed. FALSE ends the unpacking. */
typedef gboolean (*UnpackFunc)(const char *name, Span bytes, gpointer data);

/*
 * Calls "func" for each regular file, and takes its size off *bytes_left.
 * Fails once that is used up, or at damage; earlier files stand.
 */
gboolean unpack(Span bytes, gsize *bytes_left, UnpackFunc func, gpointer data,
		GError **error);
