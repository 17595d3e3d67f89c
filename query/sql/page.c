/*
 * query/sql/page.c - rows, masked and counted against the caps
 */
#include "query/sql/page.h"

#include "common/error.h"
#include "common/json/write.h"
#include "common/text/utf8.h"
#include "query/sql/masks.h"
#include "query/sql/types.h"

/* Of a page's size, for its notice and its count. */
#define FRAME_SIZE 512

/* A parsed value takes up to a hundred times the room of its text. */
#define MAX_VALUES 50000

typedef struct {
	SqlType type;
	GPtrArray *masks;
} Column;

typedef struct {
	const PageRequest *request;
	const Masks *masks;
	PGresult *types; /* NULL for CSV, which names none */
	GArray *columns;
	json_t *heading, *rows;
	GString *text; /* the page so far, written out: what is capped */
	gsize heading_size;
	GString *cell;
	gint64 returned, masked;
	gsize values, row_values; /* in arrays and JSON */
	gboolean filtered;
	const char *cut; /* the reason, or NULL */
} Page;

static void
column_clear(gpointer column)
{
	g_ptr_array_unref(((Column *)column)->masks);
}

static void
page_clear(Page *page)
{
	PQclear(page->types);
	g_clear_pointer(&page->columns, g_array_unref);
	json_decref(page->heading);
	json_decref(page->rows);
	g_string_free(page->text, TRUE);
	g_string_free(page->cell, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Page, page_clear)

/* Filtering comes first, so that what it leaves is still masked and quoted. */
static void
set_cell(Page *page, const char *text)
{
	g_string_truncate(page->cell, 0);
	if (page->request->format == PAGE_TEXTS)
		g_string_append(page->cell, text);
	else if (utf8_append_filtered(page->cell, text, strlen(text)))
		page->filtered = TRUE;
}

/* A bare None is NULL, so that word and the empty text are quoted. */
static void
append_csv(GString *out, int column, const GString *cell)
{
	if (column > 0)
		g_string_append_c(out, ',');
	if (!cell) {
		g_string_append(out, "None");
		return;
	}
	if (cell->len > 0 && !strpbrk(cell->str, ",\"\n") &&
	    !g_ascii_isspace(cell->str[0]) &&
	    !g_ascii_isspace(cell->str[cell->len - 1]) &&
	    !g_str_equal(cell->str, "None")) {
		g_string_append_len(out, cell->str, (gssize)cell->len);
		return;
	}
	g_string_append_c(out, '"');
	for (const char *at = cell->str; *at; at++) {
		if (*at == '"')
			g_string_append_c(out, '"');
		g_string_append_c(out, *at);
	}
	g_string_append_c(out, '"');
}

static void
add_heading(Page *page, const PGresult *result)
{
	page->columns = g_array_new(FALSE, FALSE, sizeof(Column));
	g_array_set_clear_func(page->columns, column_clear);
	for (int i = 0; i < PQnfields(result); i++) {
		Column column = {
			sql_types_find(page->types, PQftype(result, i)),
			masks_for_column(page->masks, PQfname(result, i)),
		};
		json_t *entry = json_push_object(page->heading);

		g_array_append_val(page->columns, column);
		set_cell(page, PQfname(result, i));
		json_put_text(entry, "name", page->cell->str);
		json_put_text(entry, "type", column.type.name);
		if (page->request->format == PAGE_CSV)
			append_csv(page->text, i, page->cell);
	}
	if (page->request->format != PAGE_CSV)
		json_write(page->text, page->heading, JSON_REPAIRED);
	g_string_append_c(page->text, '\n');
	page->heading_size = page->text->len;
}

static json_t *
typed_cell(Page *page, const SqlType *type)
{
	gsize inner = sql_value_count(type, page->cell->str) - 1;

	if (page->row_values + inner > MAX_VALUES)
		return json_text(page->cell->str);
	page->row_values += inner;
	return sql_value_to_json(type, page->cell->str);
}

/* A masked cell need no longer be of its type, and so is a string. */
static void
add_cell(Page *page, json_t *row, const PGresult *result, int i)
{
	const Column *column = &g_array_index(page->columns, Column, i);
	gboolean is_null = PQgetisnull(result, 0, i);
	MaskOutcome mask = MASK_UNCHANGED;

	if (!is_null) {
		set_cell(page, PQgetvalue(result, 0, i));
		mask = masks_apply(column->masks, page->cell);
		page->masked += mask != MASK_UNCHANGED;
		is_null = mask == MASK_NULL;
	}

	if (page->request->format == PAGE_CSV)
		append_csv(page->text, i, is_null ? NULL : page->cell);
	else if (is_null)
		json_array_append_new(row, json_null());
	else if (page->request->format == PAGE_TEXTS || mask == MASK_CHANGED)
		json_array_append_new(row, json_text(page->cell->str));
	else
		json_array_append_new(row, typed_cell(page, &column->type));
}

/* Returns the reason if the row does not fit. */
static const char *
add_row(Page *page, const PGresult *result)
{
	const gsize room =
		MIN(PAGE_MAX_SIZE, page->request->max_bytes) - FRAME_SIZE;
	g_autoptr(json_t) row = json_array();
	gsize before = page->text->len;
	gint64 masked_before = page->masked;

	if (page->returned == page->request->max_rows)
		return "row_limit";
	if (page->values > MAX_VALUES)
		return "byte_limit";
	page->row_values = 0;
	for (int i = 0; i < PQnfields(result); i++)
		add_cell(page, row, result, i);
	if (page->request->format != PAGE_CSV)
		json_write(page->text, row, JSON_REPAIRED);
	g_string_append_c(page->text, '\n');

	if (page->text->len > room) {
		gsize alone = page->heading_size + page->text->len - before;

		g_string_truncate(page->text, before);
		page->masked = masked_before;
		return alone > room ? "oversized_row" : "byte_limit";
	}
	json_array_append(page->rows, row);
	page->returned++;
	page->values += page->row_values;
	return NULL;
}

/* The caller's SQL is never rewritten, so earlier rows are read and dropped. */
static gboolean
read_rows(Page *page, SqlSession *session, GError **error)
{
	gint64 seen = 0;

	while (!page->cut) {
		const PGresult *result;
		SqlStep step = sql_session_next(session, &result, error);

		if (step == SQL_FAILED)
			return FALSE;
		if (result && !page->columns)
			add_heading(page, result);
		if (step == SQL_DONE)
			return TRUE;
		if (step == SQL_OVERSIZED)
			page->cut = "oversized_row";
		else if (seen >= page->request->offset)
			page->cut = add_row(page, result);
		seen++;
	}
	return page->returned > 0 ||
	       fail(error, ANNALS_ERROR_LIMIT,
		    "row %" G_GINT64_FORMAT
		    ", or an error that quotes it, is oversized: the limit for a result is 1 MiB, or max_bytes if that is given\n"
		    "hint: Select a part of each large value, as with left(body, 10000) or substr().",
		    seen);
}

char *
page_notice(const json_t *page, const char *offset_argument)
{
	const char *reason = json_get_text(page, "truncation_reason");
	gint64 returned = json_get_int(page, "returned");
	gint64 next = json_get_int(page, "next_offset");

	if (!reason)
		return NULL;

	g_autofree char *words = g_strdelimit(g_strdup(reason), "_", ' ');
	GString *notice = g_string_new(NULL);
	g_string_printf(notice,
			"Result truncated after %" G_GINT64_FORMAT
			" row%s: %s. ",
			returned, returned == 1 ? "" : "s", words);
	if (next > 0)
		g_string_append_printf(notice,
				       "Continue with %s%" G_GINT64_FORMAT
				       "; paging needs a unique ORDER BY.",
				       offset_argument, next);
	else if (g_str_equal(reason, "oversized_row"))
		g_string_append(
			notice,
			"The next row is over 1 MiB or max_bytes; select a part of it with left() or substr().");
	else
		g_string_append(notice, "Narrow the query with WHERE.");
	return g_string_free(notice, FALSE);
}

static json_t *
to_object(const Page *page)
{
	gint64 next = page->request->offset + page->returned;
	gboolean can_go_on = page->cut && next <= PAGE_MAX_OFFSET &&
			     !g_str_equal(page->cut, "oversized_row");
	json_t *object = json_pack("{s:O,s:O}", "columns", page->heading,
				   "rows", page->rows);

	json_put_int(object, "returned", page->returned);
	json_put_int(object, "offset", page->request->offset);
	json_put(object, "next_offset",
		 can_go_on ? json_integer(next) : json_null());
	json_put_text(object, "truncation_reason", page->cut);
	return object;
}

static json_t *
to_csv(Page *page, const json_t *object)
{
	g_autofree char *notice = page_notice(object, "offset=");

	if (notice)
		g_string_prepend(g_string_prepend(page->text, "\n\n"), notice);
	g_string_append_printf(page->text, "\n(%" G_GINT64_FORMAT " row%s)\n",
			       page->returned, page->returned == 1 ? "" : "s");
	return json_stringn_nocheck(page->text->str, page->text->len);
}

static void
account(const Page *page, ToolCall *call)
{
	json_put_int(call->audit, "rows", page->returned);
	if (page->cut)
		json_put_text(call->audit, "truncation_reason", page->cut);
	if (page->masked) {
		json_put_int(call->audit, "masked_cells", page->masked);
		tool_note(call,
			  "The operator's rules masked %" G_GINT64_FORMAT
			  " cell%s.",
			  page->masked, page->masked == 1 ? "" : "s");
	}
	if (page->filtered)
		tool_note(
			call,
			"Control characters, such as carriage returns, are filtered out of the cells.");
}

json_t *
page_fetch(ToolCall *call, const Statement *statement,
	   const PageRequest *request, GError **error)
{
	g_autoptr(SqlSession) session = sql_session_begin(call, error);

	if (!session)
		return NULL;

	g_auto(Page) page = {
		.request = request,
		.masks = masks_get(call->project,
				   NULL), /* the session has read them */
		.heading = json_array(),
		.rows = json_array(),
		.text = g_string_new(NULL),
		.cell = g_string_new(NULL),
	};
	if (request->format != PAGE_CSV) {
		page.types = sql_types_load(call->db, error);
		if (!page.types)
			return NULL;
	}
	if (!sql_session_send(session, statement, error) ||
	    !read_rows(&page, session, error))
		return NULL;
	account(&page, call);

	g_autoptr(json_t) object = to_object(&page);
	return request->format == PAGE_CSV ? to_csv(&page, object) :
					     g_steal_pointer(&object);
}
