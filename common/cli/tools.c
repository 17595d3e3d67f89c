/*
 * common/cli/tools.c - PROGRAM TOOL, and PROGRAM call
 */
#include "common/cli/tools.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "common/error.h"
#include "common/text/utf8.h"
#include "common/tool/call.h"
#include "common/tool/params.h"
#include "common/tool/printer.h"

#define MAX_INPUT_MIB 16

GString *
cli_read_input(const char *path, GError **error)
{
	gboolean is_stdin = g_str_equal(path, "-");
	FILE *file = is_stdin ? stdin : fopen(path, "rbe");
	g_autoptr(GString) text = g_string_new(NULL);
	char block[BUFSIZ];

	for (gsize size; file && text->len <= MAX_INPUT_MIB << 20 &&
			 (size = fread(block, 1, sizeof block, file)) > 0;)
		g_string_append_len(text, block, (gssize)size);

	int cause = !file || ferror(file) ? errno : 0;
	if (file && !is_stdin)
		fclose(file);
	if (cause)
		return fail_null(error, ANNALS_ERROR_SYSTEM,
				 "could not read \"%s\": %s", path,
				 g_strerror(cause));
	if (text->len > MAX_INPUT_MIB << 20)
		return fail_null(error, ANNALS_ERROR_LIMIT,
				 "the input is longer than %d MiB\n"
				 "hint: Send it in parts.",
				 MAX_INPUT_MIB);
	if (g_str_has_prefix(text->str, UTF8_BOM))
		g_string_erase(text, 0, strlen(UTF8_BOM));
	return g_steal_pointer(&text);
}

static gboolean
read_files(const ToolParam *params, json_t *given, GError **error)
{
	for (const ToolParam *p = params; p && p->name; p++) {
		const char *path = json_get_text(given, p->name);

		if (!p->from_file || (path && strchr(path, '\n')))
			continue;
		if (!path &&
		    (isatty(STDIN_FILENO) ||
		     (p->instead && json_object_get(given, p->instead))))
			continue;

		g_autoptr(GString) text =
			cli_read_input(path ? path : "-", error);
		if (!text)
			return FALSE;
		if (path || text->len > 0)
			json_put_bytes(given, p->name, text->str, text->len);
	}
	return TRUE;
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
cli_run_tool(const Tool *tool, ToolRunner run, const json_t *given,
	     const json_t *options, GError **error)
{
	g_autoptr(json_t) whole = json_copy((json_t *)given);
	gboolean as_json = json_get_bool(options, "json");

	if (tool->prepare)
		tool->prepare(whole);

	/* Another format would only be wrapped in a JSON string. */
	if (as_json && params_find(tool->params, "format") &&
	    !json_object_get(whole, "format"))
		json_put_text(whole, "format", "json");

	g_autoptr(ToolCall) call =
		read_files(tool->params, whole, error) ?
			tool_call_new(tool, whole, TRUE, error) :
			NULL;

	if (!call)
		return FALSE;
	call->for_person = !as_json;

	g_autoptr(json_t) result = run(call, options, error);
	if (call->refusal)
		show_to_program(call, call->refusal, TRUE);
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
	g_autoptr(GString) input = g_str_equal(text, "-") ?
					   cli_read_input(text, error) :
					   g_string_new(utf8_skip_bom(text));
	json_error_t why;

	if (!input)
		return NULL;

	g_autoptr(json_t) given = json_loadb(
		input->str, input->len, JSON_ALLOW_NUL | JSON_DECODE_ANY, &why);
	if (json_is_object(given))
		return g_steal_pointer(&given);
	return fail_null(error, ANNALS_ERROR_USAGE,
			 "the arguments are not a JSON object%s%s\n"
			 "hint: Write them as '{\"name\": \"value\"}'.",
			 given ? "" : ": ", given ? "" : why.text);
}

gboolean
cli_call(const Tool *const *tools, ToolRunner run, const json_t *args,
	 GError **error)
{
	const char *text = json_get_text(args, "arguments");
	const Tool *tool = tool_find(tools, json_get_text(args, "tool"), error);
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

	if (call->refusal)
		show_to_program(call, call->refusal, TRUE);

	/* The tool refused its arguments; this command's own were right. */
	if (g_error_matches(failure, ANNALS_ERROR, ANNALS_ERROR_USAGE))
		failure->code = ANNALS_ERROR_INVALID;
	g_propagate_error(error, g_steal_pointer(&failure));
	return FALSE;
}

const ToolParam cli_call_params[] = {
	{ .name = "tool",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .help = "The tool's name in MCP, with its underscores." },
	{ .name = "arguments",
	  .type = PARAM_TEXT,
	  .positional = TRUE,
	  .placeholder = "JSON",
	  .help = "An object of arguments; - reads it from standard input." },
	{ 0 }
};
