/*
 * indexer/history/blob.h - files' contents, read from git and cut into lines
 */
#pragma once

#include "common/history/version.h"
#include "indexer/history/treediff.h"

typedef struct {
	git_oid id;
	guint64 size;
	Content content;
	Lines lines; /* none, unless it is text */
	git_odb_object *object;
	char *made_up; /* the line that git diff shows for a submodule */
} Blob;

/* The last few that were read: a change's new side is the next one's old. */
typedef struct {
	const Reader *reader;
	Blob *recent[4];
} BlobCache;

/*
 * Never fails: an absent file is an empty text, and a blob that the clone
 * lacks is CONTENT_UNREADABLE.
 */
Blob *blob_read(BlobCache *cache, const GitFile *file);
void blob_unref(Blob *blob);
void blob_cache_clear(BlobCache *cache);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Blob, blob_unref)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlobCache, blob_cache_clear)

FileInfo blob_info(const Blob *blob, guint32 mode);
