#include "query/links/interdiff.h"

#include "common/diff/diff.h"

#define CONTEXT_LINES 3

static Stretch
old_of(Hunk hunk)
{
	return (Stretch){ hunk.old_start, hunk.old_start + hunk.old_count };
}

static Stretch
new_of(Hunk hunk)
{
	return (Stretch){ hunk.new_start, hunk.new_start + hunk.new_count };
}

static void
append_lines(GString *out, char sign, const GPtrArray *side, Stretch stretch)
{
	for (guint i = stretch.start; i < stretch.end; i++) {
		const HunkLine *line = side->pdata[i];

		if (line)
			g_string_append_printf(out, "%c%c%.*s\n", sign,
					       line->sign, (int)line->text.size,
					       line->text.data);
		else if (i > stretch.start && i + 1 < stretch.end)
			g_string_append_printf(out, "%c@@\n", sign);
	}
}

/* Where in the file an alignment's hunk is, by the later patch if it can. */
static guint
line_near(const Alignment *alignment, Hunk hunk)
{
	const GPtrArray *side =
		hunk.new_count ? alignment->new : alignment->old;
	guint index = hunk.new_count ? hunk.new_start : hunk.old_start;
	const HunkLine *line = side->pdata[index];

	if (!line && index + 1 < side->len)
		line = side->pdata[index + 1];
	if (!line)
		return 0;
	return line->new_line ? line->new_line : line->old_line;
}

/* Returns whether there was any difference to append. */
static gboolean
append_file(GString *out, const Alignment *alignment, const char *path)
{
	const GArray *hunks = alignment->hunks;
	gboolean differs = FALSE;
	guint shown = 0; /* the end of what is out, on the old side */

	for (guint i = 0; i < hunks->len; i++) {
		Hunk hunk = g_array_index(hunks, Hunk, i);
		Hunk before =
			diff_stretch_before(hunks, i, alignment->old->len);
		Hunk after =
			diff_stretch_before(hunks, i + 1, alignment->old->len);
		guint start =
			hunk.old_start - MIN(before.old_count, CONTEXT_LINES);

		if (!stretch_has_change(alignment->old, old_of(hunk)) &&
		    !stretch_has_change(alignment->new, new_of(hunk)))
			continue;
		if (!differs || start > shown)
			g_string_append_printf(out, "@@ %s:%u\n", path,
					       line_near(alignment, hunk));
		append_lines(out, ' ', alignment->old,
			     (Stretch){ MAX(start, shown), hunk.old_start });
		append_lines(out, '-', alignment->old, old_of(hunk));
		append_lines(out, '+', alignment->new, new_of(hunk));
		shown = after.old_start + MIN(after.old_count, CONTEXT_LINES);
		append_lines(out, ' ', alignment->old,
			     (Stretch){ after.old_start, shown });
		differs = TRUE;
	}
	return differs;
}

typedef struct {
	const ToolCall *call;
	const Patch *old, *new;
	Interdiff *diff;
	Comments *comments;
	const Rebaser *rebaser;
} Comparison;

static InterdiffStatus
status_of(gconstpointer old, gconstpointer new, gboolean differs)
{
	if (!old || !new)
		return old ? INTERDIFF_DROPPED : INTERDIFF_ADDED;
	return differs ? INTERDIFF_CHANGED : INTERDIFF_SAME;
}

static void
rebased_file_clear(RebasedFile *rebased)
{
	g_clear_pointer(&rebased->old, patch_free);
	g_clear_pointer(&rebased->new, patch_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RebasedFile, rebased_file_clear)

/* How many of its lines tell of a difference between the patches' changes. */
static guint
count_differences(Span text)
{
	guint count = 0;

	while (text.size > 0) {
		Span line = span_take_line(&text);

		count += byte_in(span_at(line, 0), "+-") &&
			 byte_in(span_at(line, 1), "+-");
	}
	return count;
}

/*
 * Replaces the text from "start" on, which is the file's, if fewer differences
 * are left after a rebase. A merge of words can also make more.
 */
static gboolean
try_rebased(const Comparison *in, const char *old_path, const char *new_path,
	    gsize start, InterdiffFile *file, GError **error)
{
	GString *out = in->diff->text;
	g_autoptr(GString) text = g_string_new(NULL);
	FilePair pair = { in->old, in->new, old_path, new_path };
	g_auto(RebasedFile) rebased = { 0 };
	g_auto(Alignment) alignment = { 0 };

	if (!in->rebaser->rebase(in->rebaser->data, &pair, &rebased, error))
		return FALSE;
	if (!rebased.new)
		return TRUE;
	if (!alignment_init(&alignment, rebased.old->parsed, REBASED_PATH,
			    rebased.new->parsed, REBASED_PATH, ALIGN_EXACTLY,
			    error))
		return FALSE;

	gboolean differs = append_file(text, &alignment, file->path);

	if (count_differences(span_of_string(text)) >=
	    count_differences(span_from(span_of_string(out), start)))
		return TRUE;
	g_string_append_len(g_string_truncate(out, start), text->str,
			    (gssize)text->len);
	file->is_rebased = TRUE;
	if (!differs)
		file->status = INTERDIFF_SAME;
	return TRUE;
}

static gboolean
compare_file(const Comparison *in, const char *old_path, const char *new_path,
	     GError **error)
{
	g_auto(Alignment) alignment = { 0 };
	const char *path = new_path ? new_path : old_path;

	if (!tool_check_time(in->call, error) ||
	    !alignment_init(&alignment, old_path ? in->old->parsed : NULL,
			    old_path, new_path ? in->new->parsed : NULL,
			    new_path, ALIGN_EXACTLY, error))
		return FALSE;

	gsize start = in->diff->text->len;
	gboolean differs = append_file(in->diff->text, &alignment, path);
	InterdiffFile file = { .path = path,
			       .status =
				       status_of(old_path, new_path, differs) };

	if (differs && in->rebaser && old_path && in->new &&
	    !try_rebased(in, old_path, new_path, start, &file, error))
		return FALSE;
	g_array_append_val(in->diff->files, file);
	if (file.status != INTERDIFF_SAME)
		in->diff->status = status_of(in->old, in->new, TRUE);
	for (guint i = 0; old_path && i < in->comments->count; i++) {
		Comment *comment = &in->comments->of[i];

		if (!comment_is_on(comment, in->old, old_path))
			continue;

		Stretch subject = comment_subject(comment, &alignment);
		gboolean is_touched =
			file.status != INTERDIFF_SAME &&
			(!new_path || alignment_touches(&alignment, subject));

		comment->state =
			is_touched ? COMMENT_TOUCHED : COMMENT_UNTOUCHED;
	}
	return TRUE;
}

/* A file that moved is its old self, unless the old patch has it as well. */
static const char *
counterpart(const Comparison *in, const char *old_path)
{
	const char *path =
		in->new ? patch_name_for(in->new->parsed, old_path) : NULL;

	if (path && !g_str_equal(path, old_path) &&
	    g_strcmp0(patch_name_for(in->old->parsed, path), path) == 0)
		return NULL;
	return path;
}

gboolean
interdiff_init(Interdiff *diff, const ToolCall *call, const Patch *old,
	       const Patch *new, Comments *comments, const Rebaser *rebaser,
	       GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	Comparison in = { call, old, new, diff, comments, rebaser };

	diff->status = status_of(old, new, FALSE);
	diff->files = g_array_new(FALSE, FALSE, sizeof(InterdiffFile));
	diff->text = g_string_new(NULL);
	for (guint i = 0; old && i < old->parsed->file_count; i++) {
		const char *old_path = old->parsed->files[i].path;
		FilePair pair = { old, new, old_path,
				  counterpart(&in, old_path) };

		if (!g_hash_table_add(seen, (gpointer)old_path))
			continue;
		if (!pair.new_path && new &&rebaser &&
		    !rebaser->find_renamed(rebaser->data, &pair, error))
			return FALSE;
		if (pair.new_path)
			g_hash_table_add(seen, (gpointer)pair.new_path);
		if (!compare_file(&in, old_path, pair.new_path, error))
			return FALSE;
	}
	for (guint i = 0; new != NULL &&i < new->parsed->file_count; i++) {
		const char *path = new->parsed->files[i].path;

		if (g_hash_table_add(seen, (gpointer)path) &&
		    !compare_file(&in, NULL, path, error))
			return FALSE;
	}
	return TRUE;
}

void
interdiff_clear(Interdiff *diff)
{
	g_clear_pointer(&diff->files, g_array_unref);
	if (diff->text)
		g_string_free(diff->text, TRUE);
}
