/*
 * common/history/block.h - lines, with the commits that added and removed them
 *
 * A block holds lines of one lineage, in the order in which commits added
 * them, each ending with a newline. docs/storage.md gives the packed forms.
 */
#pragma once

#include "common/history/store.h"
#include "common/pack.h"
#include "common/text/lines.h"

/* A block is closed once it reaches this, so it has no more lines than that. */
#define BLOCK_BYTES 16384

/* A line's identity: its block, and its place there. Never 0. */
typedef guint64 Instance;

static inline Instance
instance_at(BlockId block, guint32 index)
{
	return (Instance)block << 16 | index;
}

static inline BlockId
instance_block(Instance instance)
{
	return (BlockId)(instance >> 16);
}

static inline guint32
instance_index(Instance instance)
{
	return instance & 0xffff;
}

/* Consecutive lines of a block that one commit added to one file. */
typedef struct {
	guint16 first, count;
	CommitId commit;
	PathId path;
	guint32 line; /* of the first, in that commit's file, from 0 */
} Tag;

/* Consecutive lines of a block that one commit removed from one file. */
typedef struct {
	guint16 first, count;
	CommitId commit;
	PathId path; /* after the commit, unless that deleted the file */
} Removal;

static inline gboolean
removal_covers(const Removal *removal, guint32 index)
{
	return index >= removal->first &&
	       index - removal->first < removal->count;
}

/* How the diff that git shows for a file differs from its tags and removals. */
typedef enum {
	REGULAR,
	IRREGULAR_LINES, /* it has other lines */
	IRREGULAR_PAIR,	 /* it is from another old file, or from none */
} Irregularity;

typedef struct {
	Cached cached;
	BlockId id;
	Lines lines;
	guint32 tag_count;
	const Tag *tags;
} Block;

typedef struct {
	Cached cached;
	GArray *removals;
} BlockRemovals;

void tags_pack(GByteArray *out, const Tag *tags, guint count);
void removals_pack(GByteArray *out, const Removal *removals, guint count);
gint64 block_checksum(BlockId id, const guint8 *tags, gsize tags_size,
		      const char *text, gsize size);

/*
 * "tags" needs room for one in every four bytes. Returns how many there were,
 * or 0 unless they cover "lines" exactly.
 */
guint32 tags_unpack(Unpacker in, Tag *tags, guint32 lines,
		    CommitId last_commit);
gboolean removals_unpack(Unpacker in, GArray *removals, CommitId last_commit);

/* The tag of line "index", narrowed to that line. */
Tag block_tag(const Block *block, guint32 index);

/*
 * A Block for each id, in order. A scan that will not come back to them should
 * not "keep" them, which would push more useful things out of the cache.
 */
GPtrArray *store_blocks(Store *store, const Ids *ids, gboolean keep,
			GError **error);

/* The BlockRemovals of each, unreachable commits included. */
GPtrArray *store_removals(Store *store, const Ids *ids, GError **error);
