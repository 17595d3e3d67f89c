#include "query/review/checks/prose.h"

#define SHORT_SHA_DIGITS 7

/* It stands before the diff: in the mail, or in the file that was attached. */
static char *
read_log(Db *db, const Patch *patch, GError **error)
{
	static const char sql[] =
		"SELECT m.subject || E'\\n\\n' || m.body_clean"
		"  FROM patches p JOIN messages m ON m.id = p.message_id"
		" WHERE p.id = $1 AND starts_with(p.filename, 'inline-')";
	g_autoptr(PGresult) rows = NULL;
	const ParsedPatch *parsed = patch->parsed;

	if (patch->id &&
	    !(rows = db_query(db, sql, DB_PARAMS(db_int(patch->id)), error)))
		return NULL;
	if (PQntuples(rows) > 0)
		return g_strdup(db_get_text(rows, 0, 0));
	return g_strndup(patch->text->str,
			 parsed->file_count ?
				 parsed->files[0].text.data - patch->text->str :
				 0);
}

static char *
read_cover(Db *db, const GPtrArray *patches, GError **error)
{
	static const char sql[] =
		"SELECT concat_ws(E'\\n', m.from_name, m.subject, m.body_clean)"
		"  FROM series_members s JOIN series_postings v ON v.id = s.version_id"
		"  JOIN messages m ON m.id = v.message"
		" WHERE s.patch_id = ANY ($1) ORDER BY v.version DESC LIMIT 1";
	g_autoptr(Ids) ids = patches_ids(patches);
	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(ids_param(ids)), error);

	if (!rows)
		return NULL;
	return g_strdup(PQntuples(rows) > 0 ? db_get_text(rows, 0, 0) : "");
}

gboolean
prose_load(Prose *prose, Db *db, const GPtrArray *patches, GError **error)
{
	*prose = (Prose){ .logs = g_ptr_array_new_with_free_func(g_free) };
	for (guint i = 0; i < patches->len; i++) {
		char *log = read_log(db, patches->pdata[i], error);

		if (!log)
			return FALSE;
		g_ptr_array_add(prose->logs, log);
	}
	prose->cover = read_cover(db, patches, error);
	return prose->cover != NULL;
}

void
prose_clear(Prose *prose)
{
	g_clear_pointer(&prose->logs, g_ptr_array_unref);
	g_clear_pointer(&prose->cover, g_free);
}

gboolean
prose_has(const Prose *prose, const char *text)
{
	if (!text || !*text)
		return FALSE;
	for (guint i = 0; i < prose->logs->len; i++)
		if (strstr(prose->logs->pdata[i], text))
			return TRUE;
	return strstr(prose->cover, text) != NULL;
}

gboolean
prose_has_name(const Prose *prose, const char *name)
{
	return name && strlen(name) >= MIN_PERSON_BYTES &&
	       prose_has(prose, name);
}

gboolean
prose_shares_signer(const Prose *one, const Prose *other)
{
	for (guint i = 0; i < one->logs->len; i++)
		for (Span log = span_of(one->logs->pdata[i]); log.size > 0;) {
			Span line = span_trim(span_take_line(&log));

			if (!span_starts(line, "From: ") &&
			    !span_starts(line, "Signed-off-by: "))
				continue;

			g_autofree char *signer = span_dup(line);

			if (prose_has(other, signer))
				return TRUE;
		}
	return FALSE;
}

gboolean
prose_names(const Prose *prose, const Commit *commit)
{
	g_autofree char *digits = g_strndup(commit->sha, SHORT_SHA_DIGITS);

	return prose_has(prose, digits) || prose_has(prose, commit->subject) ||
	       prose_has_name(prose, commit->author);
}
