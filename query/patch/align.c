#include "query/patch/align.h"

#include "common/diff/diff.h"
#include "common/mail/redact.h"
#include "common/patch/equal.h"
#include "common/text/path.h"

const char *
patch_name_for(const ParsedPatch *patch, const char *path)
{
	const char *alike = NULL;
	gboolean is_unclear = FALSE;

	for (guint i = 0; i < patch->file_count; i++) {
		const PatchFile *file = &patch->files[i];

		if (g_str_equal(file->path, path))
			return file->path;
		if (g_str_equal(path_base_name(file->path),
				path_base_name(path)) ||
		    g_str_equal(file->old_path, path)) {
			is_unclear |= alike && !g_str_equal(alike, file->path);
			alike = file->path;
		}
	}
	return is_unclear ? NULL : alike;
}

static GPtrArray *
side_of(const ParsedPatch *patch, const char *path)
{
	GPtrArray *side = g_ptr_array_new();

	for (guint f = 0; path && f < patch->file_count; f++) {
		const PatchFile *file = &patch->files[f];

		for (guint h = 0;
		     h < file->hunk_count && g_str_equal(file->path, path);
		     h++) {
			g_ptr_array_add(side, NULL);
			for (guint i = 0; i < file->hunks[h].line_count; i++)
				g_ptr_array_add(
					side,
					(gpointer)&file->hunks[h].lines[i]);
		}
	}
	return side;
}

static GString *
text_of(const GPtrArray *side, AlignStyle style)
{
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < side->len; i++) {
		const HunkLine *line = side->pdata[i];
		Span bare = line ? span_trim_end(line->text) : span_of("");

		g_string_append_c(text, line ? line->sign : '@');
		if (style == ALIGN_LOOSELY || redact_may_change(bare))
			patch_line_squeeze(text, bare);
		else
			g_string_append_len(text, bare.data, (gssize)bare.size);
		g_string_append_c(text, '\n');
	}
	return text;
}

gboolean
alignment_init(Alignment *alignment, const ParsedPatch *old,
	       const char *old_path, const ParsedPatch *new,
	       const char *new_path, AlignStyle style, GError **error)
{
	alignment->old = side_of(old, old_path);
	alignment->new = side_of(new, new_path);

	g_autoptr(GString) old_text = text_of(alignment->old, style);
	g_autoptr(GString) new_text = text_of(alignment->new, style);
	g_auto(Lines) old_lines = { 0 };
	g_auto(Lines) new_lines = { 0 };

	lines_init(&old_lines, old_text->str, old_text->len);
	lines_init(&new_lines, new_text->str, new_text->len);
	alignment->hunks =
		diff_lines(&old_lines, &new_lines, DIFF_AS_SHOW, error);
	return alignment->hunks != NULL;
}

void
alignment_clear(Alignment *alignment)
{
	g_clear_pointer(&alignment->old, g_ptr_array_unref);
	g_clear_pointer(&alignment->new, g_ptr_array_unref);
	g_clear_pointer(&alignment->hunks, g_array_unref);
}

gboolean
stretch_has_change(const GPtrArray *side, Stretch stretch)
{
	for (guint i = stretch.start; i < stretch.end; i++) {
		const HunkLine *line = side->pdata[i];

		if (line && line->sign != ' ')
			return TRUE;
	}
	return FALSE;
}

Stretch
alignment_trace(const Alignment *alignment, guint index, gboolean *is_same)
{
	guint old = index;

	for (guint i = 0; i < alignment->hunks->len; i++) {
		Hunk hunk = g_array_index(alignment->hunks, Hunk, i);

		if (index < hunk.new_start)
			break;
		if (index < hunk.new_start + hunk.new_count) {
			*is_same = FALSE;
			return (Stretch){ hunk.old_start,
					  hunk.old_start + hunk.old_count };
		}
		old = old + hunk.old_count - hunk.new_count;
	}
	*is_same = TRUE;
	return (Stretch){ old, old + 1 };
}

/* Whether the next line carries on what this one begins. */
static gboolean
runs_on(const HunkLine *line)
{
	return byte_in(span_last(span_trim_end(line->text)), ",(&|=+\\)") &&
	       !span_starts(span_trim(line->text), "#");
}

Stretch
alignment_subject(const Alignment *alignment, guint patch_line, guint quoted)
{
	const HunkLine *const *lines =
		(const HunkLine *const *)alignment->old->pdata;
	guint last = 0;

	while (last < alignment->old->len &&
	       (!lines[last] || lines[last]->number != patch_line))
		last++;
	if (last == alignment->old->len)
		return (Stretch){ 0 };

	guint first = last, top = last;

	/* Reviewers often quote a hunk's trailing context along with it. */
	while (lines[top - 1] && last - top + 1 < quoted)
		top--;
	while (first > top && (lines[first]->sign == ' ' ||
			       !line_is_distinctive(lines[first]->text)))
		first--;
	if (lines[first]->sign == ' ')
		first = last;
	while (first > top && runs_on(lines[first - 1]))
		first--;
	return (Stretch){ first, last + 1 };
}

gboolean
alignment_touches(const Alignment *alignment, Stretch old)
{
	for (guint i = 0; i < alignment->hunks->len; i++) {
		Hunk hunk = g_array_index(alignment->hunks, Hunk, i);
		Stretch lost = { MAX(old.start, hunk.old_start),
				 MIN(old.end,
				     hunk.old_start + hunk.old_count) };
		Stretch gained = { hunk.new_start,
				   hunk.new_start + hunk.new_count };
		gboolean is_beside = hunk.old_count == 0 &&
				     hunk.old_start >= old.start &&
				     hunk.old_start <= old.end;

		if (stretch_has_change(alignment->old, lost) ||
		    ((is_beside || lost.start < lost.end) &&
		     stretch_has_change(alignment->new, gained)))
			return TRUE;
	}
	return FALSE;
}
