/*
 * query/tools/find_symbol.c - the find_symbol tool
 */
#include "query/answer/print.h"
#include "query/answer/size.h"
#include "query/tools/shared/symbol.h"

#define MAX_COMMENT_BYTES 8000

static void
put_definitions(json_t *result, const ToolCall *call, const Symbols *symbols)
{
	Page page = page_of(call, symbols->list->len);
	json_t *definitions = json_put_array(result, "definitions");

	for (gint64 i = page.offset; i < page.offset + page.count; i++) {
		const Symbol *symbol = symbols_at(symbols, (guint)i);
		Span comment = symbol->definition->comment;
		json_t *object = symbol_push(definitions, symbol);

		json_put_bytes(object, "comment",
			       comment.size ? comment.data : "", comment.size);
		if (!call_is_unlimited(call))
			answer_shorten(object, "comment", MAX_COMMENT_BYTES);
	}
	answer_trim_page(call, definitions, &page);
	json_put_int(result, "total", symbols->list->len);
	page_put(call, result, page);
}

static gboolean
put_past(json_t *result, SymbolCall *in, const Symbols *symbols, GError **error)
{
	ToolCall *call = in->search.call;

	if (symbols->list->len == 0 && !in->search.cut_short) {
		if (symbols->users == 0)
			return symbol_put_unknown(result, in, symbols, error);
		tool_note(
			call,
			"\"%s\" is used in %u file%s, but none defines it. It may be local, a library's, or made by a macro or by the build.",
			in->name, symbols->users,
			symbols->users == 1 ? "" : "s");
	}
	return !tool_arg_bool(call, "history") ||
	       symbol_history_put(result, in, symbols, error);
}

static json_t *
find_symbol_run(ToolCall *call, GError **error)
{
	g_auto(SymbolCall) in = { 0 };
	g_auto(Symbols) symbols = { 0 };

	if (!symbol_call_open(&in, call, error) ||
	    !symbols_find(&in.search, in.name, in.asking, &symbols, error))
		return NULL;

	g_autoptr(json_t) result =
		answer_head(in.search.store, &in.place.revision, error);
	if (!result)
		return NULL;

	put_definitions(result, call, &symbols);
	if (symbols.hidden > 0)
		tool_note(
			call,
			"That file cannot mean %u more in other files. Leave out path to list them all.",
			symbols.hidden);
	if (!put_past(result, &in, &symbols, error))
		return NULL;
	symbol_put_complete(result, &in);
	return g_steal_pointer(&result);
}

static void
print_definition(Printer *out, const json_t *definition)
{
	print_field(out, STYLE_PATH, definition, "path");
	print_format(out, STYLE_LINE_NUMBER,
		     ":%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT,
		     json_get_int(definition, "start_line"),
		     json_get_int(definition, "end_line"));
	print_format(out, STYLE_PLAIN, " %s",
		     json_get_text(definition, "kind"));
	if (json_get_text(definition, "scope"))
		print_format(out, STYLE_PLAIN, " of %s",
			     json_get_text(definition, "scope"));
	print_format(out, STYLE_PLAIN, "\n");
	print_indented(out, STYLE_FAINT, "  ",
		       json_get_text(definition, "comment"));
	print_indented(out, STYLE_HEADING, "  ",
		       json_get_text(definition, "signature"));
}

static void
find_symbol_print(Printer *out, const json_t *args G_GNUC_UNUSED,
		  const json_t *result)
{
	const json_t *definitions = json_object_get(result, "definitions");
	const json_t *definition;
	gsize i;

	json_array_foreach(definitions, i, definition) {
		print_format(out, STYLE_PLAIN, "%s", i > 0 ? "\n" : "");
		print_definition(out, definition);
	}
	if (json_array_size(definitions) > 0 &&
	    json_object_get(result, "history"))
		print_format(out, STYLE_PLAIN, "\n");
	print_symbol_history(out, result);
	if (json_object_get(result, "similar"))
		print_similar(out, "no definition", result);
	print_next_page(out, result);
}

static const ToolParam find_symbol_params[] = {
	SYMBOL_PARAMS,
	{ .name = "history",
	  .type = PARAM_BOOL,
	  .help = "Add the commits that added, renamed, moved or removed it or changed its signature, and the branches and releases that have it." },
	PAGE_PARAMS("definitions", 50, 500),
	TOOL_BUDGET_PARAM,
	{ 0 }
};

const Tool find_symbol_tool = {
	.name = "find_symbol",
	.summary =
		"Find where a name is defined, with its signature and its comment.",
	.description =
		"It finds functions, macros, types, variables, enum values and struct members at any revision, and lists every definition, the likeliest first. "
		"For a name that the revision lacks, similar suggests others, and history tells when it existed. Read the body with read_file.",
	.example = "annals find-symbol heap_insert --history",
	.params = find_symbol_params,
	.result = HEAD_FIELDS
	"total:int complete:bool " PAGE_FIELDS
	"definitions:[{" DEFINITION_FIELDS
	" comment:str}] " SYMBOL_HISTORY_FIELDS SIMILAR_FIELDS,
	.lists = (const ToolList[]){ { "history", LIST_PAGE_SIZE }, { 0 } },
	.paging = PAGED("definitions"),
	.run = find_symbol_run,
	.print = find_symbol_print,
};
