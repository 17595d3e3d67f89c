/*
 * query/grep/stages/ends.c - head and tail
 *
 * Each cuts the stream at a place counted from its start or from its end, and
 * keeps one side.
 */
#include "query/grep/stage.h"

typedef struct {
	Stage stage;
	gboolean keeps_front; /* head */
	gboolean from_end, in_bytes;
	gint64 count;

	/* Counting from the end: the last "held" units start at "start". */
	GString *window;
	gsize start;
	gint64 held;
} Ends;

static void
cut_from_start(Ends *ends, Span line)
{
	gsize front = ends->in_bytes  ? MIN(line.size, (gsize)ends->count) :
		      ends->count > 0 ? line.size :
					0;

	ends->count -= ends->in_bytes ? (gint64)front : front > 0;
	stage_write(ends->stage.next, ends->keeps_front ?
					      span_head(line, front) :
					      span_from(line, front));
	ends->stage.closed = ends->keeps_front && ends->count == 0;
}

static Span
window_of(const Ends *ends)
{
	return (Span){ ends->window->str + ends->start,
		       ends->window->len - ends->start };
}

static void
cut_from_end(Ends *ends, Span line)
{
	if (!stage_hold(&ends->stage, (gssize)line.size))
		return;
	g_string_append_len(ends->window, line.data, (gssize)line.size);
	ends->held += ends->in_bytes ? (gint64)line.size : 1;
	if (ends->held <= ends->count)
		return;

	Span front = window_of(ends);
	const char *newline = memchr(front.data, '\n', front.size);

	if (ends->in_bytes)
		front.size = ends->held - ends->count;
	else if (newline)
		front = span_between(front.data, newline + 1);
	if (ends->keeps_front)
		stage_write(ends->stage.next, front);
	stage_hold(&ends->stage, -(gssize)front.size);
	ends->held = ends->count;
	ends->start += front.size;
	if (ends->start > ends->window->len / 2) {
		g_string_erase(ends->window, 0, (gssize)ends->start);
		ends->start = 0;
	}
}

static void
ends_line(Stage *stage, Span line)
{
	Ends *ends = (Ends *)stage;

	if (ends->from_end)
		cut_from_end(ends, line);
	else
		cut_from_start(ends, line);
}

static void
ends_finish(Stage *stage)
{
	Ends *ends = (Ends *)stage;

	if (!ends->keeps_front)
		stage_write(stage->next, window_of(ends));
}

static void
ends_clear(Stage *stage)
{
	g_string_free(((Ends *)stage)->window, TRUE);
}

static gboolean
read_size(const char *text, gint64 *size, GError **error)
{
	static const struct {
		const char *suffix;
		gint64 factor;
	} units[] = { { "b", 512 },	{ "k", 1 << 10 }, { "K", 1 << 10 },
		      { "kB", 1000 },	{ "KB", 1000 },	  { "M", 1 << 20 },
		      { "MB", 1000000 } };
	gsize length = strspn(text, "0123456789");

	for (gsize i = 0; i < G_N_ELEMENTS(units) && length > 0; i++) {
		if (g_str_equal(text + length, units[i].suffix)) {
			g_autofree char *digits = g_strndup(text, length);

			option_count(digits, "count", size, NULL);
			*size *= units[i].factor;
			return TRUE;
		}
	}
	return option_count(text, "count", size, error);
}

static gboolean
ends_option(gpointer data, int key, const char *value, GError **error)
{
	Ends *ends = data;

	if (key == 'q')
		return TRUE;
	ends->in_bytes = key == 'c';
	ends->from_end = ends->keeps_front ? *value == '-' : *value != '+';
	if (!read_size(value + byte_in(*value, "+-"), &ends->count, error))
		return FALSE;

	/* "tail -n +2" starts at the second line: it drops one. */
	if (!ends->keeps_front && !ends->from_end && ends->count > 0)
		ends->count--;
	return TRUE;
}

static Stage *
ends_new(char *const *words, gboolean keeps_front, GError **error)
{
	static const Option options[] = { { 'n', "lines", VALUE_REQUIRED },
					  { 'c', "bytes", VALUE_REQUIRED },
					  { 'q', "quiet", VALUE_NONE },
					  { OPTION_NUMBER, NULL, VALUE_NONE },
					  { 0 } };
	Ends *ends = stage_alloc(sizeof *ends, ends_line);

	ends->stage.finish = ends_finish;
	ends->stage.clear = ends_clear;
	ends->keeps_front = keeps_front;
	ends->from_end = !keeps_front;
	ends->count = 10;
	ends->window = g_string_new(NULL);
	return stage_configure(&ends->stage, words, options, ends_option,
			       error);
}

Stage *
head_new(char *const *words, GError **error)
{
	return ends_new(words, TRUE, error);
}

Stage *
tail_new(char *const *words, GError **error)
{
	char *const spelt_out[] = { words[0], "-n", words[1], NULL };
	gboolean old_form = words[1] && words[1][0] == '+' && !words[2];

	return ends_new(old_form ? spelt_out : words, FALSE, error);
}
