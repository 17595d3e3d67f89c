#include "query/patch/raw.h"

#include "common/mail/redact.h"
#include "common/patch/equal.h"

static gboolean
hides_address(const HunkLine *line)
{
	return line->sign != '+' && span_find(line->text, REDACTED);
}

static gboolean
is_from_git(const PatchFile *file)
{
	return span_starts(file->header, "diff --git a/");
}

static gsize
count_lines(Span text)
{
	gsize count = 0;

	for (; text.size > 0; count++)
		span_take_line(&text);
	return count;
}

/* Such as the tail of a hunk's heading, which a mailer wrapped. */
static gboolean
has_stray_lines(const PatchFile *file)
{
	gsize count = count_lines(file->header) + file->hunk_count;

	for (guint h = 0; h < file->hunk_count; h++)
		for (guint i = 0; i < file->hunks[h].line_count; i++)
			count += file->hunks[h].lines[i].lacks_newline ? 2 : 1;
	return !file->is_binary && count != count_lines(file->text);
}

/* Mail is stored with LFs, whatever its attachments had. */
static gboolean
has_crlf(const File *old)
{
	const char *newline = old ? memchr(old->text, '\n', old->size) : NULL;

	return newline && newline > old->text && newline[-1] == '\r';
}

/* Sets *old to the file that is changed, or leaves it if the tree lacks it. */
static gboolean
load_old(const PatchFile *file, Store *store, const Tree *tree, File **old,
	 GError **error)
{
	const TreeEntry *entry = tree ? tree_find(tree, file->old_path) : NULL;

	return !entry || (*old = store_file(store, entry->version, error));
}

static gboolean
is_unfit_for_git(const ParsedPatch *patch)
{
	for (guint i = 0; i < patch->file_count; i++)
		if (!is_from_git(&patch->files[i]) ||
		    span_find(patch->files[i].header, "\r") ||
		    has_stray_lines(&patch->files[i]))
			return TRUE;
	for (guint i = 0; i < patch->line_count; i++)
		if (hides_address(&patch->lines[i]))
			return TRUE;
	return patch->is_context || patch->is_mended;
}

gboolean
patch_needs_rewriting(const ParsedPatch *patch, Store *store, const Tree *tree)
{
	if (is_unfit_for_git(patch))
		return TRUE;
	for (guint i = 0; i < patch->file_count; i++) {
		g_autoptr(File) old = NULL;

		if (load_old(&patch->files[i], store, tree, &old, NULL) &&
		    has_crlf(old))
			return TRUE;
	}
	return FALSE;
}

static void
append_line(GString *out, Span line)
{
	g_string_append_len(out, line.data, (gssize)line.size);
	g_string_append_c(out, '\n');
}

static void
append_header(GString *out, const PatchFile *file)
{
	if (is_from_git(file) && !span_find(file->header, "\n*** ")) {
		for (Span rest = file->is_binary ? file->text : file->header;
		     rest.size > 0;)
			append_line(out, span_take_line(&rest));
		return;
	}
	if (file->hunk_count == 0)
		return;
	g_string_append_printf(out, "diff --git a/%s b/%s\n", file->path,
			       file->path);
	if (file->action == PATCH_CREATES)
		g_string_append(out, "new file mode 100644\n--- /dev/null\n");
	else if (file->action == PATCH_DELETES)
		g_string_append_printf(out,
				       "deleted file mode 100644\n--- a/%s\n",
				       file->path);
	else
		g_string_append_printf(out, "--- a/%s\n", file->path);
	if (file->action == PATCH_DELETES)
		g_string_append(out, "+++ /dev/null\n");
	else
		g_string_append_printf(out, "+++ b/%s\n", file->path);
}

/* The nearest line of the file that it could stand for. */
static Span
with_address(const HunkLine *line, const Lines *lines)
{
	Span best = line->text;
	guint nearest = G_MAXUINT;

	for (guint i = 0; i < lines->count; i++) {
		Span text = lines_span(lines, i);
		guint distance =
			MAX(i + 1, line->old_line) - MIN(i + 1, line->old_line);

		if (distance < nearest && span_find(text, "@") &&
		    patch_lines_equal(line->text, text)) {
			best = span_first_line(text);
			nearest = distance;
		}
	}
	return best;
}

static void
append_hunk(GString *out, const PatchHunk *hunk, const Lines *old,
	    gboolean with_crs)
{
	g_string_append_printf(out, "@@ -%u,%u +%u,%u @@%s", hunk->old_start,
			       hunk->old_count, hunk->new_start,
			       hunk->new_count,
			       span_trim(hunk->heading).size ? " " : "");
	append_line(out, span_trim(hunk->heading));
	for (guint i = 0; i < hunk->line_count; i++) {
		const HunkLine *line = &hunk->lines[i];
		Span text = hides_address(line) ? with_address(line, old) :
						  line->text;

		g_string_append_c(out, line->sign);
		g_string_append_len(out, text.data, (gssize)text.size);
		g_string_append(out, with_crs && !line->lacks_newline ? "\r\n" :
									"\n");
		if (line->lacks_newline)
			g_string_append(out, "\\ No newline at end of file\n");
	}
}

gboolean
raw_append_file(GString *out, const PatchFile *file, Store *store,
		const Tree *tree, GError **error)
{
	g_autoptr(File) old = NULL;
	g_auto(Lines) lines = { 0 };

	if (!load_old(file, store, tree, &old, error))
		return FALSE;
	if (old && span_find(file->text, REDACTED))
		file_lines(old, &lines);
	append_header(out, file);
	for (guint i = 0; i < file->hunk_count; i++)
		append_hunk(out, &file->hunks[i], &lines, has_crlf(old));
	return TRUE;
}
