#include "query/review/checks/edits.h"

#include "common/patch/equal.h"
#include "query/symbols/words.h"

/* A new version of a patch mostly keeps more than this of its lines. */
#define LARGE_PERCENT 60

gboolean
line_is_comment(Span text)
{
	text = span_trim(text);
	return span_starts_any(text,
			       WORDS("/*", "//", "* ", "*\t", "# ", "-- "));
}

static gboolean
line_counts(const HunkLine *line)
{
	return line_is_distinctive(line->text) &&
	       !line_is_comment(line->text) &&
	       !span_starts(line->text, "#include");
}

static gpointer
line_key(const HunkLine *line)
{
	return GSIZE_TO_POINTER(patch_line_hash(line->text));
}

static int
line_step(const HunkLine *line)
{
	return line->sign == '+' ? 1 : -1;
}

static void
add_line(Edits *edits, Edit *edit, const HunkLine *line)
{
	gpointer key = line_key(line);
	int net = GPOINTER_TO_INT(g_hash_table_lookup(edits->net, key));

	g_hash_table_insert(edits->net, key,
			    GINT_TO_POINTER(net + line_step(line)));
	if (line->sign == '+') {
		edit->added++;
		edit->added_sum += patch_line_hash(line->text);
	} else {
		edit->removed++;
		edit->removed_sum += patch_line_hash(line->text);
	}
}

/* The hash of the first distinctive line of context from "at" on, or 0. */
static guint64
neighbour(const PatchHunk *hunk, gint64 at, int step)
{
	for (; at >= 0 && at < hunk->line_count; at += step)
		if (hunk->lines[at].sign == ' ' &&
		    line_is_distinctive(hunk->lines[at].text))
			return patch_line_hash(hunk->lines[at].text);
	return 0;
}

static void
add_hunk(Edits *edits, const PatchFile *file, const PatchHunk *hunk)
{
	guint new_line = MAX(hunk->new_start, 1);

	for (guint at = 0; at < hunk->line_count; at++, new_line++) {
		Edit edit = { .file = file,
			      .place = { file->path, new_line },
			      .first = &hunk->lines[at] };

		for (; at < hunk->line_count && hunk->lines[at].sign != ' ';
		     at++) {
			new_line += hunk->lines[at].sign == '+';
			if (line_counts(&hunk->lines[at]))
				add_line(edits, &edit, &hunk->lines[at]);
		}
		if (edit.added + edit.removed == 0)
			continue;
		edit.end = &hunk->lines[at];
		edit.above = neighbour(hunk, edit.first - hunk->lines, -1);
		edit.below = neighbour(hunk, at, 1);
		g_array_append_val(edits->list, edit);
	}
}

void
edits_init(Edits *edits, Patch *const *patches, guint count)
{
	*edits = (Edits){ g_array_new(FALSE, FALSE, sizeof(Edit)),
			  g_hash_table_new(NULL, NULL) };
	for (guint p = 0; p < count; p++) {
		const ParsedPatch *parsed = patches[p]->parsed;

		for (const PatchFile *file = parsed->files;
		     file < parsed->files + parsed->file_count; file++)
			for (guint h = 0; h < file->hunk_count; h++)
				add_hunk(edits, file, &file->hunks[h]);
	}
}

void
edits_clear(Edits *edits)
{
	g_clear_pointer(&edits->list, g_array_unref);
	g_clear_pointer(&edits->net, g_hash_table_unref);
}

gboolean
edits_have(const Edits *edits, const HunkLine *line, Direction way)
{
	int net = GPOINTER_TO_INT(
		g_hash_table_lookup(edits->net, line_key(line)));

	return net * line_step(line) * way > 0;
}

Overlap
edits_overlap(const Edits *edits, const char *path, const Edits *other,
	      Direction way)
{
	Overlap overlap = { 0 };

	for (guint i = 0; i < edits->list->len; i++) {
		const Edit *edit = edits_at(edits, i);

		if (path && !g_str_equal(path, edit->place.path))
			continue;
		for (const HunkLine *line = edit->first; line < edit->end;
		     line++) {
			if (!edits_have(edits, line, SAME_WAY))
				continue;

			gboolean is_shared = edits_have(other, line, way);

			if (is_shared && overlap.all.shared++ == 0)
				overlap.place = edit->place;
			overlap.all.total++;
			overlap.removed.shared +=
				is_shared && line->sign == '-';
			overlap.removed.total += line->sign == '-';
		}
	}
	return overlap;
}

gboolean
share_is_large(Share share)
{
	return share.shared > 0 && 100 * (guint64)share.shared >=
					   LARGE_PERCENT * (guint64)share.total;
}

guint
hunk_first_change(const PatchHunk *hunk)
{
	guint index = 0;

	while (index + 1 < hunk->line_count && hunk->lines[index].sign == ' ')
		index++;
	return index;
}

FileLine
hunk_place(const PatchFile *file, const PatchHunk *hunk)
{
	if (!hunk)
		return (FileLine){ file->path, 0 };
	return (FileLine){ file->path,
			   MAX(hunk->new_start + hunk_first_change(hunk), 1) };
}
