/*
 * indexer/history/lineages.c - weaves the lineages on every core
 *
 * Each thread stores what it has woven before it takes the next lineage, so
 * that only a few are ever in memory.
 */
#include "common/history/checksum.h"
#include "common/parallel.h"
#include "indexer/db/copy.h"
#include "indexer/history/index.h"
#include "indexer/history/weave.h"
#include "indexer/progress.h"

typedef struct {
	Update *update;
	GPtrArray *families; /* each a GPtrArray of Change */
	GHashTable *stored;

	GMutex lock; /* for the connection, the block ids and all below */
	Copy *blocks, *versions, *removals;
	IndexWriter *index;
	GByteArray *packed;
} WeaveWriter;

static int
compare_largest_first(gconstpointer a, gconstpointer b)
{
	guint left = (*(GPtrArray *const *)a)->len;
	guint right = (*(GPtrArray *const *)b)->len;

	return (left < right) - (left > right);
}

/* Largest first, so that no thread is left with a long one at the end. */
static GPtrArray *
group_by_family(const Update *update, Ids *inputs, guint64 *total)
{
	GPtrArray *families = g_ptr_array_new_with_free_func(
		(GDestroyNotify)g_ptr_array_unref);
	g_autofree GPtrArray **by_id =
		g_new0(GPtrArray *, update->families->len);

	for (guint i = 0; i < update->commits->len; i++) {
		NewCommit *commit =
			&g_array_index(update->commits, NewCommit, i);

		for (guint32 j = 0; j < commit->change_count; j++) {
			Change *change = &commit->changes[j];
			GPtrArray **family = &by_id[change->lineage];

			if (!change->is_fresh && !change->is_shown)
				continue;
			if (!*family) {
				*family = g_ptr_array_new();
				g_ptr_array_add(families, *family);
			}
			g_ptr_array_add(*family, change);
			weave_list_inputs(change, inputs);
			(*total)++;
		}
	}
	g_ptr_array_sort(families, compare_largest_first);
	return families;
}

static GHashTable *
load_stored(Store *store, Ids *inputs, GError **error)
{
	ids_sort(inputs);

	guint count = ids_position(inputs, store->last_version + 1);
	g_autoptr(GPtrArray) versions =
		store_versions(store, ids_data(inputs), count, error);
	if (!versions)
		return NULL;

	GHashTable *stored =
		g_hash_table_new_full(NULL, NULL, NULL, cached_unref);
	for (guint i = 0; i < count; i++)
		g_hash_table_insert(stored,
				    GUINT_TO_POINTER(ids_data(inputs)[i]),
				    cached_ref(versions->pdata[i]));
	return stored;
}

/* Gives the weave's own blocks their final ids, from "first" on. */
static void
renumber(Weave *weave, BlockId first)
{
	guint32 shift = first - weave->first_block;

	for (guint i = 0; i < weave->pieces->len; i++) {
		BlockId *id = &g_array_index(weave->pieces, Piece, i).block;

		*id += *id >= weave->first_block ? shift : 0;
	}
	for (guint i = 0; i < weave->removals->len; i++) {
		BlockId *id =
			&g_array_index(weave->removals, NewRemoval, i).block;

		*id += *id >= weave->first_block ? shift : 0;
	}
	weave->first_block = first;
}

static gboolean
write_blocks(WeaveWriter *writer, const Weave *weave, LineageId lineage,
	     GError **error)
{
	const Store *store = writer->update->store;
	GByteArray *tags = writer->packed;

	for (guint i = 0; i < weave->blocks->len; i++) {
		const NewBlock *block =
			&g_array_index(weave->blocks, NewBlock, i);
		const GString *text = block->text;
		BlockId id = weave->first_block + i;

		tags_pack(g_byte_array_set_size(tags, 0),
			  (const Tag *)block->tags->data, block->tags->len);
		gint64 checksum = block_checksum(id, tags->data, tags->len,
						 text->str, text->len);
		copy_add(writer->blocks,
			 DB_PARAMS(copy_int4(store->generation), copy_int4(id),
				   db_int(checksum),
				   db_bytes(tags->data, tags->len),
				   db_bytes(text->str, text->len)));
		if (!index_writer_add(writer->index, lineage, text->str,
				      text->len, error) ||
		    !copy_flush_if_full(writer->blocks, store->db, error))
			return FALSE;
	}
	return TRUE;
}

static gboolean
write_versions(WeaveWriter *writer, const Weave *weave, LineageId lineage,
	       GError **error)
{
	const Store *store = writer->update->store;
	GByteArray *pieces = writer->packed;

	for (guint i = 0; i < weave->versions->len; i++) {
		const NewVersion *version =
			&g_array_index(weave->versions, NewVersion, i);
		const FileInfo *info = &version->info;

		g_byte_array_set_size(pieces, 0);
		if (version->piece_count > 0)
			pieces_pack(pieces,
				    &g_array_index(weave->pieces, Piece,
						   version->first_piece),
				    version->piece_count);

		gint64 checksum = version_checksum(
			version->id, version->base, version->commit,
			version->path, info, pieces->data, pieces->len);
		copy_add(writer->versions,
			 DB_PARAMS(copy_int4(store->generation),
				   copy_int4(version->id), db_int(checksum),
				   db_int(info->size), copy_int4(lineage),
				   copy_int4(version->commit),
				   copy_int4(version->path),
				   copy_int4(info->mode),
				   copy_int4(info->lines),
				   copy_int4(version->base),
				   copy_int2(info->content),
				   db_bool(info->final_newline),
				   db_bytes(info->blob, sizeof info->blob),
				   db_bytes(pieces->data, pieces->len)));
		writer->update->unreadable_blobs +=
			info->content == CONTENT_UNREADABLE;
	}
	return copy_flush_if_full(writer->versions, store->db, error);
}

static int
compare_blocks(gconstpointer a, gconstpointer b)
{
	BlockId left = ((const NewRemoval *)a)->block;
	BlockId right = ((const NewRemoval *)b)->block;

	return (left > right) - (left < right);
}

/* The removals are sorted by block. */
static gboolean
write_removals(WeaveWriter *writer, const Weave *weave, GError **error)
{
	const Store *store = writer->update->store;
	const NewRemoval *all = (const NewRemoval *)weave->removals->data;
	GByteArray *packed = writer->packed;
	guint32 sync = store->sync + 1;
	g_autoptr(GArray) row = g_array_new(FALSE, FALSE, sizeof(Removal));

	for (guint i = 0; i < weave->removals->len; i++) {
		g_array_append_val(row, all[i].removal);
		if (i + 1 < weave->removals->len &&
		    all[i + 1].block == all[i].block)
			continue;

		removals_pack(g_byte_array_set_size(packed, 0),
			      (const Removal *)row->data, row->len);
		copy_add(
			writer->removals,
			DB_PARAMS(copy_int4(store->generation),
				  copy_int4(all[i].block), copy_int4(sync),
				  db_int(ROW_CHECKSUM(packed->data, packed->len,
						      all[i].block, sync)),
				  db_bytes(packed->data, packed->len)));
		writer->update->removal_rows++;
		g_array_set_size(row, 0);
	}
	return copy_flush_if_full(writer->removals, store->db, error);
}

static gboolean
weave_family(gsize index, guint worker, gpointer data, GError **error)
{
	WeaveWriter *writer = data;
	Update *update = writer->update;
	const GPtrArray *changes = writer->families->pdata[index];
	LineageId lineage = ((const Change *)changes->pdata[0])->lineage;
	g_autoptr(Weave) weave = weave_changes(
		changes, writer->stored, update->store->last_block + 1,
		source_reader(update->source, worker), error);

	if (!weave)
		return FALSE;
	g_array_sort(weave->removals, compare_blocks);

	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);
	renumber(weave, update->last_block + 1);
	update->last_block += weave->blocks->len;
	return write_blocks(writer, weave, lineage, error) &&
	       write_versions(writer, weave, lineage, error) &&
	       write_removals(writer, weave, error);
}

gboolean
update_lineages(Update *update, GError **error)
{
	Store *store = update->store;
	guint64 total = 0;
	g_autoptr(Ids) inputs = ids_new();
	g_autoptr(GPtrArray) families = group_by_family(update, inputs, &total);
	g_autoptr(GHashTable) stored = load_stored(store, inputs, error);

	if (!stored)
		return FALSE;

	g_autoptr(Copy) blocks = copy_new(
		"COPY history_block (generation, id, checksum, tags, content)"
		" FROM STDIN (FORMAT binary)");
	g_autoptr(Copy) versions = copy_new(
		"COPY history_version (generation, id, checksum, size, lineage,"
		" commit, path, mode, lines, base, content, final_newline, blob, pieces)"
		" FROM STDIN (FORMAT binary)");
	g_autoptr(Copy) removals = copy_new(
		"COPY history_removal (generation, block, sync, checksum, removals)"
		" FROM STDIN (FORMAT binary)");
	g_autoptr(IndexWriter) index =
		index_writer_new(store, store->last_block + 1);
	g_autoptr(GByteArray) packed = g_byte_array_new();
	WeaveWriter writer = { .update = update,
			       .families = families,
			       .stored = stored,
			       .blocks = blocks,
			       .versions = versions,
			       .removals = removals,
			       .index = index,
			       .packed = packed };

	progress_start("indexing file versions", total);
	g_mutex_init(&writer.lock);
	gboolean ok = parallel_for(families->len, weave_family, &writer, error);
	g_mutex_clear(&writer.lock);
	progress_finish();

	return ok && copy_flush(blocks, store->db, error) &&
	       copy_flush(versions, store->db, error) &&
	       copy_flush(removals, store->db, error) &&
	       index_writer_finish(index, error);
}
