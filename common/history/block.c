#include "common/history/block.h"

#include "common/history/checksum.h"

void
tags_pack(GByteArray *out, const Tag *tags, guint count)
{
	Tag last = { 0 };

	for (guint i = 0; i < count; last = tags[i++]) {
		pack_uint(out, tags[i].count);
		pack_int(out, (gint64)tags[i].commit - last.commit);
		pack_int(out, (gint64)tags[i].path - last.path);
		pack_uint(out, tags[i].line);
	}
}

guint32
tags_unpack(Unpacker in, Tag *tags, guint32 lines, CommitId last_commit)
{
	Tag tag = { 0 };
	guint32 count = 0;
	guint64 covered = 0;

	while (unpack_more(&in) && covered <= lines) {
		tag.first = (guint16)covered;
		tag.count = (guint16)unpack_uint(&in);
		tag.commit += (guint32)unpack_int(&in);
		tag.path += (guint32)unpack_int(&in);
		tag.line = (guint32)unpack_uint(&in);
		covered += tag.count;
		if (tag.commit == 0 || tag.commit > last_commit)
			unpack_reject(&in);
		if (!in.damaged)
			tags[count++] = tag;
	}
	return !in.damaged && covered == lines ? count : 0;
}

void
removals_pack(GByteArray *out, const Removal *removals, guint count)
{
	Removal last = { 0 };

	for (guint i = 0; i < count; last = removals[i++]) {
		pack_uint(out, removals[i].count);
		pack_int(out, (gint64)removals[i].commit - last.commit);
		pack_int(out, (gint64)removals[i].path - last.path);
		pack_uint(out, removals[i].first);
	}
}

gboolean
removals_unpack(Unpacker in, GArray *removals, CommitId last_commit)
{
	Removal removal = { 0 };

	while (unpack_more(&in)) {
		removal.count = (guint16)unpack_uint(&in);
		removal.commit += (guint32)unpack_int(&in);
		removal.path += (guint32)unpack_int(&in);
		removal.first = (guint16)unpack_uint(&in);
		if (removal.commit == 0 || removal.commit > last_commit)
			unpack_reject(&in);
		g_array_append_val(removals, removal);
	}
	return !in.damaged;
}

gint64
block_checksum(BlockId id, const guint8 *tags, gsize tags_size,
	       const char *text, gsize size)
{
	return ROW_CHECKSUM(text, size, ROW_CHECKSUM(tags, tags_size, id));
}

Tag
block_tag(const Block *block, guint32 index)
{
	guint32 low = 0, high = block->tag_count;

	while (high - low > 1) {
		guint32 middle = (low + high) / 2;

		if (block->tags[middle].first <= index)
			low = middle;
		else
			high = middle;
	}

	Tag tag = block->tags[low];
	return (Tag){ (guint16)index, 1, tag.commit, tag.path,
		      tag.line + index - tag.first };
}

static void
block_clear(gpointer block)
{
	lines_clear(&((Block *)block)->lines);
}

/* NULL if the row is damaged. */
static Block *
block_from_row(const Store *store, const PGresult *rows, int row)
{
	BlockId id = db_get_int(rows, row, 0);
	gsize tags_size = 0, size = 0;
	const guint8 *packed = db_get_bytes(rows, row, 2, &tags_size);
	const char *content = (const char *)db_get_bytes(rows, row, 3, &size);

	if (block_checksum(id, packed, tags_size, content, size) !=
	    db_get_int(rows, row, 1))
		return NULL;

	/* A packed tag takes at least four bytes. */
	gsize tags_room = tags_size / 4 * sizeof(Tag);
	Block *block =
		cached_new(sizeof *block + tags_room + size, block_clear);
	Tag *tags = (Tag *)(block + 1);

	lines_init(&block->lines,
		   memcpy((char *)tags + tags_room, content, size), size);
	block->cached.size +=
		MAX(block->lines.count, size / 32) * sizeof(guint32);
	block->id = id;
	block->tags = tags;
	block->tag_count = tags_unpack(unpacker(packed, tags_size), tags,
				       block->lines.count, store->last_commit);
	if (block->tag_count == 0)
		g_clear_pointer(&block, cached_unref);
	return block;
}

static gboolean
load_blocks(Store *store, const Ids *ids, GPtrArray *blocks, GError **error)
{
	static const char sql[] =
		"SELECT id, checksum, tags, content FROM history_block"
		" WHERE generation = $1 AND id = ANY ($2)";
	g_autoptr(PGresult) rows = store_query(store, sql, ids, error);

	if (!rows)
		return FALSE;
	for (int i = 0; i < PQntuples(rows); i++)
		blocks->pdata[ids_position(ids, db_get_int(rows, i, 0))] =
			block_from_row(store, rows, i);
	return TRUE;
}

GPtrArray *
store_blocks(Store *store, const Ids *ids, gboolean keep, GError **error)
{
	return store_load_many(store, CACHED_BLOCK, ids_data(ids), ids->len,
			       load_blocks, keep, error);
}

static void
removals_clear(gpointer removals)
{
	g_array_unref(((BlockRemovals *)removals)->removals);
}

static gboolean
load_removals(Store *store, const Ids *ids, GPtrArray *values, GError **error)
{
	static const char sql[] =
		"SELECT block, removals, sync, checksum FROM history_removal"
		" WHERE generation = $1 AND block = ANY ($2)";
	g_autoptr(PGresult) rows = store_query(store, sql, ids, error);

	if (!rows)
		return FALSE;
	for (guint i = 0; i < ids->len; i++) {
		BlockRemovals *none = cached_new(sizeof *none, removals_clear);

		none->removals = g_array_new(FALSE, FALSE, sizeof(Removal));
		values->pdata[i] = none;
	}

	for (int i = 0; i < PQntuples(rows); i++) {
		BlockId id = db_get_int(rows, i, 0);
		BlockRemovals *value = values->pdata[ids_position(ids, id)];
		gsize size = 0;
		const guint8 *packed = db_get_bytes(rows, i, 1, &size);

		if (ROW_CHECKSUM(packed, size, id, db_get_int(rows, i, 2)) !=
			    db_get_int(rows, i, 3) ||
		    !removals_unpack(unpacker(packed, size), value->removals,
				     store->last_commit))
			return store_damaged(error, "removals of block", id);
		value->cached.size += size * sizeof(Removal) / 3;
	}
	return TRUE;
}

/* A block whose row was lost would seem to have all its lines still. */
static gpointer
count_removal_rows(Store *store, GError **error)
{
	static const char sql[] =
		"SELECT count(*) FROM history_removal WHERE generation = $1";
	g_autoptr(PGresult) row = store_query(store, sql, NULL, error);

	if (!row)
		return NULL;
	if (db_get_int(row, 0, 0) == store->removal_rows)
		return cached_new(sizeof(Cached), NULL);
	store_damaged(error, "a removal up to block", store->last_block);
	return NULL;
}

GPtrArray *
store_removals(Store *store, const Ids *ids, GError **error)
{
	if (!store_keep(store, CACHED_REMOVALS_COUNTED, count_removal_rows,
			error))
		return NULL;
	return store_load_many(store, CACHED_REMOVALS, ids_data(ids), ids->len,
			       load_removals, TRUE, error);
}
