/*
 * query/sql/table.c - aligned columns
 */
#include "query/sql/table.h"

#include "common/json/write.h"
#include "common/text/utf8.h"

/* A longer line juts out, rather than have every other padded to match. */
#define MAX_WIDTH 100

#define TAB_STOP 8

typedef struct {
	int width;
	gboolean to_right;
	const char *rest; /* of the cell that is being printed, or NULL */
} Column;

/* Of the text up to its first newline, were it to start at a tab stop. */
static int
line_width(const char *text)
{
	gsize size = strcspn(text, "\n");
	int width = 0;

	for (gsize at = 0; at < size;) {
		gsize length = utf8_char_size(text + at, size - at);

		if (text[at] == '\t')
			width += TAB_STOP - width % TAB_STOP;
		else
			width += utf8_char_columns(text + at, length);
		at += MAX(length, 1);
	}
	return width;
}

static const char *
next_line(const char *text)
{
	const char *end = strchr(text, '\n');

	return end ? end + 1 : NULL;
}

static void
fit(Column *column, const char *text)
{
	for (; text; text = next_line(text)) {
		int width = line_width(text);

		column->width = MAX(column->width, MIN(width, MAX_WIDTH));
	}
}

/* Prints the next line of each cell, and returns whether any has more. */
static gboolean
print_line(Printer *out, Style style, Column *columns, gsize count)
{
	gboolean more = FALSE;
	gsize last = count;

	while (last > 1 && !columns[last - 1].rest)
		last--;
	for (gsize i = 0; i < last; i++) {
		Column *column = &columns[i];
		const char *text = column->rest ? column->rest : "";
		int gap = column->width - line_width(text);

		gap = MAX(gap, 0);
		if (i > 0)
			print_format(out, STYLE_FAINT, " | ");
		if (column->to_right)
			print_format(out, STYLE_PLAIN, "%*s", gap, "");
		print_bytes(out, style, text, strcspn(text, "\n"));
		if (!column->to_right && i + 1 < last)
			print_format(out, STYLE_PLAIN, "%*s", gap, "");
		column->rest = next_line(text);
		more = more || column->rest;
	}
	print_format(out, STYLE_PLAIN, "\n");
	return more;
}

static void
print_rule(Printer *out, const Column *columns, gsize count)
{
	for (gsize i = 0; i < count; i++) {
		g_autofree char *dashes =
			g_strnfill((gsize)columns[i].width, '-');

		print_format(out, STYLE_FAINT, "%s%s", i ? "-+-" : "", dashes);
	}
	print_format(out, STYLE_PLAIN, "\n");
}

static gboolean
is_number(const char *type)
{
	static const char *const types[] = { "smallint", "integer",
					     "bigint",	 "numeric",
					     "real",	 "double precision",
					     NULL };

	return type && g_strv_contains(types, type);
}

void
print_table(Printer *out, const json_t *heading, const json_t *rows)
{
	gsize count = json_array_size(heading), r;
	g_autofree Column *columns = g_new0(Column, count + 1);
	json_t *row;

	for (gsize i = 0; i < count; i++) {
		const json_t *entry = json_array_get(heading, i);

		columns[i].to_right = is_number(json_get_text(entry, "type"));
		columns[i].rest = json_get_text(entry, "name");
		fit(&columns[i], columns[i].rest);
		json_array_foreach(rows, r, row)
			fit(&columns[i],
			    json_string_value(json_array_get(row, i)));
	}
	while (print_line(out, STYLE_HEADING, columns, count))
		continue;
	print_rule(out, columns, count);
	json_array_foreach(rows, r, row) {
		for (gsize i = 0; i < count; i++)
			columns[i].rest =
				json_string_value(json_array_get(row, i));
		while (print_line(out, STYLE_PLAIN, columns, count))
			continue;
	}
}

static json_t *
as_cell(json_t *value)
{
	if (!value || json_is_null(value))
		return json_null();
	if (json_is_string(value))
		return json_incref(value);

	g_autoptr(GString) text = g_string_new(NULL);
	json_write(text, value, JSON_REPAIRED);
	return json_text(text->str);
}

void
print_objects(Printer *out, const json_t *objects, const char *const *keys)
{
	g_autoptr(json_t) heading = json_array();
	g_autoptr(json_t) rows = json_array();
	json_t *object;
	gsize i;

	for (const char *const *key = keys; *key; key++) {
		json_t *column = json_push_object(heading);

		json_put_text(column, "name", *key);
		if (json_is_number(
			    json_object_get(json_array_get(objects, 0), *key)))
			json_put_text(column, "type", "numeric");
	}
	json_array_foreach(objects, i, object) {
		json_t *row = json_array();

		for (const char *const *key = keys; *key; key++)
			json_array_append_new(
				row, as_cell(json_object_get(object, *key)));
		json_array_append_new(rows, row);
	}
	print_table(out, heading, rows);
}
