/*
 * query/commands/tool.c - annals TOOL, and annals call
 */
#include <stdio.h>

#include "common/config/config.h"
#include "common/error.h"
#include "common/text/utf8.h"
#include "common/tool/call.h"
#include "common/tool/printer.h"
#include "query/commands/commands.h"
#include "query/remote/remote.h"
#include "query/tools.h"

#define MAX_ARGUMENTS_SIZE (1 << 20)

/* An empty --server overrides the setting, to ask the database after all. */
static json_t *
run(ToolCall *call, const json_t *options, GError **error)
{
	const char *server = json_get_text(options, "server");

	if (!server)
		server = config_text("ANNALS_SERVER");
	if (server && *server)
		return remote_call_run(server, call, error);
	return tool_call_run(call, error);
}

static void
print_notes(Printer *out, const json_t *notes)
{
	json_t *note;
	gsize i;

	json_array_foreach(notes, i, note)
		print_aside(out, "note: %s", json_string_value(note));
}

static void
show_to_person(ToolCall *call, const json_t *result, const json_t *options)
{
	g_autoptr(Printer) out = printer_open(json_get_text(options, "color"),
					      json_get_bool(options, "pager"));

	if (call->tool->print)
		call->tool->print(out, call->args, result);
	else if (json_is_string(result))
		print_bytes(out, STYLE_PLAIN, json_string_value(result),
			    json_string_length(result));
	else
		print_outline(out, result);
	print_notes(out, json_object_get(result, "notes"));
	print_notes(out, call->notes);
}

/* With "quoted", a text is printed as a JSON string. */
static void
show_to_program(ToolCall *call, json_t *result, gboolean quoted)
{
	g_autoptr(Printer) out = printer_open("never", FALSE);
	g_autoptr(GString) text = g_string_new(NULL);

	tool_call_render(call, result, text);
	if (json_is_string(result) && quoted) {
		g_string_truncate(text, 0);
		json_write(text, result, JSON_FILTERED);
	}
	if (!json_is_string(result) || quoted)
		g_string_append_c(text, '\n');
	print_bytes(out, STYLE_PLAIN, text->str, text->len);
	print_notes(out, call->notes);
}

gboolean
run_tool_command(const Tool *tool, const json_t *given, const json_t *options,
		 GError **error)
{
	g_autoptr(ToolCall) call = tool_call_new(tool, given, TRUE, error);
	gboolean as_json = json_get_bool(options, "json");

	if (!call)
		return FALSE;
	call->for_person = !as_json;

	g_autoptr(json_t) result = run(call, options, error);
	if (!result)
		return FALSE;
	if (as_json)
		show_to_program(call, result, TRUE);
	else
		show_to_person(call, result, options);
	return TRUE;
}

static json_t *
parse_arguments(const char *text, GError **error)
{
	g_autofree char *input = NULL;
	gsize size = strlen(text);
	json_error_t why;

	if (g_str_equal(text, "-")) {
		text = input = g_malloc(MAX_ARGUMENTS_SIZE + 1);
		size = fread(input, 1, MAX_ARGUMENTS_SIZE + 1, stdin);
	}
	if (size > MAX_ARGUMENTS_SIZE)
		return fail_null(error, ANNALS_ERROR_LIMIT,
				 "the arguments are longer than 1 MiB");

	gsize skip = size >= 3 && memcmp(text, UTF8_BOM, 3) == 0 ? 3 : 0;
	g_autoptr(json_t) given =
		json_loadb(text + skip, size - skip,
			   JSON_ALLOW_NUL | JSON_DECODE_ANY, &why);
	if (json_is_object(given))
		return g_steal_pointer(&given);
	return fail_null(error, ANNALS_ERROR_USAGE,
			 "the arguments are not a JSON object%s%s\n"
			 "hint: Write them as '{\"name\": \"value\"}'.",
			 given ? "" : ": ", given ? "" : why.text);
}

static gboolean
call_run(const json_t *args, GError **error)
{
	const char *text = json_get_text(args, "arguments");
	const Tool *tool =
		tool_find(query_tools, json_get_text(args, "tool"), error);
	g_autoptr(json_t) given =
		tool ? parse_arguments(text ? text : "{}", error) : NULL;
	g_autoptr(ToolCall) call =
		given ? tool_call_new(tool, given, FALSE, error) : NULL;

	if (!call)
		return FALSE;

	g_autoptr(GError) failure = NULL;
	g_autoptr(json_t) result = run(call, args, &failure);
	if (result) {
		show_to_program(call, result, json_get_bool(args, "json"));
		return TRUE;
	}

	/* The tool refused its arguments; this command's own were right. */
	if (g_error_matches(failure, ANNALS_ERROR, ANNALS_ERROR_USAGE))
		failure->code = ANNALS_ERROR_INVALID;
	g_propagate_error(error, g_steal_pointer(&failure));
	return FALSE;
}

static const ToolParam call_params[] = {
	{ .name = "tool",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .help = "The tool's name in MCP, such as read_file." },
	{ .name = "arguments",
	  .type = PARAM_TEXT,
	  .positional = TRUE,
	  .placeholder = "JSON",
	  .help = "An object of arguments; - reads it from standard input." },
	{ 0 }
};

const Command call_command = {
	.name = "call",
	.summary =
		"Make one call as an MCP client would, and print its result.",
	.example =
		"annals call search '{\"query\": \"XLogInsert\", \"limit\": 5}'",
	.params = call_params,
	.run = call_run,
};
