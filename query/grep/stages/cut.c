/*
 * query/grep/stages/cut.c - cut, by bytes or by fields
 */
#include "common/error.h"
#include "query/grep/stage.h"

#define OPTION_COMPLEMENT OPTION_FIRST_LONG

typedef struct {
	guint first, last; /* from 1 */
} Range;

typedef struct {
	Stage stage;
	GArray *ranges;
	gboolean by_fields, only_delimited, complement;
	char delimiter;
	GString *kept;
} Cut;

static gboolean
is_selected(const Cut *cut, gsize position)
{
	for (guint i = 0; i < cut->ranges->len; i++) {
		Range range = g_array_index(cut->ranges, Range, i);

		if (position >= range.first && position <= range.last)
			return !cut->complement;
	}
	return cut->complement;
}

static void
keep_fields(Cut *cut, Span line)
{
	gboolean any = FALSE;

	for (gsize position = 1;; position++) {
		const char *end = memchr(line.data, cut->delimiter, line.size);
		Span field = end ? span_between(line.data, end) : line;

		if (is_selected(cut, position)) {
			g_string_append_len(cut->kept, &cut->delimiter, any);
			g_string_append_len(cut->kept, field.data,
					    (gssize)field.size);
			any = TRUE;
		}
		if (!end)
			return;
		line = span_from(line, field.size + 1);
	}
}

static void
cut_line(Stage *stage, Span line)
{
	Cut *cut = (Cut *)stage;

	line = without_newline(line);
	if (cut->by_fields && !memchr(line.data, cut->delimiter, line.size)) {
		if (!cut->only_delimited)
			stage_write_line(stage->next, line);
		return;
	}
	g_string_truncate(cut->kept, 0);
	if (cut->by_fields)
		keep_fields(cut, line);
	for (gsize i = 0; !cut->by_fields && i < line.size; i++)
		if (is_selected(cut, i + 1))
			g_string_append_c(cut->kept, line.data[i]);
	g_string_append_c(cut->kept, '\n');
	stage_write(stage->next, span_of_string(cut->kept));
}

static void
cut_clear(Stage *stage)
{
	g_array_unref(((Cut *)stage)->ranges);
	g_string_free(((Cut *)stage)->kept, TRUE);
}

static gboolean
take_range(Span *list, Range *range)
{
	gboolean has_first = span_take_number(list, &range->first) > 0;
	gboolean has_last = FALSE;

	range->last = range->first;
	if (span_take(list, "-")) {
		has_last = span_take_number(list, &range->last) > 0;
		if (!has_last)
			range->last = G_MAXUINT;
	}
	if (!has_first && has_last)
		range->first = 1;
	return range->first > 0 && range->first <= range->last;
}

static gboolean
read_list(Cut *cut, const char *text, GError **error)
{
	Span list = span_of(text);
	Range range;

	if (cut->ranges->len > 0)
		return fail(error, ANNALS_ERROR_INVALID,
			    "only one of -b, -c and -f may be given");
	while (take_range(&list, &range)) {
		g_array_append_val(cut->ranges, range);
		if (list.size == 0)
			return TRUE;
		if (!span_take(&list, ",") && !span_take(&list, " "))
			break;
	}
	return fail(error, ANNALS_ERROR_INVALID,
		    "invalid list \"%s\"\nhint: Write it as 1,3-5 or 2-.",
		    text);
}

static gboolean
cut_option(gpointer data, int key, const char *value, GError **error)
{
	Cut *cut = data;

	cut->only_delimited |= key == 's';
	cut->complement |= key == OPTION_COMPLEMENT;
	cut->by_fields |= key == 'f';
	if (key != 'd')
		return !value || read_list(cut, value, error);
	cut->delimiter = value[0];
	return strlen(value) <= 1 ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "invalid delimiter \"%s\": must be one byte", value);
}

Stage *
cut_new(char *const *words, GError **error)
{
	static const Option options[] = { { 'b', "bytes", VALUE_REQUIRED },
					  { 'c', "characters", VALUE_REQUIRED },
					  { 'f', "fields", VALUE_REQUIRED },
					  { 'd', "delimiter", VALUE_REQUIRED },
					  { 's', "only-delimited", VALUE_NONE },
					  { OPTION_COMPLEMENT, "complement",
					    VALUE_NONE },
					  { 0 } };
	Cut *cut = stage_alloc(sizeof *cut, cut_line);

	cut->stage.clear = cut_clear;
	cut->ranges = g_array_new(FALSE, FALSE, sizeof(Range));
	cut->delimiter = '\t';
	cut->kept = g_string_new(NULL);

	g_autoptr(Stage) stage =
		stage_configure(&cut->stage, words, options, cut_option, error);

	if (stage && cut->ranges->len == 0)
		return fail_null(error, ANNALS_ERROR_INVALID,
				 "cut: one of -b, -c and -f is needed");
	return g_steal_pointer(&stage);
}
