/*
 * indexer/links/patch_fingerprints.c - fingerprints of posted patches
 */
#include <xxhash.h>

#include "common/parallel.h"
#include "common/patch/equal.h"
#include "common/patch/parsed.h"
#include "indexer/backlog.h"
#include "indexer/db/copy.h"
#include "indexer/links/stages.h"
#include "indexer/progress.h"

/* A round ends at either of these. */
#define PATCHES_PER_ROUND 2000
#define LINES_PER_ROUND 500000

typedef struct {
	const PGresult *rows;
	Fingerprint *fingerprints;
	char **titles;
	guint64 *diff_hashes;
} Round;

static Span
without_tags(Span subject)
{
	const char *end;

	for (subject = span_trim(subject);
	     span_starts(subject, "[") && (end = span_find(subject, "]"));)
		subject = span_trim(span_between(end + 1, span_end(subject)));
	return subject;
}

/* The subject that git format-patch wrote into an attached file, or NULL. */
static char *
own_title(Span text)
{
	if (!span_starts(text, "From"))
		return NULL;
	for (Span line; (line = span_take_line(&text)).size;) {
		if (!span_take(&line, "Subject:"))
			continue;

		g_autoptr(GString) subject =
			g_string_new_len(line.data, (gssize)line.size);

		while (byte_in(span_at(text, 0), " \t")) {
			line = span_take_line(&text);
			g_string_append_len(subject, line.data,
					    (gssize)line.size);
		}
		return span_dup(without_tags(span_of_string(subject)));
	}
	return NULL;
}

/*
 * Unlike a fingerprint it covers the context, as git's patch id does: to move a
 * line elsewhere is to change the patch. The order of the files is no matter.
 */
static guint64
diff_hash(const ParsedPatch *patch, GString *scratch)
{
	guint64 sum = 0;

	for (guint f = 0; f < patch->file_count; f++) {
		const PatchFile *file = &patch->files[f];

		g_string_printf(scratch, "%s %s", file->old_path, file->path);
		if (file->hunk_count == 0)
			g_string_append_len(scratch, file->text.data,
					    (gssize)file->text.size);
		for (guint h = 0; h < file->hunk_count; h++)
			for (guint i = 0; i < file->hunks[h].line_count; i++) {
				const HunkLine *line = &file->hunks[h].lines[i];

				g_string_append_c(scratch, '\n');
				g_string_append_c(scratch, line->sign);
				patch_line_squeeze(scratch, line->text);
			}
		sum += XXH3_64bits(scratch->str, scratch->len);
	}
	return sum;
}

static gboolean
fingerprint_patch(gsize index, G_GNUC_UNUSED guint worker, gpointer data,
		  G_GNUC_UNUSED GError **error)
{
	Round *round = data;
	Fingerprint *fingerprint = &round->fingerprints[index];
	Span text = span_of(db_get_text(round->rows, (int)index, 1));
	g_autoptr(ParsedPatch) patch = patch_parse(text, NULL);
	g_autoptr(GString) scratch = g_string_new(NULL);

	fingerprint_init(fingerprint);
	for (guint i = 0; i < patch->file_count; i++) {
		fingerprint_add_file(fingerprint, patch->files[i].path);
		fingerprint_add_file(fingerprint, patch->files[i].old_path);
	}
	for (guint i = 0; i < patch->line_count; i++)
		if (patch->lines[i].sign != ' ')
			fingerprint_add_line(fingerprint, patch->lines[i].sign,
					     patch->lines[i].text, scratch);
	fingerprint_finish(fingerprint);
	round->titles[index] = own_title(text);
	round->diff_hashes[index] = diff_hash(patch, scratch);
	return TRUE;
}

static gboolean
fingerprint_round(Db *db, const Ids *patches, G_GNUC_UNUSED gpointer data,
		  GError **error)
{
	static const char sql[] =
		"SELECT p.id, p.content, CASE WHEN m.is_reply THEN ''"
		"                             ELSE m.subject_key END"
		"  FROM patches p JOIN messages m ON m.id = p.message_id"
		" WHERE p.id = ANY ($1)";
	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(ids_param(patches)), error);
	if (!rows)
		return FALSE;

	g_autoptr(Copy) copy = copy_new(
		"COPY patch_prints (patch_id, title, diff_hash, " FINGERPRINT_COLUMNS
		") FROM STDIN (FORMAT binary)");
	g_autofree Fingerprint *fingerprints =
		g_new(Fingerprint, PQntuples(rows));
	g_autofree char **titles = g_new(char *, PQntuples(rows));
	g_autofree guint64 *diff_hashes = g_new(guint64, PQntuples(rows));
	Round round = { rows, fingerprints, titles, diff_hashes };

	parallel_for(PQntuples(rows), fingerprint_patch, &round, NULL);
	for (int row = 0; row < PQntuples(rows); row++) {
		copy_add(copy,
			 DB_PARAMS(copy_int4(db_get_int(rows, row, 0)),
				   db_text(titles[row] ?
						   titles[row] :
						   db_get_text(rows, row, 2)),
				   db_int((gint64)diff_hashes[row]),
				   FINGERPRINT_CELLS(&fingerprints[row])));
		fingerprint_clear(&fingerprints[row]);
		g_free(titles[row]);
	}
	return copy_flush(copy, db, error);
}

gboolean
patches_drain(Db *db, const char *step, const Ids *patches, RoundFunc *func,
	      gpointer data, GError **error)
{
	static const char sql[] =
		"SELECT (SELECT added + removed FROM patches WHERE id = patch)"
		"  FROM unnest($1) WITH ORDINALITY wanted(patch, place) ORDER BY place";
	g_autoptr(Ids) lines = ids_new();
	Backlog backlog = { step, patches, PATCHES_PER_ROUND, lines,
			    LINES_PER_ROUND };

	return patches->len == 0 ||
	       (ids_query(lines, db, sql, DB_PARAMS(ids_param(patches)),
			  error) &&
		backlog_drain(db, &backlog, func, data, error));
}

gboolean
patch_fingerprints_add(Db *db, const Ids *threads, Ids *added, GError **error)
{
	static const char sql[] =
		"SELECT p.id"
		"  FROM messages m JOIN patches p ON p.message_id = m.id"
		" WHERE m.thread_id = ANY ($1) AND m.has_patch"
		"   AND NOT EXISTS (SELECT FROM patch_prints WHERE patch_id = p.id)"
		" ORDER BY p.id + 0";

	progress_start("looking for new patches", 0);
	return ids_query(added, db, sql, DB_PARAMS(ids_param(threads)),
			 error) &&
	       patches_drain(db, "reading patches", added, fingerprint_round,
			     NULL, error);
}
