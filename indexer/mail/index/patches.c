/*
 * indexer/mail/index/patches.c - writing the trigram index of patches
 */
#include "indexer/db/copy.h"
#include "indexer/mail/index/index.h"
#include "indexer/mail/transaction.h"
#include "indexer/postings/builder.h"

/* A merge indexes the text again, which only small segments are worth. */
#define MAX_MERGED_BYTES (2 << 20)

typedef struct {
	PostingsBuilder *builder;
	Ids *messages;
	gint64 size;
} Segment;

static void
segment_clear(Segment *segment)
{
	g_clear_pointer(&segment->builder, postings_builder_free);
	g_clear_pointer(&segment->messages, g_array_unref);
	segment->size = 0;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Segment, segment_clear)

/* Leaves the segment empty. */
static gboolean
segment_save(Segment *segment, Db *db, GError **error)
{
	guint32 id = 0;

	if (!segment->builder)
		return TRUE;
	if (!mail_take_ids(db, "segments", 1, &id, error))
		return FALSE;

	g_autoptr(GPtrArray) pages = postings_builder_pages(segment->builder);
	g_autoptr(Copy) rows =
		copy_new("COPY patch_pages FROM STDIN (FORMAT binary)");
	for (guint i = 0; i < pages->len; i++) {
		const GByteArray *page = pages->pdata[i];

		copy_add(rows, DB_PARAMS(copy_int4(id), copy_int4(i),
					 db_bytes(page->data, page->len)));
	}

	gboolean saved =
		copy_flush(rows, db, error) &&
		db_exec(db,
			"INSERT INTO patch_segments VALUES ($1, $2, $3, $4)",
			DB_PARAMS(db_int(id), db_int(pages->len),
				  db_int(segment->size),
				  ids_param(segment->messages)),
			error);
	segment_clear(segment);
	return saved;
}

static gboolean
segment_add(Segment *segment, Db *db, guint32 message, const char *text,
	    gsize size, GError **error)
{
	if (!segment->builder)
		*segment = (Segment){ postings_builder_new(), ids_new(), 0 };
	postings_builder_add(segment->builder, text, size);
	ids_add(segment->messages, message);
	segment->size += (gint64)size;
	return segment->messages->len < SEGMENT_MAX_TEXTS ||
	       segment_save(segment, db, error);
}

/* Makes the segments that "select_sql" finds anew, from the stored patches. */
static gboolean
rebuild(Db *db, const char *select_sql, DbParam param, GError **error)
{
	static const char sql[] =
		"WITH old AS (DELETE FROM patch_segments WHERE id = ANY ($1)"
		"             RETURNING message_ids),"
		" pages AS (DELETE FROM patch_pages WHERE segment = ANY ($1))"
		" SELECT message_id, string_agg(content, E'\\n') FROM patches"
		"  WHERE message_id = ANY (ARRAY(SELECT unnest(message_ids)"
		"                                  FROM old))"
		"  GROUP BY message_id ORDER BY message_id";
	g_autoptr(Ids) segments = ids_new();
	g_auto(Segment) segment = { 0 };

	if (!ids_query(segments, db, select_sql, DB_PARAMS(param), error))
		return FALSE;

	/* One at a time, since a removal can touch any number of them. */
	for (guint i = 0; i < segments->len; i++) {
		const guint32 *id = ids_data(segments) + i;
		g_autoptr(PGresult) rows =
			db_query(db, sql, DB_PARAMS(db_ints(id, 1)), error);

		if (!rows)
			return FALSE;
		for (int row = 0; row < PQntuples(rows); row++)
			if (!segment_add(&segment, db,
					 (guint32)db_get_int(rows, row, 0),
					 db_get_text(rows, row, 1),
					 (gsize)PQgetlength(rows, row, 1),
					 error))
				return FALSE;
		if (segment.size > (gint64)8 * MAX_MERGED_BYTES &&
		    !segment_save(&segment, db, error))
			return FALSE;
	}
	return segment_save(&segment, db, error);
}

gboolean
patch_index_add(Db *db, const IndexEntry *entries, guint count, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_auto(Segment) segment = { 0 };

	for (guint i = 0; i < count; i++) {
		const GPtrArray *patches = entries[i].message->patches;

		g_string_truncate(text, 0);
		for (guint p = 0; p < patches->len; p++) {
			const MailPatch *patch = patches->pdata[p];

			g_string_append_len(text, patch->content,
					    (gssize)patch->size);
			g_string_append_c(text, '\n');
		}
		if (patches->len > 0 &&
		    !segment_add(&segment, db, entries[i].id, text->str,
				 text->len, error))
			return FALSE;
	}
	return !segment.builder || (segment_save(&segment, db, error) &&
				    rebuild(db, SEGMENTS_DUE("patch_segments"),
					    db_int(MAX_MERGED_BYTES), error));
}

gboolean
patch_index_remove(Db *db, const Ids *messages, GError **error)
{
	return rebuild(db,
		       "SELECT id FROM patch_segments WHERE message_ids && $1",
		       ids_param(messages), error);
}
