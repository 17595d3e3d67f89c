/*
 * query/grep/stages/wc.c - wc, with the characters of C.UTF-8
 */
#include "common/text/utf8.h"
#include "query/grep/stage.h"

/* In the order that they are printed. */
enum {
	COUNT_LINES,
	COUNT_WORDS,
	COUNT_CHARS,
	COUNT_BYTES,
	COUNT_WIDEST,
	COUNTS,
};

static const char letters[] = "lwmcL";

typedef struct {
	Stage stage;
	guint wanted; /* a bit for each count */
	gsize counts[COUNTS];
} Wc;

static gboolean
is_printable(gunichar c)
{
	GUnicodeType type = g_unichar_type(c);

	return type != G_UNICODE_CONTROL && type != G_UNICODE_UNASSIGNED &&
	       type != G_UNICODE_LINE_SEPARATOR &&
	       type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

static gboolean
ends_word(gunichar c)
{
	const gunichar word_joiner = 0x2060;

	return (c >= '\t' && c <= '\r') || c == word_joiner ||
	       g_unichar_type(c) == G_UNICODE_SPACE_SEPARATOR;
}

static gsize
next_column(gsize column, gunichar c)
{
	if (c == '\t')
		return column + 8 - column % 8;
	if (c == '\r' || c == '\f')
		return 0;
	if (!is_printable(c) || g_unichar_iszerowidth(c))
		return column;
	return column + (g_unichar_iswide(c) ? 2 : 1);
}

/* Bytes that make no character count for nothing. */
static void
count_characters(gsize *counts, Span line)
{
	gboolean in_word = FALSE;

	for (gsize column = 0, size; line.size > 0;
	     line = span_from(line, MAX(size, 1))) {
		size = utf8_char_size(line.data, line.size);
		if (size == 0)
			continue;

		gunichar c = g_utf8_get_char(line.data);

		counts[COUNT_CHARS]++;
		if (ends_word(c)) {
			in_word = FALSE;
		} else if (!in_word && is_printable(c)) {
			in_word = TRUE;
			counts[COUNT_WORDS]++;
		}
		column = next_column(column, c);
		counts[COUNT_WIDEST] = MAX(counts[COUNT_WIDEST], column);
	}
}

static void
wc_line(Stage *stage, Span line)
{
	Wc *wc = (Wc *)stage;

	wc->counts[COUNT_LINES] += span_last(line) == '\n';
	wc->counts[COUNT_BYTES] += line.size;
	if (wc->wanted & ~(1 << COUNT_LINES | 1 << COUNT_BYTES))
		count_characters(wc->counts, line);
}

static void
wc_finish(Stage *stage)
{
	Wc *wc = (Wc *)stage;
	int width = wc->wanted & (wc->wanted - 1) ? 7 : 1;

	for (guint i = 0; i < COUNTS; i++)
		if (wc->wanted >> i & 1)
			stage_format(stage->next, "%*zu%c", width,
				     wc->counts[i],
				     wc->wanted >> i == 1 ? '\n' : ' ');
}

static gboolean
wc_option(gpointer data, int key, const char *value G_GNUC_UNUSED,
	  GError **error G_GNUC_UNUSED)
{
	((Wc *)data)->wanted |= 1 << (strchr(letters, key) - letters);
	return TRUE;
}

Stage *
wc_new(char *const *words, GError **error)
{
	static const Option options[] = {
		{ 'l', "lines", VALUE_NONE },
		{ 'w', "words", VALUE_NONE },
		{ 'm', "chars", VALUE_NONE },
		{ 'c', "bytes", VALUE_NONE },
		{ 'L', "max-line-length", VALUE_NONE },
		{ 0 }
	};
	Wc *wc = stage_alloc(sizeof *wc, wc_line);

	wc->stage.finish = wc_finish;
	if (!stage_configure(&wc->stage, words, options, wc_option, error))
		return NULL;
	if (!wc->wanted)
		wc->wanted =
			1 << COUNT_LINES | 1 << COUNT_WORDS | 1 << COUNT_BYTES;
	return &wc->stage;
}
