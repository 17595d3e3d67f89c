#include "indexer/mail/store/rows.h"

#include <xxhash.h>

#include "common/db/ids.h"
#include "common/mail/msgid.h"
#include "indexer/db/copy.h"
#include "indexer/mail/parse/rules.h"
#include "indexer/mail/transaction.h"

char *
patch_key(guint32 message, const char *filename)
{
	return g_strdup_printf("%u %s", message, filename);
}

gint64
topic_hash(const MailMessage *message)
{
	const char *key = message->subject_key;

	return message->key_is_distinct ?
		       (gint64)(XXH3_64bits(key, strlen(key)) | 1) :
		       0;
}

static DbParam
strv_cell(GStrv texts)
{
	return db_texts((const char *const *)texts, g_strv_length(texts));
}

/* The parser has -1 for no number. */
static DbParam
number_cell(int number)
{
	return db_optional(number >= 0, copy_int4(number));
}

static DbParam
nonzero_cell(gint64 number)
{
	return db_optional(number != 0, db_int(number));
}

static gboolean
copy_table(Db *db, const char *sql, void (*add)(Copy *, const Arrival *),
	   const GPtrArray *arrivals, GError **error)
{
	g_autoptr(Copy) rows = copy_new(sql);

	for (guint i = 0; i < arrivals->len; i++) {
		add(rows, arrivals->pdata[i]);
		if (!copy_flush_if_full(rows, db, error))
			return FALSE;
	}
	return copy_flush(rows, db, error);
}

static const char raw_sql[] =
	"COPY raw_messages (id, size, source_id, arrived_at, message_id,"
	" lists, profile, archive_month, archive_base, problem, packed)"
	" FROM STDIN (FORMAT binary)";

static void
add_raw(Copy *rows, const Arrival *arrival)
{
	const Provenance *from = arrival->provenance;
	gsize size = 0;
	const void *packed = g_bytes_get_data(arrival->packed, &size);

	copy_add(rows,
		 DB_PARAMS(copy_int4(arrival->id),
			   db_int((gint64)g_bytes_get_size(arrival->raw)),
			   nonzero_cell(from->source_id),
			   db_optional(arrival->arrived_at != 0,
				       db_time(arrival->arrived_at)),
			   db_text(arrival->message_id), strv_cell(from->lists),
			   db_text(from->profile), db_text(from->archive_month),
			   db_text(from->archive_base),
			   db_text(arrival->problem), db_bytes(packed, size)));
}

gboolean
rows_copy_raw(Db *db, const GPtrArray *arrivals, GError **error)
{
	return copy_table(db, raw_sql, add_raw, arrivals, error);
}

gboolean
rows_update_problems(Db *db, const GPtrArray *arrivals, GError **error)
{
	static const char sql[] =
		"UPDATE raw_messages r SET problem = new.problem"
		"  FROM unnest($1, $2) new(id, problem)"
		" WHERE r.id = new.id AND r.problem IS DISTINCT FROM new.problem";
	g_autoptr(Ids) ids = ids_new();
	g_autoptr(GPtrArray) problems = g_ptr_array_new();

	for (guint i = 0; i < arrivals->len; i++) {
		const Arrival *arrival = arrivals->pdata[i];

		ids_add(ids, arrival->id);
		g_ptr_array_add(problems, arrival->problem);
	}
	return db_exec(db, sql,
		       DB_PARAMS(ids_param(ids), texts_param(problems)), error);
}

/* SQL counts characters where the parser counts bytes. */
static Ids *
chunk_spans(const MailMessage *message)
{
	const char *counted = message->body_clean;
	Ids *spans = ids_new();
	glong characters = 0;

	for (guint i = 0; i < message->chunks->len; i++) {
		MailChunk chunk = g_array_index(message->chunks, MailChunk, i);
		const char *start = message->body_clean + chunk.offset;

		characters += g_utf8_pointer_to_offset(counted, start);
		counted = start;
		ids_add(spans, (guint32)characters);
		ids_add(spans, (guint32)g_utf8_strlen(start, chunk.length));
	}
	return spans;
}

static char *
archive_url(const Arrival *arrival)
{
	const Provenance *from = arrival->provenance;

	if (!from->archive_base)
		return mail_archive_url(arrival->rules, from->lists[0],
					arrival->message);

	g_autofree char *segment = msgid_escape(arrival->message_id);
	return g_strconcat(from->archive_base, segment, NULL);
}

static const char messages_sql[] =
	"COPY messages (id, thread_id, author_id, sender_id, sent_at, topic_hash,"
	" source_id, raw_size, subject_part, subject_total, is_reply, has_patch,"
	" message_id, parent_message_id, list, lists, from_name, subject,"
	" subject_key, subject_version, archive_month, archive_url, raw_sha256,"
	" references_ids, change_id, supersedes, based_on, chunk_spans,"
	" body_clean, body)"
	" FROM STDIN (FORMAT binary)";

static void
add_message(Copy *rows, const Arrival *arrival)
{
	const MailMessage *m = arrival->message;
	const Provenance *from = arrival->provenance;
	guint ancestors = g_strv_length(m->references);
	g_autoptr(Ids) spans = chunk_spans(m);
	g_autofree char *url = archive_url(arrival);

	copy_add(rows,
		 DB_PARAMS(copy_int4(arrival->id),
			   copy_int4(arrival->thread_id),
			   copy_int4(arrival->author_id),
			   copy_int4(arrival->sender_id), db_time(m->sent_at),
			   nonzero_cell(topic_hash(m)),
			   nonzero_cell(from->source_id),
			   db_int((gint64)g_bytes_get_size(arrival->raw)),
			   number_cell(m->subject_part),
			   number_cell(m->subject_total), db_bool(m->is_reply),
			   db_bool(m->patches->len > 0),
			   db_text(arrival->message_id),
			   db_text(ancestors ? m->references[ancestors - 1] :
					       NULL),
			   db_text(from->lists[0]), strv_cell(from->lists),
			   db_text(m->from_name), db_text(m->subject),
			   db_text(m->subject_key), db_text(m->subject_version),
			   db_text(from->archive_month), db_text(url),
			   db_text(arrival->sha256), strv_cell(m->references),
			   db_text(m->change_id),
			   m->supersedes ? strv_cell(m->supersedes) :
					   db_text(NULL),
			   m->based_on ? strv_cell(m->based_on) : db_text(NULL),
			   ids_param(spans), db_text(m->body_clean),
			   db_text(m->body)));
}

static const char redactions_sql[] =
	"COPY redactions (message_id, originals) FROM STDIN (FORMAT binary)";

static void
add_originals(GPtrArray *all, GStrv originals)
{
	for (; *originals; originals++)
		g_ptr_array_add(all, *originals);
	g_ptr_array_add(all, "");
}

static void
add_redactions(Copy *rows, const Arrival *arrival)
{
	const MailMessage *m = arrival->message;
	g_autoptr(GPtrArray) all = g_ptr_array_new();

	add_originals(all, m->subject_originals);
	add_originals(all, m->body_originals);
	for (guint i = 0; i < m->patches->len; i++)
		add_originals(all,
			      ((MailPatch *)m->patches->pdata[i])->originals);
	copy_add(rows, DB_PARAMS(copy_int4(arrival->id), texts_param(all)));
}

gboolean
rows_copy_redactions(Db *db, const GPtrArray *arrivals, GError **error)
{
	return copy_table(db, redactions_sql, add_redactions, arrivals, error);
}

static const char attachments_sql[] =
	"COPY attachments (message_id, ord, size, filename, content_type, content)"
	" FROM STDIN (FORMAT binary)";

static void
add_attachments(Copy *rows, const Arrival *arrival)
{
	const GPtrArray *files = arrival->message->attachments;

	for (guint i = 0; i < files->len; i++) {
		const MailAttachment *file = files->pdata[i];

		copy_add(rows, DB_PARAMS(copy_int4(arrival->id), copy_int4(i),
					 db_int((gint64)file->size),
					 db_text(file->filename),
					 db_text(file->content_type),
					 db_text(file->text)));
	}
}

static const char anchors_sql[] =
	"COPY message_anchors (message_id, ord, kind, origin, value)"
	" FROM STDIN (FORMAT binary)";

static void
add_anchors(Copy *rows, const Arrival *arrival)
{
	const GArray *anchors = arrival->message->anchors;

	for (guint i = 0; i < anchors->len; i++) {
		MailAnchor anchor = g_array_index(anchors, MailAnchor, i);

		copy_add(rows,
			 DB_PARAMS(copy_int4(arrival->id), copy_int4(i),
				   db_text(anchor.kind), db_text(anchor.origin),
				   db_text(anchor.value)));
	}
}

static const char patches_sql[] =
	"COPY patches (id, message_id, ord, part, subject_part, subject_total,"
	" added, removed, has_bare_number, filename, series_version, own_version,"
	" paths, content, posted_bytes) FROM STDIN (FORMAT binary)";

static void
add_patch(Copy *rows, const Arrival *arrival, guint ord, guint32 id)
{
	const MailMessage *m = arrival->message;
	const MailPatch *patch = m->patches->pdata[ord];

	copy_add(rows,
		 DB_PARAMS(copy_int4(id), copy_int4(arrival->id),
			   copy_int4(ord), number_cell(patch->part),
			   number_cell(m->is_reply ? -1 : m->subject_part),
			   number_cell(m->is_reply ? -1 : m->subject_total),
			   copy_int4(patch->added), copy_int4(patch->removed),
			   db_bool(patch->has_bare_number),
			   db_text(patch->filename), db_text(patch->version),
			   db_text(patch->version), strv_cell(patch->paths),
			   db_text(patch->content),
			   db_optional(patch->bytes != NULL,
				       db_bytes(patch->bytes,
						patch->bytes ?
							strlen(patch->bytes) :
							0))));
}

static gboolean
copy_patches(Db *db, const GPtrArray *arrivals, GHashTable *old_ids,
	     GError **error)
{
	g_autoptr(Copy) rows = copy_new(patches_sql);
	g_autoptr(Ids) ids = ids_new();
	guint unnamed = 0;
	guint32 fresh = 0;

	for (guint i = 0; i < arrivals->len; i++) {
		const Arrival *arrival = arrivals->pdata[i];

		for (guint p = 0; p < arrival->message->patches->len; p++) {
			const MailPatch *patch =
				arrival->message->patches->pdata[p];
			g_autofree char *key =
				patch_key(arrival->id, patch->filename);
			gpointer id = g_hash_table_lookup(old_ids, key);

			ids_add(ids, GPOINTER_TO_UINT(id));
			unnamed += !id;
		}
	}
	if (!mail_take_ids(db, "patches", unnamed, &fresh, error))
		return FALSE;

	const guint32 *id = ids_data(ids);
	for (guint i = 0; i < arrivals->len; i++) {
		const Arrival *arrival = arrivals->pdata[i];

		for (guint p = 0; p < arrival->message->patches->len; p++, id++)
			add_patch(rows, arrival, p, *id ? *id : fresh++);
		if (!copy_flush_if_full(rows, db, error))
			return FALSE;
	}
	return copy_flush(rows, db, error);
}

/* The graph's view makes the entries' URLs, and cannot read a profile. */
static gboolean
save_commitfest_site(Db *db, const GPtrArray *arrivals, GError **error)
{
	static const char sql[] =
		"INSERT INTO commitfest_site AS s VALUES ($1)"
		" ON CONFLICT ((true)) DO UPDATE SET host = $1 WHERE s.host <> $1";
	const char *host = NULL;

	for (guint i = 0; !host && i < arrivals->len; i++)
		host = ((Arrival *)arrivals->pdata[i])->rules->commitfest_host;
	return !host || db_exec(db, sql, DB_PARAMS(db_text(host)), error);
}

gboolean
rows_copy_parsed(Db *db, const GPtrArray *arrivals, GHashTable *patch_ids,
		 GError **error)
{
	return copy_table(db, messages_sql, add_message, arrivals, error) &&
	       rows_copy_redactions(db, arrivals, error) &&
	       copy_table(db, attachments_sql, add_attachments, arrivals,
			  error) &&
	       copy_table(db, anchors_sql, add_anchors, arrivals, error) &&
	       save_commitfest_site(db, arrivals, error) &&
	       copy_patches(db, arrivals, patch_ids, error);
}
