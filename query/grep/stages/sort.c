/*
 * query/grep/stages/sort.c - sort, in the order of C.UTF-8
 */
#include "common/error.h"
#include "query/grep/stage.h"

#define COMPARISONS_PER_CLOCK_READING 4096

/* Where a key starts or ends. */
typedef struct {
	guint field, byte; /* from 1; 0 for the line's or the field's end */
	gboolean after_blanks;
} Place;

typedef struct {
	Place start, end;
	gboolean numeric, human, reverse, ignore_case;
	gboolean has_flags; /* else it takes the command's */
} Key;

typedef struct {
	Stage stage;
	GArray *keys;
	Key whole; /* the whole line, with the command's flags */
	gboolean unique, stable, has_separator;
	char separator;

	GStringChunk *storage;
	GArray *lines; /* of Span */
	gsize comparisons;
} Sort;

/* What is left of a line after some fields. */
static Span
after_fields(const Sort *sort, Span line, guint fields, gboolean past_separator)
{
	for (; fields > 0 && line.size > 0; fields--) {
		const char *separator =
			memchr(line.data, sort->separator, line.size);

		if (!sort->has_separator)
			line = skip_field(line);
		else if (!separator)
			line = span_from(line, line.size);
		else
			line = span_from(
				line, separator - line.data +
					      (fields > 1 || past_separator));
	}
	return line;
}

static const char *
locate(const Sort *sort, Span line, Place place, guint bytes)
{
	line = after_fields(sort, line, place.field - 1, TRUE);
	return span_from(place.after_blanks ? skip_blanks(line) : line, bytes)
		.data;
}

static Span
key_text(const Sort *sort, const Key *key, Span line)
{
	const char *start = locate(sort, line, key->start, key->start.byte - 1);
	const char *end = span_end(line);

	if (key->end.byte > 0)
		end = locate(sort, line, key->end, key->end.byte);
	else if (key->end.field > 0)
		end = after_fields(sort, line, key->end.field, FALSE).data;
	return span_between(start, MAX(start, end));
}

/* Kept as digits, since a number may be of any length. */
typedef struct {
	int sign, unit;
	Span whole, fraction; /* with no needless zeros */
} Number;

static Span
take_digits(Span *text)
{
	Span start = *text;
	guint ignored;

	return span_head(start, span_take_number(text, &ignored));
}

static Number
read_number(Span text)
{
	static const char units[] = "KMGTPEZY";
	Number number = { .fraction = span_of("") };

	text = skip_blanks(text);
	number.sign = span_take(&text, "-") ? -1 : 1;
	while (span_take(&text, "0"))
		continue;
	number.whole = take_digits(&text);
	if (span_take(&text, "."))
		number.fraction = take_digits(&text);
	while (span_last(number.fraction) == '0')
		number.fraction.size--;
	if (number.whole.size + number.fraction.size == 0)
		number.sign = 0;

	char unit = span_starts(text, "k") ? 'K' : span_at(text, 0);

	if (byte_in(unit, units))
		number.unit =
			number.sign * (int)(strchr(units, unit) - units + 1);
	return number;
}

static int
compare_numbers(Number a, Number b, gboolean human)
{
	if (human && a.unit != b.unit)
		return a.unit - b.unit;
	if (a.sign != b.sign)
		return a.sign - b.sign;
	if (a.whole.size != b.whole.size)
		return a.whole.size > b.whole.size ? a.sign : -a.sign;

	int order = compare_text(a.whole, b.whole, FALSE);

	return a.sign * (order != 0 ?
				 order :
				 compare_text(a.fraction, b.fraction, FALSE));
}

static int
compare_keys(const Sort *sort, Span a, Span b)
{
	for (guint i = 0; i < sort->keys->len; i++) {
		const Key *key = &g_array_index(sort->keys, Key, i);
		Span x = key_text(sort, key, a), y = key_text(sort, key, b);
		int order =
			key->numeric || key->human ?
				compare_numbers(read_number(x), read_number(y),
						key->human) :
				compare_text(x, y, key->ignore_case);

		if (order != 0)
			return key->reverse ? -order : order;
	}
	return 0;
}

/* Once out of time, all lines are equal, and the sort soon ends. */
static int
compare_lines(gconstpointer left, gconstpointer right, gpointer data)
{
	Sort *sort = data;
	const Span *a = left, *b = right;

	if (++sort->comparisons % COMPARISONS_PER_CLOCK_READING == 0)
		flow_check_time(sort->stage.flow);
	if (sort->stage.flow->error)
		return 0;

	int order = compare_keys(sort, *a, *b);

	if (order != 0 || sort->unique || sort->stable)
		return order;
	return sort->whole.reverse ? compare_text(*b, *a, FALSE) :
				     compare_text(*a, *b, FALSE);
}

static void
sort_line(Stage *stage, Span line)
{
	Sort *sort = (Sort *)stage;

	line = without_newline(line);

	/* The second Span is the one that sorting borrows. */
	if (!stage_hold(stage, (gssize)(line.size + 2 * sizeof line)))
		return;
	line.data = g_string_chunk_insert_len(sort->storage, line.data,
					      (gssize)line.size);
	g_array_append_val(sort->lines, line);
}

static void
sort_finish(Stage *stage)
{
	Sort *sort = (Sort *)stage;
	const Span *lines = (Span *)sort->lines->data;

	g_array_sort_with_data(sort->lines, compare_lines, sort);
	for (guint i = 0; i < sort->lines->len && !stage_is_closed(stage->next);
	     i++)
		if (i == 0 || !sort->unique ||
		    compare_keys(sort, lines[i - 1], lines[i]) != 0)
			stage_write_line(stage->next, lines[i]);
}

static void
sort_clear(Stage *stage)
{
	Sort *sort = (Sort *)stage;

	g_array_unref(sort->keys);
	g_array_unref(sort->lines);
	g_string_chunk_free(sort->storage);
}

static void
set_flag(Key *key, Place *place, int letter)
{
	key->has_flags = TRUE;
	key->numeric |= letter == 'n';
	key->human |= letter == 'h';
	key->reverse |= letter == 'r';
	key->ignore_case |= letter == 'f';
	place->after_blanks |= letter == 'b';
}

/* Reads the likes of "2.3nr". */
static gboolean
take_place(Span *text, Key *key, Place *place)
{
	if (span_take_number(text, &place->field) == 0 || place->field == 0 ||
	    (span_take(text, ".") && span_take_number(text, &place->byte) == 0))
		return FALSE;
	for (; byte_in(span_at(*text, 0), "nhrfb"); *text = span_from(*text, 1))
		set_flag(key, place, text->data[0]);
	return TRUE;
}

static gboolean
add_key(Sort *sort, const char *value, GError **error)
{
	Span text = span_of(value);
	Key key = { .start.byte = 1 };

	if (!take_place(&text, &key, &key.start) || key.start.byte == 0 ||
	    (span_take(&text, ",") && !take_place(&text, &key, &key.end)) ||
	    text.size > 0)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"invalid key \"%s\"\n"
			"hint: Write it as 2, 2,2 or 2.1,3nr, with flags from nhrfb.",
			value);
	g_array_append_val(sort->keys, key);
	return TRUE;
}

static gboolean
sort_option(gpointer data, int key, const char *value, GError **error)
{
	Sort *sort = data;

	if (key == 'k')
		return add_key(sort, value, error);
	if (key == 't') {
		gboolean nul = g_str_equal(value, "\\0");

		sort->has_separator = TRUE;
		sort->separator = nul ? '\0' : value[0];
		return nul || strlen(value) == 1 ||
		       fail(error, ANNALS_ERROR_INVALID,
			    "invalid separator \"%s\": must be one byte",
			    value);
	}
	sort->unique |= key == 'u';
	sort->stable |= key == 's';
	set_flag(&sort->whole, &sort->whole.start, key);
	return TRUE;
}

static void
inherit_flags(Sort *sort)
{
	if (sort->keys->len == 0)
		g_array_append_val(sort->keys, sort->whole);
	for (guint i = 0; i < sort->keys->len; i++) {
		Key *key = &g_array_index(sort->keys, Key, i),
		    flagged = sort->whole;

		if (key->has_flags)
			continue;
		flagged.start = key->start;
		flagged.end = key->end;
		flagged.start.after_blanks = flagged.end.after_blanks =
			sort->whole.start.after_blanks;
		*key = flagged;
	}
}

Stage *
sort_new(char *const *words, GError **error)
{
	static const Option options[] = {
		{ 'n', "numeric-sort", VALUE_NONE },
		{ 'h', "human-numeric-sort", VALUE_NONE },
		{ 'r', "reverse", VALUE_NONE },
		{ 'f', "ignore-case", VALUE_NONE },
		{ 'b', "ignore-leading-blanks", VALUE_NONE },
		{ 'u', "unique", VALUE_NONE },
		{ 's', "stable", VALUE_NONE },
		{ 'k', "key", VALUE_REQUIRED },
		{ 't', "field-separator", VALUE_REQUIRED },
		{ 0 }
	};
	Sort *sort = stage_alloc(sizeof *sort, sort_line);

	sort->stage.finish = sort_finish;
	sort->stage.clear = sort_clear;
	sort->keys = g_array_new(FALSE, FALSE, sizeof(Key));
	sort->whole.start = (Place){ .field = 1, .byte = 1 };
	sort->storage = g_string_chunk_new((gsize)64 << 10);
	sort->lines = g_array_new(FALSE, FALSE, sizeof(Span));
	if (!stage_configure(&sort->stage, words, options, sort_option, error))
		return NULL;
	inherit_flags(sort);
	return &sort->stage;
}
