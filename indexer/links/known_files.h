/*
 * indexer/links/known_files.h - all that the history has had at a path
 *
 * What a path has held changes only with a commit that changes that path.
 */
#pragma once

#include "common/history/store.h"
#include "common/span.h"

typedef struct KnownFiles KnownFiles;

/* It reads each file when first asked, and keeps four bytes for each line. */
KnownFiles *known_files_new(Store *store);
void known_files_free(KnownFiles *files);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KnownFiles, known_files_free)

/* The first digits of a blob's id; 0 if the text has too few. */
guint32 blob_key(Span hex);

guint32 line_key(Span line);

/* These lend a sorted list of such keys, for every version at the path. */
const Ids *known_blobs(KnownFiles *files, PathId path, GError **error);
const Ids *known_lines(KnownFiles *files, PathId path, GError **error);
