#include "common/history/file.h"

/* Files are joined a few at a time, to bound the blocks in memory. */
#define BATCH_BLOCKS 256

gboolean
block_set_load(BlockSet *set, Store *store, Ids *ids, gboolean keep,
	       GError **error)
{
	ids_sort(ids);
	*set = (BlockSet){ ids, store_blocks(store, ids, keep, error) };
	return set->blocks != NULL;
}

void
block_set_clear(BlockSet *set)
{
	g_clear_pointer(&set->ids, g_array_unref);
	g_clear_pointer(&set->blocks, g_ptr_array_unref);
}

const Block *
block_set_find(const BlockSet *set, Run run, GError **error)
{
	const Block *block =
		set->blocks->pdata[ids_position(set->ids, run.block)];

	if ((guint32)run.first + run.count <= block->lines.count)
		return block;
	store_damaged(error, "block", run.block);
	return NULL;
}

Span
block_set_line(const BlockSet *set, Instance instance)
{
	const Block *block = set->blocks->pdata[ids_position(
		set->ids, instance_block(instance))];

	return lines_span(&block->lines, instance_index(instance));
}

static void
file_clear(gpointer file)
{
	g_free(((File *)file)->chunk_index);
}

const ChunkIndex *
file_chunk_index(File *file)
{
	if (!file->chunk_index && chunk_index_size(file->size) > 0) {
		ChunkIndex *made = chunk_index_new(
				   (Span){ file->text, file->size }),
			   *none = NULL;

		if (!atomic_compare_exchange_strong(&file->chunk_index, &none,
						    made))
			g_free(made);
	}
	return file->chunk_index;
}

static File *
file_join(const Version *version, const BlockSet *blocks, GError **error)
{
	const FileInfo *info = &version->info;
	gsize size =
		info->lines ? (guint32)info->size + !info->final_newline : 0;
	g_autoptr(File) file = cached_new(sizeof *file + size, file_clear);
	gsize used = 0;

	file->cached.size += chunk_index_size(size);
	file->info = *info;
	file->chunk_index = NULL;
	file->size = size;
	for (guint32 i = 0; i < version->run_count && used <= size; i++) {
		const Block *block =
			block_set_find(blocks, version->runs[i], error);
		if (!block)
			return NULL;

		Span text = block_run_text(block, version->runs[i]);
		if (text.size <= size - used)
			memcpy(file->text + used, text.data, text.size);
		used += text.size;
	}
	if (used == size)
		return g_steal_pointer(&file);
	store_damaged(error, "file version", version->id);
	return NULL;
}

/* The blocks of the next few versions, from *next, which it moves on. */
static Ids *
next_batch(const GPtrArray *versions, guint *next)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	Ids *ids = ids_new();

	while (*next < versions->len && ids->len < BATCH_BLOCKS) {
		const Version *version = versions->pdata[(*next)++];

		for (guint32 i = 0; i < version->run_count; i++)
			if (g_hash_table_add(
				    seen,
				    GUINT_TO_POINTER(version->runs[i].block)))
				ids_add(ids, version->runs[i].block);
	}
	return ids;
}

static gboolean
load_files(Store *store, const Ids *ids, GPtrArray *files, GError **error)
{
	g_autoptr(GPtrArray) versions =
		store_versions(store, ids_data(ids), ids->len, error);

	if (!versions)
		return FALSE;
	for (guint done = 0, end = 0; done < versions->len;) {
		g_auto(BlockSet) blocks = { 0 };

		if (!block_set_load(&blocks, store, next_batch(versions, &end),
				    FALSE, error))
			return FALSE;
		for (; done < end; done++)
			if (!(files->pdata[done] = file_join(
				      versions->pdata[done], &blocks, error)))
				return FALSE;
	}
	return TRUE;
}

GPtrArray *
store_files(Store *store, const VersionId *ids, guint count, GError **error)
{
	return store_load_many(store, CACHED_FILE, ids, count, load_files, TRUE,
			       error);
}

File *
store_file(Store *store, VersionId id, GError **error)
{
	g_autoptr(GPtrArray) files = store_files(store, &id, 1, error);

	return files ? cached_ref(files->pdata[0]) : NULL;
}

static GArray *
runs_between(const Version *version, guint32 start, guint32 end)
{
	GArray *runs = g_array_new(FALSE, FALSE, sizeof(Run));

	for (guint32 i = 0, line = 0; i < version->run_count && line < end;
	     line += version->runs[i++].count) {
		Run run = version->runs[i];
		guint32 from = MAX(line, start);
		guint32 to = MIN(line + run.count, end);

		if (from < to)
			g_array_append_val(
				runs,
				((Run){ run.block, run.first + from - line,
					to - from }));
	}
	return runs;
}

Slice *
store_slice(Store *store, const Version *version, guint32 start, guint32 end,
	    GError **error)
{
	g_autoptr(GArray) runs = runs_between(version, start, end);
	g_autoptr(Slice) slice = g_new0(Slice, 1);
	Ids *wanted = ids_new();

	for (guint i = 0; i < runs->len; i++)
		ids_add(wanted, g_array_index(runs, Run, i).block);
	if (!block_set_load(&slice->blocks, store, wanted, TRUE, error))
		return NULL;

	slice->lines = g_new(TaggedLine, end - start);
	for (guint i = 0; i < runs->len; i++) {
		Run run = g_array_index(runs, Run, i);
		const Block *block = block_set_find(&slice->blocks, run, error);

		if (!block)
			return NULL;
		for (guint32 at = run.first; at < run.first + run.count; at++)
			slice->lines[slice->count++] =
				(TaggedLine){ lines_span(&block->lines, at),
					      instance_at(run.block, at),
					      block_tag(block, at) };
	}
	return g_steal_pointer(&slice);
}

void
slice_free(Slice *slice)
{
	block_set_clear(&slice->blocks);
	g_free(slice->lines);
	g_free(slice);
}

Ids *
slice_commits(const Slice *slice)
{
	Ids *ids = ids_new();
	CommitId last = 0;

	for (guint32 i = 0; i < slice->count;
	     last = slice->lines[i++].tag.commit)
		if (slice->lines[i].tag.commit &&
		    slice->lines[i].tag.commit != last)
			ids_add(ids, slice->lines[i].tag.commit);
	ids_sort(ids);
	return ids;
}
