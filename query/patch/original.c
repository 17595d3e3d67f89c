/*
 * query/patch/original.c - a hunk's old lines, as the repository has them
 */
#include "query/patch/original.h"

#include "common/patch/equal.h"
#include "query/patch/apply.h"

/* How many lines on each side tell apart those that redaction makes equal. */
#define NEIGHBOURS 3

/* Sets *version to the one that "index OLD..NEW" names, or to 0. */
static gboolean
find_named(const Origins *origins, const PatchFile *file, VersionId *version,
	   GError **error)
{
	static const char sql[] =
		"SELECT v.id FROM history_change ch, LATERAL"
		"  (SELECT id, blob, commit FROM history_version"
		"    WHERE generation = $1 AND id IN (ch.version, ch.old_version) OFFSET 0) v"
		" WHERE ch.generation = $1 AND ch.path = $2"
		"   AND starts_with(encode(v.blob, 'hex'), $3)"
		"   AND (SELECT committed_at FROM history_commit"
		"         WHERE generation = $1 AND id = v.commit) < $4 LIMIT 1";

	*version = 0;
	if (!origins->latest)
		return TRUE;

	g_autofree char *blob = span_dup(patch_file_blobs(file).old);
	PathId path = paths_find(origins->latest->paths, file->old_path);

	if (!path || !*blob)
		return TRUE;

	g_autoptr(PGresult) rows = db_query(
		origins->store->db, sql,
		DB_PARAMS(db_int(origins->store->generation), db_int(path),
			  db_text(blob), db_time(origins->until)),
		error);

	if (rows && PQntuples(rows) > 0)
		*version = (VersionId)db_get_int(rows, 0, 0);
	return rows != NULL;
}

static VersionId
version_in(const Tree *tree, const PatchFile *file)
{
	const TreeEntry *entry = tree ? patch_file_find(file, tree) : NULL;

	return entry ? entry->version : 0;
}

gboolean
original_load(Original *original, const Origins *origins, const PatchFile *file,
	      GError **error)
{
	VersionId versions[ORIGINAL_VERSIONS] = {
		[ORIGINAL_POSTED] = version_in(origins->posted, file),
		[ORIGINAL_LATEST] = version_in(origins->latest, file),
	};

	if (!find_named(origins, file, &versions[ORIGINAL_NAMED], error))
		return FALSE;
	for (int i = 0; i < ORIGINAL_VERSIONS; i++) {
		if (!versions[i])
			continue;
		original->files[i] =
			store_file(origins->store, versions[i], error);
		if (!original->files[i])
			return FALSE;
		file_lines(original->files[i], &original->lines[i]);
	}
	return TRUE;
}

void
original_clear(Original *original)
{
	for (int i = 0; i < ORIGINAL_VERSIONS; i++) {
		lines_clear(&original->lines[i]);
		cached_unref(original->files[i]);
	}
}

gboolean
original_has_crs(const Original *original)
{
	const File *file = original->files[ORIGINAL_NAMED] ?
				   original->files[ORIGINAL_NAMED] :
				   original->files[ORIGINAL_POSTED];

	return file && span_find(file_bytes(file), "\r\n");
}

static gboolean
is_at(const Lines *lines, gint64 at, const HunkLine *line)
{
	return at >= 0 && at < lines->count &&
	       patch_lines_equal(line->text, lines_span(lines, (guint32)at));
}

/* How many of its neighbours differ from the file's, if it stands at "at". */
static guint
count_misfits(const Lines *lines, gint64 at, const PatchHunk *hunk, guint index)
{
	guint misfits = 0;

	for (guint i = index - MIN(index, NEIGHBOURS);
	     i < MIN(index + NEIGHBOURS + 1, hunk->line_count); i++) {
		const HunkLine *other = &hunk->lines[i];

		misfits += other->sign != '+' &&
			   !is_at(lines,
				  at + other->old_line -
					  hunk->lines[index].old_line,
				  other);
	}
	return misfits;
}

Span
original_line_in(const Original *original, OriginalVersion version,
		 const PatchHunk *hunk, guint index)
{
	const Lines *lines = &original->lines[version];
	const HunkLine *line = &hunk->lines[index];
	gint64 expected = MIN(line->old_line - 1, lines->count);
	guint fewest = G_MAXUINT;
	Span best = { 0 };

	/* From where the hunk puts it outwards: 0, -1, 1, -2 and so on. */
	for (gint64 step = 0; fewest > 0 && step <= 2 * (gint64)lines->count;
	     step++) {
		gint64 at = expected + (step % 2 ? -(step + 1) / 2 : step / 2);
		guint misfits = is_at(lines, at, line) ?
					count_misfits(lines, at, hunk, index) :
					G_MAXUINT;

		if (misfits < fewest) {
			fewest = misfits;
			best = lines_span(lines, (guint32)at);
		}
	}
	return best;
}

Span
original_line(const Original *original, const PatchHunk *hunk, guint index)
{
	Span line = { 0 };

	for (int i = 0; !line.data && i < ORIGINAL_VERSIONS; i++)
		line = original_line_in(original, i, hunk, index);
	return line;
}
