#include "query/links/patches.h"

#include "common/error.h"

#define TELLING_LETTERS 6

Patch *
patch_of_text(GString *text, const char *subject)
{
	Patch *patch = g_new(Patch, 1);

	*patch = (Patch){ .subject = g_strdup(subject),
			  .text = text,
			  .parsed = patch_parse(span_of_string(text), NULL) };
	return patch;
}

void
patch_free(Patch *patch)
{
	parsed_patch_free(patch->parsed);
	g_string_free(patch->text, TRUE);
	g_free(patch->message_id);
	g_free(patch->filename);
	g_free(patch->subject);
	g_free(patch);
}

GPtrArray *
patches_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)patch_free);
}

GPtrArray *
patches_load(Db *db, const Ids *ids, GError **error)
{
	static const char sql[] =
		"SELECT p.id, m.message_id, p.filename, m.subject, p.paths, p.content"
		"  FROM unnest($1) WITH ORDINALITY wanted(id, place)"
		"  JOIN patches p USING (id) JOIN messages m ON m.id = p.message_id"
		" ORDER BY place";
	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(ids_param(ids)), error);
	GPtrArray *patches = rows ? patches_new() : NULL;

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		g_auto(GStrv) paths = db_get_texts(rows, row, 4);
		GString *text = g_string_new(db_get_text(rows, row, 5));
		Patch patch = {
			.id = (guint32)db_get_int(rows, row, 0),
			.message_id = g_strdup(db_get_text(rows, row, 1)),
			.filename = g_strdup(db_get_text(rows, row, 2)),
			.subject = g_strdup(db_get_text(rows, row, 3)),
			.text = text,
			.parsed =
				patch_parse_stored(span_of_string(text), paths),
		};

		g_ptr_array_add(patches, g_memdup2(&patch, sizeof(patch)));
	}
	return patches;
}

static gpointer
explain_no_patch(Db *db, const MailScope *scope, guint32 message,
		 const char *filename, GError **error)
{
	static const char sql[] =
		"SELECT o.message_id,"
		"  (SELECT string_agg(filename, ', ' ORDER BY ord) FROM patches"
		"    WHERE message_id = o.id),"
		"  (SELECT m.message_id FROM messages m"
		"    WHERE m.thread_id = o.thread_id AND m.has_patch AND m.sent_at < $1"
		"    ORDER BY array_position(o.references_ids, m.message_id) DESC NULLS LAST,"
		"             m.sent_at DESC LIMIT 1)"
		"  FROM messages o WHERE o.id = $2";
	g_autoptr(PGresult) row = db_query(
		db, sql, DB_PARAMS(db_time(scope->until), db_int(message)),
		error);
	if (!row)
		return NULL;

	const char *name = db_get_text(row, 0, 0);

	if (filename && db_get_text(row, 0, 1))
		return fail_null(
			error, ANNALS_ERROR_NOT_FOUND,
			"message \"%s\" has no patch \"%.200s\"\nhint: It has %s.",
			name, filename, db_get_text(row, 0, 1));
	if (db_get_text(row, 0, 2))
		return fail_null(
			error, ANNALS_ERROR_NOT_FOUND,
			"message \"%s\" has no patch\nhint: In its thread, %s has one.",
			name, db_get_text(row, 0, 2));
	return fail_null(
		error, ANNALS_ERROR_NOT_FOUND,
		"message \"%s\" has no patch, nor has its thread\n"
		"hint: Read it with get_message, or find patches with search_patches.",
		name);
}

Ids *
patches_find(ToolCall *call, const MailScope *scope, guint32 message,
	     const char *filename, PatchChoice choice, GError **error)
{
	/* Of variants for several branches, take the one for no release. */
	static const char sql[] =
		"WITH own AS (SELECT p.id, p.filename, s.version_id FROM patches p"
		"    LEFT JOIN series_members s ON s.patch_id = p.id"
		"   WHERE p.message_id = $2 AND p.filename = coalesce($3, p.filename)),"
		" chosen AS ((SELECT version_id FROM own ORDER BY filename !~* 'master|head|main',"
		"              filename ~* 'rel_?\\d|pg_?\\d|stable|backp', id LIMIT 1)"
		"   UNION SELECT v.id FROM series_postings v JOIN messages c ON c.id = v.message"
		"          WHERE c.id = $2 AND NOT c.has_patch)"
		" SELECT p.id FROM patches p JOIN messages m ON m.id = p.message_id"
		"   LEFT JOIN series_members s ON s.patch_id = p.id"
		"  WHERE m.sent_at < $1 AND p.id = ANY (ARRAY(SELECT id FROM own"
		"         WHERE version_id IS NULL OR version_id IN (SELECT * FROM chosen)"
		"        UNION SELECT patch_id FROM series_members JOIN chosen USING (version_id)"
		"         JOIN patches o ON o.id = patch_id WHERE $4 OR NOT EXISTS"
		"              (SELECT FROM patches WHERE message_id = $2) AND o.filename = coalesce($3, o.filename)))"
		"  ORDER BY s.part, p.part, p.ord";
	static const char others_sql[] =
		"SELECT string_agg(filename, ', ' ORDER BY ord) FROM patches"
		" WHERE message_id = $1 AND id <> ALL ($2)";
	g_autoptr(Ids) ids = ids_new();

	if (!ids_query(ids, call->db, sql,
		       DB_PARAMS(db_time(scope->until), db_int(message),
				 db_text(filename),
				 db_bool(choice == PATCHES_PATCHSET)),
		       error))
		return NULL;
	if (ids->len == 0)
		return explain_no_patch(call->db, scope, message, filename,
					error);
	if (filename)
		return g_steal_pointer(&ids);

	g_autoptr(PGresult) others =
		db_query(call->db, others_sql,
			 DB_PARAMS(db_int(message), ids_param(ids)), error);
	if (!others)
		return NULL;

	if (db_get_text(others, 0, 0))
		tool_note(
			call,
			"The message has other variants too, which were left out: %s.",
			db_get_text(others, 0, 0));
	return g_steal_pointer(&ids);
}

static gboolean
check_size(Db *db, const Ids *ids, GError **error)
{
	g_autoptr(PGresult) row = db_query(
		db,
		"SELECT sum(octet_length(content)) FROM patches WHERE id = ANY ($1)",
		DB_PARAMS(ids_param(ids)), error);

	if (!row || db_get_int(row, 0, 0) <= MAX_DIFF_BYTES)
		return row != NULL;
	return fail(error, ANNALS_ERROR_LIMIT,
		    "the patches have %" G_GINT64_FORMAT
		    " bytes, and the limit is %d MiB\n"
		    "hint: Read them in parts with get_patch and its paths.",
		    db_get_int(row, 0, 0), MAX_DIFF_BYTES >> 20);
}

GPtrArray *
patches_of_post(ToolCall *call, const MailScope *scope, const char *message_id,
		const char *filename, PatchChoice choice, GError **error)
{
	guint32 message;

	if (!mail_find_message(call, scope, message_id, &message, NULL, error))
		return NULL;

	g_autoptr(Ids) ids =
		patches_find(call, scope, message, filename, choice, error);

	if (!ids || !check_size(call->db, ids, error))
		return NULL;
	return patches_load(call->db, ids, error);
}

Ids *
patches_ids(const GPtrArray *patches)
{
	Ids *ids = ids_new();

	for (guint i = 0; i < patches->len; i++) {
		const Patch *patch = patches->pdata[i];

		if (patch->id)
			ids_add(ids, patch->id);
	}
	return ids;
}

gboolean
line_is_telling(Span text)
{
	gsize letters = 0;

	for (gsize i = 0; i < text.size && letters < TELLING_LETTERS; i++)
		letters += is_name_byte(text.data[i]) ||
			   (guchar)text.data[i] >= 0x80;
	return letters == TELLING_LETTERS;
}
