/*
 * query/tools/read_file.c - the read_file tool
 */
#include "query/answer/print.h"
#include "query/tools/shared/symbol.h"
#include "query/tools/shared/target.h"

#define MAX_BYTES 200000
#define OUTLINE_PAGE_SIZE 1000

static void
put_content(json_t *result, const Target *target, const Slice *slice)
{
	const FileInfo *info = &target->version->info;
	g_autoptr(GString) content = g_string_sized_new(slice->count * 64);

	for (guint32 i = 0; i < slice->count; i++) {
		guint32 number = target->start + i + 1;
		char label[16];

		g_string_append_len(
			content, label,
			g_snprintf(label, sizeof label, "%6u\t", number));
		g_string_append_len(content, slice->lines[i].text.data,
				    (gssize)slice->lines[i].text.size);
		if (number < info->lines || info->final_newline)
			g_string_append_c(content, '\n');
	}
	json_put_bytes(result, "content", content->str, content->len);
}

/* Members and enum values would bury the rest, so they are left out. */
static json_t *
answer_outline(Store *store, const Target *target, GError **error)
{
	g_autoptr(Source) source =
		source_of_file(store, source_id(target->entry), error);
	json_t *result =
		source ? target_answer(store, target,
				       target->end - target->start, error) :
			 NULL;

	if (!result)
		return NULL;

	json_t *outline = json_put_array(result, "outline");
	for (guint i = 0; i < source->outline.definitions->len; i++) {
		const Definition *one = outline_definition(&source->outline, i);

		if (one->kind < DEFINES_ENUMERATOR &&
		    one->start >= target->start && one->start < target->end)
			json_put_bytes(
				symbol_push(outline, &(Symbol){ target->entry,
								source, one }),
				"name", one->name.data, one->name.size);
	}
	json_put_bytes(result, "content", "", 0);
	json_put_bool(result, "cut", FALSE);
	return result;
}

static json_t *
read_file_run(ToolCall *call, GError **error)
{
	g_autoptr(Store) store = store_open_with_series(call, error);
	g_auto(Target) target = { 0 };

	if (!store || !target_resolve(call, store, &target, error))
		return NULL;
	if (tool_arg_bool(call, "outline"))
		return answer_outline(store, &target, error);

	g_autoptr(Slice) slice =
		target_page(call, store, &target, MAX_BYTES, error);
	json_t *result =
		slice ? target_answer(store, &target, slice->count, error) :
			NULL;
	if (!result)
		return NULL;

	put_content(result, &target, slice);
	json_put_bool(result, "cut", target.start + slice->count < target.end);
	return result;
}

/* Numbers are for the eye: a pipe gets the file's own bytes. */
static void
read_file_print(Printer *out, const json_t *args G_GNUC_UNUSED,
		const json_t *result)
{
	const json_t *definition;
	gsize i;

	json_array_foreach(json_object_get(result, "outline"), i, definition) {
		print_format(out, STYLE_LINE_NUMBER, "%6" G_GINT64_FORMAT "\t",
			     json_get_int(definition, "start_line"));
		print_field(out, STYLE_PLAIN, definition, "signature");
		print_bytes(out, STYLE_PLAIN, "\n", 1);
	}
	for (Span rest = json_span(json_object_get(result, "content"));
	     rest.size > 0;) {
		const char *text = span_find(rest, "\t");
		const char *newline = span_find(rest, "\n");
		const char *end = newline ? newline + 1 : span_end(rest);

		text = text && text < end ? text + 1 : rest.data;
		if (printer_is_terminal(out))
			print_bytes(out, STYLE_LINE_NUMBER, rest.data,
				    text - rest.data);
		print_bytes(out, STYLE_PLAIN, text, end - text);
		rest = span_between(end, span_end(rest));
	}
	print_next_lines(out, result);
}

static const ToolParam read_file_params[] = {
	TARGET_PARAMS,
	VERSION_PARAM,
	{ .name = "comment",
	  .type = PARAM_BOOL,
	  .letter = 'c',
	  .help = "With function, begin at the comment above it." },
	{ .name = "outline",
	  .type = PARAM_BOOL,
	  .help = "In place of the lines, list the functions, macros, types and variables that they define." },
	{ 0 }
};

const Tool read_file_tool = {
	.name = "read_file",
	.summary = "Read a file, or one function of it, at any revision.",
	.description =
		"Returns numbered lines, as cat -n does: at most 2,000 and 200 KB. If cut is true, read on from end_line + 1. "
		"With only function, it finds the definition. A path may begin with /branch/NAME/, /tag/NAME/ or /commit/SHA/ in place of version.",
	.example =
		"annals read-file src/backend/access/heap/heapam.c --function heap_insert",
	.params = read_file_params,
	.core = "path start_line end_line function version",
	.result = TARGET_FIELDS
	"content:str cut:bool outline?:[{name:str " DEFINITION_FIELDS "}]",
	.lists = (const ToolList[]){ { "outline", OUTLINE_PAGE_SIZE }, { 0 } },
	.paging = { .fields = "content", .end_early = target_end_early },
	.run = read_file_run,
	.print = read_file_print,
};
