#include "common/history/version.h"

#include "common/history/checksum.h"
#include "common/pack.h"

enum {
	ID,
	BASE,
	PIECES,
	BLOB,
	MODE,
	SIZE,
	LINES,
	CONTENT,
	FINAL_NEWLINE,
	COMMIT,
	PATH,
	CHECKSUM
};

/* A place in a base's runs, which only moves forward. */
typedef struct {
	const Run *run, *end;
	guint32 used; /* lines of *run */
} Cursor;

void
pieces_pack(GByteArray *out, const Piece *pieces, guint count)
{
	guint32 base_used = 0;
	BlockId last_block = 0;

	for (const Piece *piece = pieces; piece < pieces + count; piece++) {
		pack_uint(out, (guint64)piece->count * 2 + (piece->block == 0));
		if (piece->block == 0) {
			pack_uint(out, piece->first - base_used);
			base_used = piece->first + piece->count;
		} else {
			pack_int(out, (gint64)piece->block - last_block);
			pack_uint(out, piece->first);
			last_block = piece->block;
		}
	}
}

gint64
version_checksum(VersionId id, VersionId base, CommitId commit, PathId path,
		 const FileInfo *info, const guint8 *pieces, gsize size)
{
	return ROW_CHECKSUM(pieces, size, base, commit, path, info->mode,
			    info->size, info->lines, info->content,
			    info->final_newline,
			    ROW_CHECKSUM(info->blob, sizeof info->blob, id));
}

/* Passes "lines" lines, adding them to "runs" unless that is NULL. */
static gboolean
cursor_advance(Cursor *at, guint64 lines, GArray *runs)
{
	while (lines > 0 && at->run < at->end) {
		const Run *whole = at->run;

		while (at->used == 0 && at->run < at->end &&
		       at->run->count <= lines)
			lines -= at->run++->count;
		if (runs)
			g_array_append_vals(runs, whole, at->run - whole);
		if (lines == 0 || at->run == at->end)
			break;

		Run part = { at->run->block, at->run->first + at->used,
			     MIN(lines, at->run->count - at->used) };
		if (runs)
			g_array_append_val(runs, part);
		lines -= part.count;
		at->used += part.count;
		if (at->used == at->run->count)
			*at = (Cursor){ at->run + 1, at->end, 0 };
	}
	return lines == 0;
}

gboolean
pieces_apply(Unpacker in, const Version *base, guint32 lines, GArray *runs)
{
	Cursor at = { 0 };
	BlockId block = 0;
	guint64 total = 0;

	if (base)
		at = (Cursor){ base->runs, base->runs + base->run_count, 0 };
	while (unpack_more(&in)) {
		guint64 header = unpack_uint(&in), count = header / 2;

		total += count;
		if (header % 2 == 1) {
			if (!cursor_advance(&at, unpack_uint(&in), NULL) ||
			    !cursor_advance(&at, count, runs))
				return FALSE;
			continue;
		}

		block += (guint32)unpack_int(&in);
		guint64 first = unpack_uint(&in);
		if (first >= BLOCK_BYTES || count > BLOCK_BYTES - first)
			return FALSE;
		g_array_append_val(runs, ((Run){ block, first, count }));
	}
	return !in.damaged && total == lines;
}

/* NULL if the row is damaged. "runs" is scratch space. */
static Version *
version_from_row(const Store *store, const PGresult *rows, int row,
		 const Version *base, GArray *runs)
{
	VersionId id = db_get_int(rows, row, ID);
	CommitId commit = db_get_int(rows, row, COMMIT);
	PathId path = db_get_int(rows, row, PATH);
	FileInfo info = { .mode = db_get_int(rows, row, MODE),
			  .size = db_get_int(rows, row, SIZE),
			  .lines = db_get_int(rows, row, LINES),
			  .content = db_get_int(rows, row, CONTENT),
			  .final_newline =
				  db_get_bool(rows, row, FINAL_NEWLINE) };
	gsize size = 0, blob_size = 0;
	const guint8 *pieces = db_get_bytes(rows, row, PIECES, &size);
	const guint8 *blob = db_get_bytes(rows, row, BLOB, &blob_size);

	if (blob_size != sizeof info.blob)
		return NULL;
	memcpy(info.blob, blob, blob_size);
	g_array_set_size(runs, 0);
	if (version_checksum(id, db_get_int(rows, row, BASE), commit, path,
			     &info, pieces,
			     size) != db_get_int(rows, row, CHECKSUM) ||
	    commit > store->last_commit ||
	    !pieces_apply(unpacker(pieces, size), base, info.lines, runs))
		return NULL;

	Version *version =
		cached_new(sizeof *version + runs->len * sizeof(Run), NULL);
	version->id = id;
	version->commit = commit;
	version->path = path;
	version->info = info;
	version->depth = base ? base->depth + 1 : 0;
	version->run_count = runs->len;
	if (runs->len > 0)
		memcpy(version->runs, runs->data, runs->len * sizeof(Run));
	return version;
}

/* For each base, the last version that builds on it. */
static GHashTable *
last_uses(const PGresult *rows)
{
	GHashTable *uses = g_hash_table_new(NULL, NULL);

	for (int i = 0; i < PQntuples(rows); i++)
		g_hash_table_insert(uses,
				    GUINT_TO_POINTER(db_get_int(rows, i, BASE)),
				    GUINT_TO_POINTER(db_get_int(rows, i, ID)));
	return uses;
}

static gboolean
load_versions(Store *store, const Ids *ids, GPtrArray *versions, GError **error)
{
	/* Each version after its bases, which have lower ids. */
	static const char sql[] =
		"WITH RECURSIVE chain AS ("
		"  SELECT * FROM history_version"
		"   WHERE generation = $1 AND id = ANY ($2)"
		"  UNION ALL"
		"  SELECT v.* FROM chain, LATERAL ("
		"    SELECT * FROM history_version"
		"     WHERE generation = $1 AND id = chain.base OFFSET 0) v"
		"   WHERE chain.base BETWEEN 1 AND chain.id - 1)"
		"SELECT id, base, pieces, blob, mode, size, lines, content,"
		"       final_newline, commit, path, checksum FROM chain ORDER BY id";
	g_autoptr(PGresult) rows = store_query(store, sql, ids, error);
	g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(Run));
	g_autoptr(GHashTable) made =
		g_hash_table_new_full(NULL, NULL, NULL, cached_unref);

	if (!rows)
		return FALSE;

	g_autoptr(GHashTable) uses = last_uses(rows);
	for (int i = 0; i < PQntuples(rows); i++) {
		VersionId id = db_get_int(rows, i, ID);
		VersionId base_id = db_get_int(rows, i, BASE);

		if (i > 0 && id == db_get_int(rows, i - 1, ID))
			continue;

		const Version *base =
			g_hash_table_lookup(made, GUINT_TO_POINTER(base_id));
		Version *version = version_from_row(store, rows, i, base, runs);
		if (!version)
			return store_damaged(error, "file version", id);
		g_hash_table_insert(made, GUINT_TO_POINTER(id), version);

		/*
		 * Keeping every base would cost a new process thousands of page
		 * faults.
		 */
		if (g_hash_table_lookup(uses, GUINT_TO_POINTER(base_id)) ==
			    GUINT_TO_POINTER(id) &&
		    !ids_contain(ids, base_id))
			g_hash_table_remove(made, GUINT_TO_POINTER(base_id));
	}

	for (guint i = 0; i < ids->len; i++)
		g_hash_table_steal_extended(made,
					    GUINT_TO_POINTER(ids_data(ids)[i]),
					    NULL, &versions->pdata[i]);
	return TRUE;
}

GPtrArray *
store_versions(Store *store, const VersionId *ids, guint count, GError **error)
{
	return store_load_many(store, CACHED_VERSION, ids, count, load_versions,
			       TRUE, error);
}

Version *
store_version(Store *store, VersionId id, GError **error)
{
	g_autoptr(GPtrArray) versions = store_versions(store, &id, 1, error);

	return versions ? cached_ref(versions->pdata[0]) : NULL;
}

Instance *
version_instances(const Version *version)
{
	Instance *instances = g_new(Instance, (gsize)version->info.lines + 1);
	Instance *next = instances;

	for (guint32 i = 0; i < version->run_count; i++) {
		Run run = version->runs[i];

		for (guint32 line = 0; line < run.count; line++)
			*next++ = instance_at(run.block, run.first + line);
	}
	return instances;
}

gboolean
version_has(const Version *version, Instance instance)
{
	BlockId block = instance_block(instance);
	guint32 index = instance_index(instance);

	for (const Run *run = version->runs;
	     run < version->runs + version->run_count; run++)
		if (run->block == block && index >= run->first &&
		    index - run->first < run->count)
			return TRUE;
	return FALSE;
}
