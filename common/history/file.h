/*
 * common/history/file.h - the text of a version, whole or in part
 */
#pragma once

#include "common/history/version.h"
#include "common/postings/chunk_index.h"

/* A version's lines, joined. One that is not text has none. */
typedef struct {
	Cached cached;
	FileInfo info;
	ChunkIndex *_Atomic chunk_index; /* NULL until file_chunk_index() */
	gsize size; /* every line here ends with a newline, the last one too */
	char text[];
} File;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(File, cached_unref)

/* The bytes that git has. */
static inline Span
file_bytes(const File *file)
{
	return (Span){ file->text, file->size ? file->info.size : 0 };
}

static inline void
file_lines(const File *file, Lines *lines)
{
	lines_init(lines, file->text, file_bytes(file).size);
}

/* Lends its index, made at the first call; NULL if the file is too small. */
const ChunkIndex *file_chunk_index(File *file);

/* A File for each id, in order. Their blocks are read, but not kept. */
GPtrArray *store_files(Store *store, const VersionId *ids, guint count,
		       GError **error);
File *store_file(Store *store, VersionId id, GError **error);

/* Blocks, to be found by id. */
typedef struct {
	Ids *ids;
	GPtrArray *blocks;
} BlockSet;

/* Takes over "ids", which may repeat and be in any order. */
gboolean block_set_load(BlockSet *set, Store *store, Ids *ids, gboolean keep,
			GError **error);
void block_set_clear(BlockSet *set);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlockSet, block_set_clear)

/* The block of a run, or NULL with ANNALS_ERROR_DAMAGED if it is too short. */
const Block *block_set_find(const BlockSet *set, Run run, GError **error);

/* A line that was seen in one of the blocks, without its newline. */
Span block_set_line(const BlockSet *set, Instance instance);

static inline Span
block_run_text(const Block *block, Run run)
{
	return span_between(lines_at(&block->lines, run.first),
			    lines_at(&block->lines, run.first + run.count));
}

typedef struct {
	Span text; /* without its newline */
	Instance instance;
	Tag tag;
} TaggedLine;

/* Some lines of a version, read from only the blocks that hold them. */
typedef struct {
	guint32 count;
	TaggedLine *lines;
	BlockSet blocks;
} Slice;

/* Lines from "start" up to but not including "end", counting from 0. */
Slice *store_slice(Store *store, const Version *version, guint32 start,
		   guint32 end, GError **error);
void slice_free(Slice *slice);

/* The commits that its tags name, sorted. */
Ids *slice_commits(const Slice *slice);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Slice, slice_free)
