/*
 * The input is a message to the MCP server, with and without a handshake. Any
 * reply must be JSON-RPC on one line, and a request must get one with its id.
 * The tools check their arguments as the real ones do, and then return them.
 */
#include "common/log/log.h"
#include "common/mcp/mcp.h"
#include "query/tools/table.h"
#include "tests/fuzz/fuzz.h"

static json_t *
return_arguments(ToolCall *call, GError **error G_GNUC_UNUSED)
{
	return json_deep_copy(call->args);
}

static const Tool *const *
echoing_tools(void)
{
	GPtrArray *tools = g_ptr_array_new();

	for (const Tool *const *real = query_tools; *real; real++) {
		Tool *tool = g_memdup2(*real, sizeof *tool);

		tool->access = TOOL_NO_DATABASE;
		tool->result = "notes?:[str]";
		tool->run = return_arguments;
		tool->fetch = NULL;
		g_ptr_array_add(tools, tool);
	}
	g_ptr_array_add(tools, NULL);
	return (const Tool *const *)g_ptr_array_free(tools, FALSE);
}

static const McpService *
echoing_service(void)
{
	static McpService service = { .name = "echo",
				      .instructions = "None.",
				      .has_skills = TRUE };

	if (!service.tools) {
		service.tools = echoing_tools();
		g_setenv("ANNALS_CHECK_RESULTS", "false", TRUE);
		g_setenv("ANNALS_LOG_LEVEL", "error", TRUE);
		g_assert_true(log_open(NULL));
	}
	return &service;
}

static void
check_response(const json_t *response)
{
	g_assert_cmpstr(json_get_text(response, "jsonrpc"), ==, "2.0");
	g_assert_true(json_is_object(json_object_get(response, "result")) !=
		      json_is_object(json_object_get(response, "error")));
}

static void
check_reply(const json_t *message, const GString *text)
{
	const json_t *id = json_object_get(message, "id");
	gboolean is_request = (json_is_string(id) || json_is_integer(id)) &&
			      !json_object_get(message, "result") &&
			      !json_object_get(message, "error");

	if (message && !is_request && text->len == 0)
		return;

	g_autoptr(json_t) reply =
		json_loadb(text->str, text->len, JSON_ALLOW_NUL, NULL);
	json_t *response;
	gsize i;

	g_assert_nonnull(reply);
	g_assert_null(strchr(text->str, '\n'));
	if (is_request)
		g_assert_true(json_equal(id, json_object_get(reply, "id")));
	if (json_is_object(reply))
		check_response(reply);
	json_array_foreach(reply, i, response)
		check_response(response);
}

static void
answer(Span input, const char *revision)
{
	g_autoptr(GString) reply = g_string_new(NULL);
	McpExchange exchange = { .service = echoing_service(),
				 .client = "stdio",
				 .revision = revision,
				 .reply = reply };
	g_autoptr(json_t) message =
		mcp_parse(&exchange, input.data, input.size);

	if (message)
		mcp_answer(&exchange, message);
	check_reply(message, reply);
}

void
fuzz_target(Span input)
{
	answer(input, NULL);
	answer(input, "2025-11-25");
}
