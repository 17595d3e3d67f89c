/*
 * common/patch/patch.c - the lines of a posted patch
 *
 * Each read_*() function classifies a line in one state, or returns FALSE if
 * the line ends that state. A hunk's counts say where it ends, but mail often
 * makes them wrong, so the lines' looks decide where the two disagree.
 */
#include "common/patch/patch.h"

#include "common/patch/header.h"

PatchReader
patch_reader(Span text, const char *const *tree_folders)
{
	return (PatchReader){ .rest = text, .tree_folders = tree_folders };
}

void
patch_reader_clear(PatchReader *reader)
{
	g_clear_pointer(&reader->path, g_free);
	g_clear_pointer(&reader->old_path, g_free);
}

static gboolean
classify(PatchLine *line, PatchLineKind kind)
{
	line->kind = kind;
	return TRUE;
}

static guint
advance(guint *number, guint *left)
{
	if (*left)
		(*left)--;
	return (*number)++;
}

/* A line of one file or of both, whose text follows "width" bytes. */
static gboolean
read_content(PatchReader *reader, PatchLine *line, char sign, gsize width)
{
	line->sign = sign;
	line->text = span_from(line->whole, width);
	if (sign != '+' && reader->state != PATCH_IN_NEW_SIDE)
		line->old_line = advance(&reader->old_line, &reader->old_left);
	if (sign != '-' && reader->state != PATCH_IN_OLD_SIDE)
		line->new_line = advance(&reader->new_line, &reader->new_left);
	if (sign == ' ')
		return classify(line, PATCH_CONTEXT);
	return classify(line, sign == '+' ? PATCH_ADDED : PATCH_REMOVED);
}

gboolean
patch_take_number(Span *text, guint *number)
{
	gboolean found = span_take_number(text, number) > 0;

	*number = MIN(*number, G_MAXINT32 / 2);
	return found;
}

/* "12,7" or "12"; "second" is left alone if it is not given. */
static gboolean
take_range(Span *text, guint *first, guint *second)
{
	return patch_take_number(text, first) &&
	       (!span_take(text, ",") || patch_take_number(text, second));
}

static gboolean
read_hunk_start(PatchReader *reader, PatchLine *line)
{
	Span text = line->whole;

	if (span_starts(text, CONTEXT_HUNK_RULE) &&
	    span_starts(reader->rest, "*** ")) {
		reader->state = PATCH_IN_OLD_SIDE;
		return classify(line, PATCH_HUNK);
	}
	if (!span_take(&text, "@@ -"))
		return FALSE;
	reader->old_left = reader->new_left = 1;
	if (!take_range(&text, &reader->old_line, &reader->old_left) ||
	    !span_take(&text, " +") ||
	    !take_range(&text, &reader->new_line, &reader->new_left))
		return FALSE;
	reader->state = PATCH_IN_UNIFIED;
	return classify(line, PATCH_HUNK);
}

/* Whether the hunk goes on within two lines, as it does after a wrap. */
static gboolean
hunk_resumes(const PatchReader *reader)
{
	Span rest = reader->rest;

	for (int i = 0; i < 2; i++) {
		Span next = span_take_line(&rest);

		if (!next.size)
			return byte_in(span_at(rest, 0), "+- ") &&
			       span_at(rest, 1) == '\t';
		if (span_is(span_trim_end(next), "--"))
			return FALSE;
		if (byte_in(next.data[0], "+-! ") || span_starts(next, "@@ -"))
			return TRUE;
	}
	return FALSE;
}

static gboolean
starts_file(const PatchReader *reader, const PatchLine *line)
{
	PatchHeader header;

	return patch_header_parse(
		span_between(line->whole.data, span_end(reader->rest)),
		&header);
}

/* A line without a sign, where the hunk should go on. */
static gboolean
read_damaged(PatchReader *reader, PatchLine *line)
{
	if (!line->whole.size || line->whole.data[0] == '\t')
		return read_content(reader, line, ' ', 0);
	if (span_starts(line->whole, NO_BREAK_SPACE))
		return read_content(reader, line, ' ', strlen(NO_BREAK_SPACE));
	if (byte_in(line->whole.data[0], "@>") ||
	    span_starts(line->whole, CONTEXT_HUNK_RULE) ||
	    !hunk_resumes(reader) || starts_file(reader, line))
		return FALSE;
	return classify(line, PATCH_NOTE);
}

/* Whether a line that begins with "-" is a signature's or the next file's. */
static gboolean
ends_hunk_early(const PatchReader *reader, const PatchLine *line)
{
	/* Exactly what the counts call for is believed. */
	gboolean is_last = reader->old_left == 1 && reader->new_left <= 1;

	if (span_is(line->whole, "-- "))
		return g_ascii_isdigit(span_at(reader->rest, 0)) ||
		       (!is_last && !hunk_resumes(reader));
	return !is_last && span_starts(line->whole, "--- ") &&
	       starts_file(reader, line);
}

static gboolean
read_unified(PatchReader *reader, PatchLine *line)
{
	gboolean expects_more = reader->old_left || reader->new_left;

	switch (span_at(line->whole, 0)) {
	case '\\':
		return classify(line, PATCH_NOTE);
	case '+':
		if (!expects_more && starts_file(reader, line))
			return FALSE;
		return read_content(reader, line, '+', 1);
	case '-':
		if (expects_more ? ends_hunk_early(reader, line) :
				   span_at(line->whole, 1) != '\t')
			return FALSE;
		return read_content(reader, line, '-', 1);
	case ' ':
		return (expects_more || span_at(line->whole, 1) == '\t') &&
		       read_content(reader, line, ' ', 1);
	default:
		return expects_more && read_damaged(reader, line);
	}
}

/* "*** 12,18 ****" or "--- 12,19 ----". */
static gboolean
parse_side(Span text, const char *marker, guint *first, guint *count)
{
	guint last = 0;

	if (!span_take(&text, marker) || !take_range(&text, first, &last) ||
	    !(span_starts(text, " ***") || span_starts(text, " ---")))
		return FALSE;
	*count = last > *first ? last - *first + 1 : 1;
	return TRUE;
}

static gboolean
read_context(PatchReader *reader, PatchLine *line)
{
	gboolean is_old = reader->state == PATCH_IN_OLD_SIDE;
	char sign = is_old ? '-' : '+';
	char mark = span_at(line->whole, 0);

	if (is_old && parse_side(line->whole, "*** ", &reader->old_line,
				 &reader->old_left))
		return classify(line, PATCH_NOTE);
	if (is_old && parse_side(line->whole, "--- ", &reader->new_line,
				 &reader->new_left)) {
		reader->state = PATCH_IN_NEW_SIDE;
		return classify(line, PATCH_NOTE);
	}
	if (mark == '\\')
		return classify(line, PATCH_NOTE);
	if (!is_old && !reader->new_left)
		return FALSE;
	if (mark != sign && mark != '!' && mark != ' ')
		return mark != '-' && read_damaged(reader, line);

	gsize width = span_at(line->whole, 1) == ' ' ? 2 : 1;

	if (mark == ' ')
		return read_content(reader, line, ' ', width);
	return read_content(reader, line, sign, width);
}

/* A length letter and groups of five, between blank lines and sizes. */
static gboolean
read_binary(PatchLine *line)
{
	Span text = line->whole;

	if (text.size && !span_starts(text, "literal ") &&
	    !span_starts(text, "delta ") &&
	    (text.size % 5 != 1 || span_find(text, " ")))
		return FALSE;
	return classify(line, PATCH_NOTE);
}

static gboolean
read_header(PatchReader *reader, PatchLine *line)
{
	if (line->whole.data >= reader->header_end)
		return FALSE;
	if (span_is(line->whole, "GIT binary patch"))
		reader->state = PATCH_IN_BINARY;
	return classify(line, PATCH_HEADER);
}

static gboolean
read_in_state(PatchReader *reader, PatchLine *line)
{
	switch (reader->state) {
	case PATCH_IN_HEADER:
		return read_header(reader, line);
	case PATCH_IN_BINARY:
		return read_binary(line);
	case PATCH_IN_UNIFIED:
		return read_unified(reader, line);
	case PATCH_IN_OLD_SIDE:
	case PATCH_IN_NEW_SIDE:
		return read_context(reader, line);
	default:
		return FALSE;
	}
}

static gboolean
read_file_start(PatchReader *reader, PatchLine *line, Span text)
{
	PatchHeader header;

	if (!patch_header_parse(text, &header))
		return FALSE;
	patch_reader_clear(reader);
	patch_header_paths(&header, reader->tree_folders, &reader->path,
			   &reader->old_path);
	reader->header_end = header.end;
	reader->state = PATCH_IN_HEADER;
	return classify(line, PATCH_FILE);
}

gboolean
patch_read(PatchReader *reader, PatchLine *line)
{
	Span text = reader->rest;

	if (!text.size)
		return FALSE;
	*line = (PatchLine){ .number = ++reader->number };
	line->whole = line->text = span_take_line(&reader->rest);
	line->next = reader->rest.data;
	if (read_in_state(reader, line) ||
	    (reader->path && read_hunk_start(reader, line)) ||
	    read_file_start(reader, line, text)) {
		line->path = reader->path;
		line->old_path = reader->old_path;
	} else {
		reader->state = PATCH_IN_TEXT;
	}
	return TRUE;
}
