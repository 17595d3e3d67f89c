/*
 * query/tools/find_references.c - the find_references tool
 */
#include "query/answer/size.h"
#include "query/code/references.h"
#include "query/tools/shared/symbol.h"

#define MAX_DEPTH 10
#define MAX_DEFINITIONS_SHOWN 20

static const char *const kind_names[] = { [ROLE_CALL] = "call",
					  [ROLE_USE] = "use",
					  [ROLE_DECLARATION] = "declaration",
					  NULL };

static guint
roles_wanted(const ToolCall *call)
{
	const char *kind = tool_arg_text(call, "kind");
	guint roles = 0;

	if (!kind && (tool_has_arg(call, "direction") ||
		      tool_arg_int(call, "depth") > 1))
		kind = kind_names[ROLE_CALL];
	for (guint role = 0; kind_names[role]; role++)
		if (!kind || g_str_equal(kind, kind_names[role]))
			roles |= 1u << role;
	return roles;
}

static Span
line_around(Span text, guint32 offset)
{
	const char *newline = memrchr(text.data, '\n', offset);

	return span_first_line(span_between(newline ? newline + 1 : text.data,
					    span_end(text)));
}

static void
push_reference(json_t *references, const ToolCall *call,
	       const Reference *reference, const Source *source)
{
	json_t *object = json_push_object(references);

	json_put_text(object, "path", reference->entry->name);
	json_put_int(object, "line", reference->line + 1);
	json_put(object, "text",
		 answer_line(
			 call,
			 line_around(source->outline.text, reference->offset),
			 MAX_LINE_CHARS));
	json_put_text(object, "kind", kind_names[reference->role]);
	json_put_text(object, "function", reference->function);
	if (reference->within)
		json_put_text(object, "within", reference->within);
	json_put_text(object, "name", reference->name);
	json_put_int(object, "depth", reference->depth);
}

static gboolean
put_references(json_t *result, const SourceSearch *search, const GArray *list,
	       GError **error)
{
	Page page = page_of(search->call, list->len);
	json_t *references = json_put_array(result, "references");
	g_autoptr(Source) source = NULL;

	for (gint64 i = page.offset; i < page.offset + page.count; i++) {
		const Reference *next = &g_array_index(list, Reference, i);

		if (!source || next->entry != next[-1].entry) {
			cached_unref(source);
			source = source_of_file(search->store,
						source_id(next->entry), error);
		}
		if (!source)
			return FALSE;
		push_reference(references, search->call, next, source);
	}
	answer_trim_page(search->call, references, &page);
	json_put_int(result, "total", list->len);
	page_put(search->call, result, page);
	return TRUE;
}

static void
put_definitions(json_t *result, const SymbolCall *in, const Symbols *symbols)
{
	json_t *definitions = json_put_array(result, "definitions");
	guint count = symbols->list->len, files = 0;

	for (guint i = 0; i < count; i++) {
		const Symbol *symbol = symbols_at(symbols, i);

		if (i < MAX_DEFINITIONS_SHOWN)
			symbol_push(definitions, symbol);
		files += i == 0 || symbol->entry != symbol[-1].entry;
	}
	if (files > 1)
		tool_note(
			in->search.call,
			"\"%s\" has %u definitions, and the answer is for them all.%s",
			in->name, count,
			in->asking ?
				"" :
				" For a static one, give its file as path.");
}

static void
put_unfollowed(json_t *result, ToolCall *call, const GArray *unfollowed)
{
	if (unfollowed->len == 0)
		return;

	json_t *list = json_put_array(result, "unfollowed");
	for (guint i = 0; i < unfollowed->len; i++) {
		const Unfollowed *next =
			&g_array_index(unfollowed, Unfollowed, i);
		json_t *object = json_push_object(list);

		json_put_text(object, "name", next->name);
		json_put_text(object, "path", next->entry->name);
		json_put_int(object, "depth", next->depth);
	}
	json_put_bool(result, "complete", FALSE);

	const Unfollowed *first = &g_array_index(unfollowed, Unfollowed, 0);
	tool_note(
		call,
		"The tree is cut at depth %u, from %s on: %u functions were not followed. Ask for one of those, or narrow the call with paths.",
		first->depth, first->name, unfollowed->len);
}

static json_t *
find_references_run(ToolCall *call, GError **error)
{
	g_auto(SymbolCall) in = { 0 };
	g_auto(References) found = { 0 };

	if (!symbol_call_open(&in, call, error))
		return NULL;

	ReferenceQuery query = {
		.name = in.name,
		.asking = in.asking,
		.goes_to_callees = g_strcmp0(tool_arg_text(call, "direction"),
					     "callees") == 0,
		.roles = roles_wanted(call),
		.depth = (guint)tool_arg_int(call, "depth"),
	};
	g_autoptr(json_t) result =
		answer_head(in.search.store, &in.place.revision, error);

	if (!result || !references_find(&in.search, &query, &found, error) ||
	    !put_references(result, &in.search, found.list, error))
		return NULL;
	put_definitions(result, &in, &found.symbols);
	if (found.symbols.list->len == 0 && !in.search.cut_short) {
		if (found.symbols.users == 0 &&
		    !symbol_put_unknown(result, &in, &found.symbols, error))
			return NULL;
		if (found.symbols.users > 0 && query.goes_to_callees)
			tool_note(
				call,
				"No file defines \"%s\", so what it calls is unknown.",
				in.name);
	}
	symbol_put_complete(result, &in);
	put_unfollowed(result, call, found.unfollowed);
	return g_steal_pointer(&result);
}

/* As search prints a line with its function. A callee comes in its place. */
static void
print_reference(Printer *out, const json_t *reference, gboolean of_callees)
{
	const char *name =
		json_get_text(reference, of_callees ? "name" : "function");
	Span text = span_trim(json_span(json_object_get(reference, "text")));

	if (!name)
		name = json_get_text(reference, "within");
	print_format(out, STYLE_PLAIN, "%*s",
		     2 * (int)CLAMP(json_get_int(reference, "depth") - 1, 0,
				    MAX_DEPTH),
		     "");
	print_field(out, STYLE_PATH, reference, "path");
	print_format(out, STYLE_FAINT, ":");
	print_format(out, STYLE_LINE_NUMBER, "%" G_GINT64_FORMAT,
		     json_get_int(reference, "line"));
	print_format(out, STYLE_FAINT, ":");
	print_format(out, STYLE_HUNK, "%s", name ? name : "");
	print_format(out, STYLE_FAINT, ": ");
	print_bytes(out, STYLE_PLAIN, text.data, text.size);
	print_format(out, STYLE_PLAIN, "\n");
}

static void
find_references_print(Printer *out, const json_t *args, const json_t *result)
{
	gboolean of_callees = json_has_text(args, "direction", "callees");
	const json_t *reference;
	gsize i;

	json_array_foreach(json_object_get(result, "references"), i, reference)
		print_reference(out, reference, of_callees);
	print_symbol_history(out, result);
	if (json_get_int(result, "total") == 0)
		print_similar(out, "no reference", result);
	print_next_page(out, result);
}

static const ToolParam find_references_params[] = {
	SYMBOL_PARAMS,
	{ .name = "kind",
	  .type = PARAM_CHOICE,
	  .letter = 'k',
	  .choices = kind_names,
	  .no_fallback = TRUE,
	  .help = "List only these. By default all; but only calls, with direction or a depth above 1." },
	{ .name = "direction",
	  .type = PARAM_CHOICE,
	  .choices = (const char *const[]){ "callers", "callees", NULL },
	  .no_fallback = TRUE,
	  .help = "List what calls it, or what it calls." },
	{ .name = "depth",
	  .type = PARAM_INT,
	  .letter = 'd',
	  .min = 1,
	  .max = MAX_DEPTH,
	  .fallback = 1,
	  .help = "How many levels of callers or callees to list." },
	PAGE_PARAMS("references", 100, 2000),
	TOOL_BUDGET_PARAM,
	{ 0 }
};

const Tool find_references_tool = {
	.name = "find_references",
	.summary =
		"List the calls and other uses of a name, or a tree of callers or callees.",
	.description =
		"Unlike search, it leaves out comments and strings, and names the function that each reference is in. "
		"Names are matched as they are spelt, so a call through a pointer is a call of the pointer's name, and \".insert = f\" is a use of f. "
		"In a tree, a function's references follow the one that led to it, with a greater depth. A large tree is cut, and unfollowed says where.",
	.example = "annals find-references heap_insert --depth 2",
	.params = find_references_params,
	.result = HEAD_FIELDS
	"total:int complete:bool " PAGE_FIELDS
	"references:[{path:str line:int text:str kind:(call|use|declaration)"
	" function:str? within?:str name:str depth:int}]"
	" definitions:[{" DEFINITION_FIELDS
	"}]"
	" unfollowed?:[{name:str path:str depth:int}] " SYMBOL_HISTORY_FIELDS
		SIMILAR_FIELDS,
	.lists = (const ToolList[]){ { "unfollowed", 100 },
				     { "history", LIST_PAGE_SIZE },
				     { 0 } },
	.paging = PAGED("references"),
	.run = find_references_run,
	.print = find_references_print,
};
