/*
 * common/patch/parsed.c - a patch as files, hunks and lines
 */
#include "common/patch/parsed.h"

#include "common/patch/patch.h"
#include "common/text/utf8.h"

/* A line is wrapped into a few pieces; more are something else. */
#define MAX_WRAPPED_BYTES 2000

typedef struct {
	ParsedPatch *patch;
	GArray *files, *hunks, *lines;
	gboolean has_no_break_spaces;

	/*
	 * The open hunk: where its lines begin, and a context diff's new side.
	 */
	gboolean in_hunk, is_context;
	guint first_line, new_side;
} Parser;

#define last_of(array, Type) (&g_array_index(array, Type, (array)->len - 1))

/* Puts a context hunk's lines, old side before new, in unified order. */
static void
merge_sides(Parser *parser)
{
	guint count = parser->lines->len - parser->first_line;
	guint old_end = MIN(parser->new_side - parser->first_line, count);

	if (!count)
		return;

	g_autofree HunkLine *sides = g_memdup2(
		&g_array_index(parser->lines, HunkLine, parser->first_line),
		count * sizeof(HunkLine));

	g_array_set_size(parser->lines, parser->first_line);
	for (guint old = 0, new = old_end; old < old_end || new < count;) {
		if (new == count || (old < old_end && sides[old].sign == '-')) {
			g_array_append_val(parser->lines, sides[old++]);
			continue;
		}
		old += old < old_end && sides[new].sign == ' ';
		g_array_append_val(parser->lines, sides[new ++]);
	}
}

static void
close_hunk(Parser *parser)
{
	if (!parser->in_hunk)
		return;
	parser->in_hunk = FALSE;
	if (parser->is_context)
		merge_sides(parser);

	PatchFile *file = last_of(parser->files, PatchFile);
	PatchHunk *hunk = last_of(parser->hunks, PatchHunk);
	guint old_count = 0, new_count = 0;

	for (guint i = parser->first_line; i < parser->lines->len; i++) {
		HunkLine *line = &g_array_index(parser->lines, HunkLine, i);

		line->old_line = line->new_line = 0;
		if (line->sign != '+')
			line->old_line = MAX(hunk->old_start, 1) + old_count++;
		if (line->sign != '-')
			line->new_line = MAX(hunk->new_start, 1) + new_count++;
		file->added += line->sign == '+';
		file->removed += line->sign == '-';
	}
	if (!parser->is_context &&
	    (old_count != hunk->old_count || new_count != hunk->new_count))
		parser->patch->is_mended = TRUE;
	hunk->old_count = old_count;
	hunk->new_count = new_count;
	hunk->line_count = parser->lines->len - parser->first_line;
}

static void
take_side(Span *text, const char *marker, guint *start, guint *count)
{
	*count = 1;
	if (span_take(text, marker) && patch_take_number(text, start) &&
	    span_take(text, ","))
		patch_take_number(text, count);
}

static void
open_hunk(Parser *parser, Span text)
{
	PatchHunk hunk = { 0 };

	close_hunk(parser);
	parser->is_context = span_starts(text, "*");
	parser->patch->is_context |= parser->is_context;
	take_side(&text, "@@ -", &hunk.old_start, &hunk.old_count);
	take_side(&text, " +", &hunk.new_start, &hunk.new_count);
	span_take_word(&text);
	hunk.heading = span_trim(text);
	g_array_append_val(parser->hunks, hunk);
	last_of(parser->files, PatchFile)->hunk_count++;
	parser->in_hunk = TRUE;
	parser->first_line = parser->lines->len;
	parser->new_side = G_MAXUINT;
}

static void
open_file(Parser *parser, const PatchLine *line)
{
	GStringChunk *strings = parser->patch->strings;
	PatchFile file = {
		.path = g_string_chunk_insert(strings, line->path),
		.old_path = g_string_chunk_insert(strings, line->old_path),
		.header = line->whole,
		.text = line->whole,
	};

	close_hunk(parser);
	g_array_append_val(parser->files, file);
}

static void
read_header(PatchFile *file, Span line)
{
	if (span_starts(line, "new file mode "))
		file->action = PATCH_CREATES;
	else if (span_starts(line, "deleted file mode "))
		file->action = PATCH_DELETES;
	else if (span_starts(line, "rename to "))
		file->action = PATCH_RENAMES;
	else if (span_starts(line, "copy to "))
		file->action = PATCH_COPIES;
	else if (span_starts(line, "Binary files ") ||
		 span_starts(line, "GIT binary patch"))
		file->is_binary = TRUE;
}

static Span
keep_text(Parser *parser, const GString *text)
{
	return (Span){ g_string_chunk_insert_len(parser->patch->strings,
						 text->str, (gssize)text->len),
		       text->len };
}

/* A mailer breaks a line at a space, which it may keep. */
static void
join_tail(Parser *parser, HunkLine *line, Span tail)
{
	if (line->text.size > MAX_WRAPPED_BYTES)
		return;

	g_autoptr(GString) text =
		g_string_new_len(line->text.data, (gssize)line->text.size);

	if (text->len && !g_ascii_isspace(span_last(line->text)))
		g_string_append_c(text, ' ');
	g_string_append_len(text, tail.data, (gssize)tail.size);
	line->text = keep_text(parser, text);
	parser->patch->is_mended = TRUE;
}

static void
read_note(Parser *parser, Span text)
{
	PatchHunk *hunk = last_of(parser->hunks, PatchHunk);

	if (parser->is_context && span_take(&text, "*** ")) {
		patch_take_number(&text, &hunk->old_start);
	} else if (parser->is_context && span_take(&text, "--- ")) {
		patch_take_number(&text, &hunk->new_start);
		parser->new_side = parser->lines->len;
	} else if (parser->lines->len == parser->first_line) {
		return; /* the rest of a wrapped heading */
	} else if (span_starts(text, "\\ ")) {
		last_of(parser->lines, HunkLine)->lacks_newline = TRUE;
	} else {
		join_tail(parser, last_of(parser->lines, HunkLine), text);
	}
}

static void
add_line(Parser *parser, const PatchLine *line)
{
	HunkLine kept = { .text = line->text,
			  .number = line->number,
			  .sign = line->sign,
			  .has_cr = span_end(line->whole) < line->next &&
				    *span_end(line->whole) == '\r' };

	if (line->sign == ' ' && line->whole.size && line->whole.data[0] != ' ')
		parser->patch->is_mended = TRUE;
	if (span_starts(line->whole, NO_BREAK_SPACE))
		parser->has_no_break_spaces = TRUE;
	g_array_append_val(parser->lines, kept);
}

static void
read_line(Parser *parser, const PatchLine *line)
{
	if (line->kind == PATCH_TEXT)
		return;
	if (line->kind == PATCH_FILE)
		open_file(parser, line);

	PatchFile *file = last_of(parser->files, PatchFile);

	file->text = span_between(file->text.data, line->next);
	if (line->kind == PATCH_FILE || line->kind == PATCH_HEADER) {
		file->header = file->text;
		read_header(file, line->whole);
	} else if (line->kind == PATCH_HUNK) {
		open_hunk(parser, line->whole);
	} else if (line->kind != PATCH_NOTE) {
		add_line(parser, line);
	} else if (parser->in_hunk) {
		read_note(parser, line->whole);
	}
}

/* A mailer that put one for a line's sign put them for other spaces too. */
static void
restore_spaces(Parser *parser)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (guint i = 0; i < parser->lines->len; i++) {
		HunkLine *line = &g_array_index(parser->lines, HunkLine, i);

		if (line->text.size > MAX_WRAPPED_BYTES)
			continue;
		g_string_truncate(text, 0);
		g_string_append_len(text, line->text.data,
				    (gssize)line->text.size);
		if (g_string_replace(text, NO_BREAK_SPACE, " ", 0))
			line->text = keep_text(parser, text);
	}
}

/* Only git says so in the header; others give the missing side no lines. */
static void
infer_action(PatchFile *file)
{
	if (file->action != PATCH_MODIFIES || file->hunk_count != 1 ||
	    span_find(file->header, "\nindex "))
		return;
	if (!file->hunks->old_start && !file->hunks->old_count)
		file->action = PATCH_CREATES;
	else if (!file->hunks->new_start && !file->hunks->new_count)
		file->action = PATCH_DELETES;
}

static void
finish(Parser *parser)
{
	ParsedPatch *patch = parser->patch;

	close_hunk(parser);
	if (parser->has_no_break_spaces)
		restore_spaces(parser);
	patch->file_count = parser->files->len;
	patch->hunk_count = parser->hunks->len;
	patch->line_count = parser->lines->len;
	patch->files = (PatchFile *)g_array_free(parser->files, FALSE);
	patch->hunks = (PatchHunk *)g_array_free(parser->hunks, FALSE);
	patch->lines = (HunkLine *)g_array_free(parser->lines, FALSE);

	for (guint i = 0, first = 0; i < patch->hunk_count; i++) {
		patch->hunks[i].lines = patch->lines + first;
		first += patch->hunks[i].line_count;
	}
	for (guint i = 0, first = 0; i < patch->file_count; i++) {
		patch->files[i].hunks = patch->hunks + first;
		first += patch->files[i].hunk_count;
		infer_action(&patch->files[i]);
	}
}

ParsedPatch *
patch_parse(Span text, const char *const *tree_folders)
{
	span_take(&text, UTF8_BOM);

	g_auto(PatchReader) reader = patch_reader(text, tree_folders);
	Parser parser = {
		.patch = g_new0(ParsedPatch, 1),
		.files = g_array_sized_new(FALSE, FALSE, sizeof(PatchFile), 4),
		.hunks = g_array_sized_new(FALSE, FALSE, sizeof(PatchHunk), 16),
		.lines = g_array_sized_new(FALSE, FALSE, sizeof(HunkLine), 128),
	};
	PatchLine line;

	parser.patch->strings = g_string_chunk_new(256);
	while (patch_read(&reader, &line))
		read_line(&parser, &line);
	finish(&parser);
	return parser.patch;
}

static void
use_stored_path(ParsedPatch *patch, const char **path, GStrv paths)
{
	const char *stored = patch_stored_path(*path, paths);

	if (stored)
		*path = g_string_chunk_insert(patch->strings, stored);
}

ParsedPatch *
patch_parse_stored(Span content, GStrv paths)
{
	ParsedPatch *patch = patch_parse(content, NULL);

	for (guint i = 0; i < patch->file_count; i++) {
		use_stored_path(patch, &patch->files[i].path, paths);
		use_stored_path(patch, &patch->files[i].old_path, paths);
	}
	return patch;
}

void
parsed_patch_free(ParsedPatch *patch)
{
	if (!patch)
		return;
	g_free(patch->files);
	g_free(patch->hunks);
	g_free(patch->lines);
	g_string_chunk_free(patch->strings);
	g_free(patch);
}
