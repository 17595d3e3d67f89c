#include "indexer/history/blob.h"

#include "common/diff/diff.h"

/* git too takes a larger file for binary, whatever it holds. */
#define MAX_TEXT_BYTES ((guint64)512 << 20)

static void
blob_clear(gpointer data)
{
	Blob *blob = data;

	lines_clear(&blob->lines);
	git_odb_object_free(blob->object);
	g_free(blob->made_up);
}

void
blob_unref(Blob *blob)
{
	g_rc_box_release_full(blob, blob_clear);
}

static Blob *
blob_load(const Reader *reader, const GitFile *file)
{
	Blob *blob = g_rc_box_new0(Blob);

	blob->id = file->id;
	if (!file->mode)
		return blob;

	if (file->mode == MODE_SUBMODULE) {
		blob->made_up = g_strdup_printf("Subproject commit %s\n",
						git_oid_tostr_s(&file->id));
		blob->size = strlen(blob->made_up);
		lines_init(&blob->lines, blob->made_up, blob->size);
		return blob;
	}

	blob->object = reader_object(reader, &file->id, NULL);
	if (!blob->object) {
		blob->content = CONTENT_UNREADABLE;
		return blob;
	}

	const char *bytes = git_odb_object_data(blob->object);
	blob->size = git_odb_object_size(blob->object);
	if (blob->size > MAX_TEXT_BYTES || diff_is_binary(bytes, blob->size))
		blob->content = CONTENT_BINARY;
	else
		lines_init(&blob->lines, bytes, blob->size);
	return blob;
}

Blob *
blob_read(BlobCache *cache, const GitFile *file)
{
	Blob **recent = cache->recent;
	gsize at = 0;

	if (!file->mode)
		return blob_load(cache->reader, file);
	while (at < G_N_ELEMENTS(cache->recent) - 1 && recent[at] &&
	       !oid_equal(&recent[at]->id, &file->id))
		at++;

	Blob *blob = recent[at];
	if (blob && !oid_equal(&blob->id, &file->id))
		g_clear_pointer(&blob, blob_unref);
	if (!blob)
		blob = blob_load(cache->reader, file);

	memmove(recent + 1, recent, at * sizeof(Blob *));
	recent[0] = blob;
	return g_rc_box_acquire(blob);
}

void
blob_cache_clear(BlobCache *cache)
{
	for (gsize i = 0; i < G_N_ELEMENTS(cache->recent); i++)
		g_clear_pointer(&cache->recent[i], blob_unref);
}

FileInfo
blob_info(const Blob *blob, guint32 mode)
{
	FileInfo info = { .mode = mode,
			  .size = blob->size,
			  .lines = blob->lines.count,
			  .content = blob->content,
			  .final_newline =
				  blob->lines.count > 0 &&
				  blob->lines.text[blob->size - 1] == '\n' };

	memcpy(info.blob, blob->id.id, sizeof info.blob);
	return info;
}
