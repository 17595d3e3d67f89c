#include "query/review/attempts.h"

#include "common/patch/equal.h"
#include "common/text/path.h"

#define MAX_PATCHES 2000
#define MAX_BYTES (32 << 20)

/* A line with fewer letters may be anywhere in a file. */
#define UNMISTAKABLE_BYTES 30

struct Attempts {
	Db *db;
	gint64 until;
	PGresult *rows;	     /* the patches, newest first */
	GHashTable *by_spot; /* for each spot, the rows that change it */
	GHashTable *answers; /* for each row, its Attempt */
};

/*
 * Appends a number for each spot that a hunk changes: a line that it removes,
 * or the two lines that it adds between. Line numbers would not last.
 */
static void
add_spots(Ids *spots, const char *path, const PatchHunk *hunk)
{
	guint64 before = g_str_hash(path_base_name(path)), file = before;
	gboolean is_changed = FALSE;

	for (guint i = 0; i < hunk->line_count; i++) {
		const HunkLine *line = &hunk->lines[i];

		is_changed |= line->sign != ' ';
		if (line->sign == '+' || !line_is_distinctive(line->text))
			continue;

		guint64 hash = patch_line_hash(line->text);

		if (line->sign == '-' &&
		    span_trim(line->text).size >= UNMISTAKABLE_BYTES)
			ids_add(spots, (guint32)(file + hash));
		if (is_changed)
			ids_add(spots, (guint32)(file + 31 * before + hash));
		before = hash;
		is_changed = FALSE;
	}
	if (is_changed)
		ids_add(spots, (guint32)(file + 31 * before));
}

static void
index_patch(Attempts *attempts, int row, GHashTable *wanted)
{
	g_auto(GStrv) paths = db_get_texts(attempts->rows, row, 3);
	g_autoptr(ParsedPatch) patch = patch_parse_stored(
		span_of(db_get_text(attempts->rows, row, 4)), paths);
	g_autoptr(Ids) spots = ids_new();

	for (guint f = 0; f < patch->file_count; f++)
		if (g_hash_table_contains(wanted, patch->files[f].path))
			for (guint h = 0; h < patch->files[f].hunk_count; h++)
				add_spots(spots, patch->files[f].path,
					  &patch->files[f].hunks[h]);
	ids_sort(spots);
	for (guint i = 0; i < spots->len; i++) {
		gpointer key = GUINT_TO_POINTER(ids_data(spots)[i]);
		Ids *rows = g_hash_table_lookup(attempts->by_spot, key);

		if (!rows)
			g_hash_table_insert(attempts->by_spot, key,
					    rows = ids_new());
		ids_add(rows, (guint32)row);
	}
}

Attempts *
attempts_load(ToolCall *call, gint64 until, const GPtrArray *paths,
	      const Ids *own, GError **error)
{
	static const char sql[] =
		"WITH own AS (SELECT min(m.sent_at) AS sent_at, min(s.series_id) AS series_id"
		"    FROM patches p JOIN messages m ON m.id = p.message_id"
		"    LEFT JOIN series_patches s ON s.patch_id = p.id WHERE p.id = ANY ($3)),"
		" earlier AS (SELECT p.id, m.sent_at, sum(octet_length(p.content))"
		"         OVER (ORDER BY m.sent_at DESC, p.id) AS bytes"
		"    FROM own, patches p JOIN messages m ON m.id = p.message_id"
		"   WHERE p.paths && $2 AND m.sent_at < least($1, own.sent_at)"
		"     AND (SELECT ours FROM series_members WHERE patch_id = p.id) IS NOT FALSE"
		"   ORDER BY m.sent_at DESC, p.id LIMIT $4)"
		" SELECT p.id, coalesce(s.series_id, -p.id),"
		"        coalesce(s.series_id = own.series_id, false), p.paths, p.content"
		"   FROM own, earlier JOIN patches p USING (id)"
		"   LEFT JOIN series_patches s ON s.patch_id = p.id"
		"  WHERE bytes <= $5 ORDER BY earlier.sent_at DESC, p.id";
	PGresult *rows = db_query(call->db, sql,
				  DB_PARAMS(db_time(until), texts_param(paths),
					    ids_param(own), db_int(MAX_PATCHES),
					    db_int(MAX_BYTES)),
				  error);
	if (!rows)
		return NULL;

	Attempts attempts = { call->db, until, rows,
			      g_hash_table_new_full(
				      NULL, NULL, NULL,
				      (GDestroyNotify)g_array_unref),
			      g_hash_table_new_full(NULL, NULL, NULL, g_free) };

	g_autoptr(GHashTable) wanted =
		g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < paths->len; i++)
		g_hash_table_add(wanted, paths->pdata[i]);
	for (int row = 0; row < PQntuples(rows) && !tool_out_of_time(call);
	     row++)
		index_patch(&attempts, row, wanted);
	if (PQntuples(rows) == MAX_PATCHES)
		tool_note(
			call,
			"Earlier attempts were sought in the latest %d patches to these files.",
			MAX_PATCHES);
	return g_memdup2(&attempts, sizeof(attempts));
}

void
attempts_free(Attempts *attempts)
{
	PQclear(attempts->rows);
	g_hash_table_unref(attempts->by_spot);
	g_hash_table_unref(attempts->answers);
	g_free(attempts);
}

static Attempt *
read_attempt(const Attempts *attempts, int row, GError **error)
{
	/* An answer to the cover letter is one to each part. */
	static const char sql[] =
		"SELECT m.id, count(*) OVER ()"
		"  FROM patches p JOIN messages post ON post.id = p.message_id"
		"  JOIN messages m ON m.thread_id = post.thread_id"
		" WHERE p.id = $2 AND m.sent_at < $1 AND m.is_reply"
		"   AND m.author_id <> post.author_id"
		"   AND (post.message_id = ANY (m.references_ids) OR post.subject_part > 0"
		"        AND m.parent_message_id = post.parent_message_id)"
		" ORDER BY m.parent_message_id <> post.message_id, m.sent_at, m.id LIMIT $3";
	Attempt attempt = { .patch =
				    (guint32)db_get_int(attempts->rows, row, 0),
			    .same_series =
				    db_get_bool(attempts->rows, row, 2) };
	g_autoptr(PGresult) rows = db_query(
		attempts->db, sql,
		DB_PARAMS(db_time(attempts->until), db_int(attempt.patch),
			  db_int(MAX_REPLIES_SHOWN)),
		error);

	for (int i = 0; i < PQntuples(rows); i++) {
		attempt.replies[i] = (guint32)db_get_int(rows, i, 0);
		attempt.reply_count = (guint)db_get_int(rows, i, 1);
	}
	return rows ? g_memdup2(&attempt, sizeof attempt) : NULL;
}

gboolean
attempts_on_hunk(Attempts *attempts, const char *path, const PatchHunk *hunk,
		 GArray *chosen, GError **error)
{
	g_autoptr(GHashTable) series = g_hash_table_new(NULL, NULL);
	g_autoptr(Ids) spots = ids_new();
	g_autoptr(Ids) found = ids_new();

	add_spots(spots, path, hunk);
	for (guint i = 0; i < spots->len; i++) {
		const Ids *rows = g_hash_table_lookup(
			attempts->by_spot,
			GUINT_TO_POINTER(ids_data(spots)[i]));

		if (rows)
			g_array_append_vals(found, rows->data, rows->len);
	}
	ids_sort(found);
	for (guint i = 0; i < found->len && chosen->len < MAX_ATTEMPTS_SHOWN;
	     i++) {
		int row = (int)ids_data(found)[i];
		Attempt *attempt = g_hash_table_lookup(attempts->answers,
						       GINT_TO_POINTER(row));

		if (!attempt) {
			if (!(attempt = read_attempt(attempts, row, error)))
				return FALSE;
			g_hash_table_insert(attempts->answers,
					    GINT_TO_POINTER(row), attempt);
		}

		/* An older version is still worth showing for its replies. */
		if (g_hash_table_add(series,
				     GINT_TO_POINTER(db_get_int(attempts->rows,
								row, 1))) ||
		    attempt->reply_count > 0)
			g_array_append_vals(chosen, attempt, 1);
	}
	return TRUE;
}
