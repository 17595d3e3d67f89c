/*
 * common/history/version.h - one state of one file, as runs of blocks' lines
 *
 * Most versions are stored as pieces of an earlier one, their base, with new
 * runs between. docs/storage.md gives the packed form.
 */
#pragma once

#include <sys/stat.h>

#include "common/diff/rename.h"
#include "common/history/block.h"

#define MODE_SUBMODULE 0160000

typedef enum {
	CONTENT_TEXT,
	CONTENT_BINARY,
	CONTENT_UNREADABLE, /* the clone lacked the blob */
} Content;

/* What is known of a version without its lines. */
typedef struct {
	guint8 blob[BLOB_ID_SIZE];
	guint32 mode;
	guint64 size;
	guint32 lines; /* 0 unless it is text */
	Content content;
	gboolean final_newline;
} FileInfo;

typedef struct {
	BlockId block;
	guint16 first, count;
} Run;

typedef struct {
	Cached cached;
	VersionId id;
	CommitId commit; /* that made it, and its path there */
	PathId path;
	FileInfo info;
	guint32 depth; /* how many bases lie under it */
	guint32 run_count;
	Run runs[];
} Version;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Version, cached_unref)

/* Lines of a block; or of the base, if "block" is 0. */
typedef struct {
	BlockId block;
	guint32 first, count;
} Piece;

/* Pieces of the base must be in its order, and not overlap. */
void pieces_pack(GByteArray *out, const Piece *pieces, guint count);

gint64 version_checksum(VersionId id, VersionId base, CommitId commit,
			PathId path, const FileInfo *info, const guint8 *pieces,
			gsize size);

/* Adds their Runs, and returns whether those make exactly "lines" lines. */
gboolean pieces_apply(Unpacker in, const Version *base, guint32 lines,
		      GArray *runs);

/* A Version for each id, in order. */
GPtrArray *store_versions(Store *store, const VersionId *ids, guint count,
			  GError **error);
Version *store_version(Store *store, VersionId id, GError **error);

/* One for each line, for the caller to g_free(). */
Instance *version_instances(const Version *version);

gboolean version_has(const Version *version, Instance instance);

/* Whether a tree search reads it: text, and neither a link nor a submodule. */
static inline gboolean
file_is_searchable(const FileInfo *info)
{
	return info->content == CONTENT_TEXT && S_ISREG(info->mode);
}

static inline const char *
file_kind(const FileInfo *info)
{
	return S_ISREG(info->mode) ? "file" :
	       S_ISLNK(info->mode) ? "symlink" :
				     "submodule";
}
