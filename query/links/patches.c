#include "query/links/patches.h"

#include "common/error.h"
#include "common/mail/redact.h"
#include "common/profile.h"
#include "query/code/unified.h"
#include "query/mail/raw.h"

GPtrArray *
patches_load(Db *db, const Ids *ids, GError **error)
{
	static const char sql[] =
		"SELECT p.id, m.message_id, p.filename, m.subject, p.paths, p.content,"
		"       p.posted_bytes"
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

		if (!PQgetisnull(rows, row, 6))
			patch.bytes =
				g_string_new_len(PQgetvalue(rows, row, 6),
						 PQgetlength(rows, row, 6));
		g_ptr_array_add(patches, g_memdup2(&patch, sizeof(patch)));
	}
	return patches;
}

static gboolean
patch_unredact(Patch *patch, const RawMail *mail, guint which, GError **error)
{
	Span stored = span_of_string(patch->text);
	GString *text = raw_mail_unredact(mail, which, stored, error);
	g_autoptr(GString) bytes = g_steal_pointer(&patch->bytes);

	if (!text)
		return FALSE;

	/*
	 * If more was redacted from the bytes, only the UTF-8 can be restored.
	 */
	if (bytes &&
	    redacted_count(span_of_string(bytes)) == redacted_count(stored))
		patch->bytes = raw_mail_unredact(mail, which,
						 span_of_string(bytes), NULL);
	g_string_free(patch_exchange_text(patch, text), TRUE);
	return TRUE;
}

gboolean
patches_unredact(ToolCall *call, GPtrArray *patches, GError **error)
{
	static const char sql[] =
		"SELECT message_id, ord FROM unnest($1) WITH ORDINALITY wanted(id, place)"
		"  JOIN patches USING (id) ORDER BY place";
	g_autoptr(Ids) ids = patches_ids(patches), messages = ids_new();
	g_autoptr(PGresult) rows =
		db_query(call->db, sql, DB_PARAMS(ids_param(ids)), error);

	if (!rows)
		return FALSE;
	ids_add_column(messages, rows, 0);

	g_autoptr(GPtrArray) mail =
		raw_mail_load(call, messages, RAW_ADDRESSES, error);

	for (guint i = 0; mail && i < mail->len; i++)
		if (!patch_unredact(patches->pdata[i], mail->pdata[i],
				    RAW_PATCH +
					    (guint)db_get_int(rows, (int)i, 1),
				    error))
			return FALSE;
	return mail != NULL;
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

/* The one that the message's list is read by. */
static const Profile *
profile_of_message(Db *db, guint32 message, GError **error)
{
	static const char sql[] =
		"SELECT list, coalesce((SELECT profile FROM history_generation"
		"                        WHERE id = (SELECT live_generation())), $2)"
		"  FROM messages WHERE id = $1";
	g_autoptr(PGresult) row = db_query(
		db, sql, DB_PARAMS(db_int(message), db_text(PROFILE_GENERIC)),
		error);
	const Profile *history =
		row ? profile_get(db_get_text(row, 0, 1), error) : NULL;

	return history ? profile_claiming(db_get_text(row, 0, 0), history) :
			 NULL;
}

Ids *
patches_find(ToolCall *call, const MailScope *scope, guint32 message,
	     const char *filename, PatchChoice choice, GError **error)
{
	/*
	 * Of variants for several branches, take the one for no release. A diff
	 * in the text beside attached patches comes last.
	 */
	static const char sql[] =
		"WITH own AS (SELECT p.id, p.filename, s.version_id, v.is_suggestion FROM patches p"
		"    LEFT JOIN series_members s ON s.patch_id = p.id"
		"    LEFT JOIN series_postings v ON v.id = s.version_id"
		"   WHERE p.message_id = $2 AND p.filename = coalesce($3, p.filename)),"
		" chosen AS ((SELECT version_id FROM own ORDER BY is_suggestion, filename !~* $5,"
		"              filename ~* $6, id LIMIT 1)"
		"   UNION SELECT v.id FROM series_postings v JOIN messages c ON c.id = v.message"
		"          WHERE c.id = $2 AND NOT c.has_patch),"
		" parts AS (SELECT patch_id, part FROM series_version_parts"
		"   WHERE version_id = ANY (ARRAY(SELECT * FROM chosen)))"
		" SELECT p.id FROM patches p JOIN messages m ON m.id = p.message_id"
		"   LEFT JOIN parts s ON s.patch_id = p.id"
		"  WHERE m.sent_at < $1 AND p.id = ANY (ARRAY(SELECT id FROM own"
		"         WHERE version_id IS NULL OR version_id IN (SELECT * FROM chosen)"
		"        UNION SELECT patch_id FROM parts"
		"         JOIN patches o ON o.id = patch_id WHERE $4 OR NOT EXISTS"
		"              (SELECT FROM patches WHERE message_id = $2) AND o.filename = coalesce($3, o.filename)))"
		"  ORDER BY s.part, p.part, p.ord";
	static const char others_sql[] =
		"SELECT string_agg(filename, ', ' ORDER BY ord) FROM patches"
		" WHERE message_id = $1 AND id <> ALL ($2)";
	const Profile *profile = profile_of_message(call->db, message, error);
	g_autoptr(Ids) ids = ids_new();

	if (!profile ||
	    !ids_query(ids, call->db, sql,
		       DB_PARAMS(db_time(scope->until), db_int(message),
				 db_text(filename),
				 db_bool(choice == PATCHES_PATCHSET),
				 db_text(profile_text(profile, "links",
						      "main_variant")),
				 db_text(profile_text(profile, "links",
						      "release_variant"))),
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

gboolean
patches_measure(Db *db, const Ids *ids, gint64 *bytes, GError **error)
{
	g_autoptr(PGresult) row = db_query(
		db,
		"SELECT sum(octet_length(content)) FROM patches WHERE id = ANY ($1)",
		DB_PARAMS(ids_param(ids)), error);

	*bytes = row ? db_get_int(row, 0, 0) : 0;
	return row != NULL;
}

static gboolean
check_size(Db *db, const Ids *ids, GError **error)
{
	gint64 bytes;

	if (!patches_measure(db, ids, &bytes, error))
		return FALSE;
	if (bytes <= MAX_DIFF_BYTES)
		return TRUE;
	return fail(error, ANNALS_ERROR_LIMIT,
		    "the patches have %" G_GINT64_FORMAT
		    " bytes, and the limit is %d MiB\n"
		    "hint: Read them in parts with get_patch and its paths.",
		    bytes, MAX_DIFF_BYTES >> 20);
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

Patch *
patch_of_commit(ToolCall *call, Store *store, const Commit *commit,
		const char *const *paths, GError **error)
{
	g_autoptr(GArray) changes =
		changes_of_commit(call, store, commit->id, error);
	if (!changes)
		return NULL;

	FileChange *all = (FileChange *)changes->data;
	guint kept = 0;

	for (guint i = 0; i < changes->len; i++)
		if (!paths || g_strv_contains(paths, all[i].path))
			all[kept++] = all[i];

	GString *text = diff_text(call, store, all, kept, error);

	return text ? patch_of_text(text, commit->subject) : NULL;
}
