#include "indexer/links/known_files.h"

#include "common/history/block.h"
#include "common/history/segments.h"
#include "common/patch/equal.h"

/* The fewest that git writes in an "index" line. */
#define BLOB_DIGITS 7

typedef struct {
	Ids *blobs, *lineages;
	Ids *lines; /* NULL until they are needed */
	CommitId last_commit;
} KnownFile;

struct KnownFiles {
	Store *store;
	GHashTable *by_path;
};

static void
known_file_free(gpointer data)
{
	KnownFile *file = data;

	g_array_unref(file->blobs);
	g_array_unref(file->lineages);
	g_clear_pointer(&file->lines, g_array_unref);
	g_free(file);
}

KnownFiles *
known_files_new(Store *store)
{
	KnownFiles *files = g_new(KnownFiles, 1);

	*files = (KnownFiles){ store, g_hash_table_new_full(NULL, NULL, NULL,
							    known_file_free) };
	return files;
}

void
known_files_free(KnownFiles *files)
{
	g_hash_table_unref(files->by_path);
	g_free(files);
}

guint32
blob_key(Span hex)
{
	guint32 key = 0;

	for (gsize i = 0; i < BLOB_DIGITS; i++) {
		int digit = g_ascii_xdigit_value(span_at(hex, i));

		if (digit < 0)
			return 0;
		key = key << 4 | (guint32)digit;
	}
	return key;
}

guint32
line_key(Span line)
{
	return (guint32)patch_line_hash(line);
}

static KnownFile *
known_file(KnownFiles *files, PathId path, GError **error)
{
	static const char sql[] =
		"SELECT encode(substr(v.blob, 1, 4), 'hex'), v.lineage, c.commit"
		"  FROM history_change c"
		"  JOIN history_version v ON v.generation = $1 AND v.id = c.version"
		" WHERE c.generation = $1 AND c.path = $2";
	KnownFile *file =
		g_hash_table_lookup(files->by_path, GUINT_TO_POINTER(path));
	if (file)
		return file;

	g_autoptr(PGresult) rows = db_query(
		files->store->db, sql,
		DB_PARAMS(db_int(files->store->generation), db_int(path)),
		error);
	if (!rows)
		return NULL;

	file = g_new(KnownFile, 1);
	*file = (KnownFile){ .blobs = ids_new(), .lineages = ids_new() };
	for (int row = 0; row < PQntuples(rows); row++) {
		ids_add(file->blobs,
			blob_key(span_of(db_get_text(rows, row, 0))));
		file->last_commit = MAX(file->last_commit,
					(CommitId)db_get_int(rows, row, 2));
	}
	ids_add_column(file->lineages, rows, 1);
	ids_sort(file->blobs);
	ids_sort(file->lineages);
	g_hash_table_insert(files->by_path, GUINT_TO_POINTER(path), file);
	return file;
}

const Ids *
known_blobs(KnownFiles *files, PathId path, GError **error)
{
	const KnownFile *file = known_file(files, path, error);

	return file ? file->blobs : NULL;
}

static GPtrArray *
load_blocks(Store *store, const Ids *lineages, GError **error)
{
	const Segments *segments = store_segments(store, error);
	g_autoptr(Ids) families = ids_new();
	g_autoptr(Ids) blocks = ids_new();

	if (!segments)
		return NULL;
	for (guint i = 0; i < lineages->len; i++)
		ids_add(families,
			segments_family(segments, ids_data(lineages)[i]));
	ids_sort(families);
	for (BlockId block = 1; block <= store->last_block; block++)
		if (ids_contain(families, segments->family_of_block[block]))
			ids_add(blocks, block);
	return store_blocks(store, blocks, FALSE, error);
}

/* What a file gained after it was renamed was never at the old path. */
static void
add_lines(KnownFile *file, const Block *block)
{
	for (const Tag *tag = block->tags; tag < block->tags + block->tag_count;
	     tag++)
		for (guint32 i = 0;
		     i < tag->count && tag->commit <= file->last_commit; i++)
			ids_add(file->lines,
				line_key(lines_span(&block->lines,
						    tag->first + i)));
}

const Ids *
known_lines(KnownFiles *files, PathId path, GError **error)
{
	KnownFile *file = known_file(files, path, error);

	if (!file || file->lines)
		return file ? file->lines : NULL;

	g_autoptr(GPtrArray) blocks =
		load_blocks(files->store, file->lineages, error);
	if (!blocks)
		return NULL;

	file->lines = ids_new();
	for (guint i = 0; i < blocks->len; i++)
		add_lines(file, blocks->pdata[i]);
	ids_sort(file->lines);
	return file->lines;
}
