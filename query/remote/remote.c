/*
 * query/remote/remote.c - a client of MCP for one call
 *
 * It speaks the revision that needs no handshake, so a call is one POST.
 */
#include "query/remote/remote.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/http/transfer.h"
#include "common/json/latin1.h"
#include "common/json/write.h"
#include "common/mcp/mcp.h"
#include "common/tool/shape.h"

static const RetryPolicy retry = {
	.tries = 4,
	.first_pause_ms = 50, /* a person is waiting */
	.max_retry_after_ms = 5000,

	/* Past a server's wait for a turn and its deadline for the call. */
	.total_ms = 120000,
};

static char *
endpoint(const char *url)
{
	const char *scheme_end = strstr(url, "://");
	const char *path = strchr(scheme_end ? scheme_end + 3 : url, '/');

	if (path &&
	    !g_regex_match_simple("^(/|/p/[^/]+/?)$", path, G_REGEX_RAW, 0))
		return g_strdup(url);
	return g_strconcat(url, g_str_has_suffix(url, "/") ? "mcp" : "/mcp",
			   NULL);
}

static json_t *
arguments_to_send(const ToolCall *call)
{
	json_t *args = json_copy(call->args);

	for (const ToolParam *p = call->tool->params; p && p->name; p++)
		if (p->print_only)
			json_object_del(args, p->name);
	return args;
}

static GString *
write_request(const ToolCall *call)
{
	g_autoptr(json_t) meta =
		json_pack("{s:s,s:{},s:{s:b}}", MCP_META("protocolVersion"),
			  MCP_MODERN_REVISION, MCP_META("clientCapabilities"),
			  MCP_META_EXACT, "for_person", call->for_person);
	g_autoptr(json_t) request = json_pack(
		"{s:s,s:i,s:s,s:{s:s,s:o,s:O}}", "jsonrpc", "2.0", "id", 1,
		"method", "tools/call", "params", "name", call->tool->name,
		"arguments", arguments_to_send(call), "_meta", meta);
	GString *body = g_string_new(NULL);

	json_write(body, request, JSON_LATIN1);
	return body;
}

static gboolean
post(const char *url, const ToolCall *call, HttpResponse *reply, GError **error)
{
	const char *key = config_text("ANNALS_SERVER_KEY");
	g_autoptr(GString) body = write_request(call);
	g_autofree char *name =
		g_strconcat("Mcp-Name: ", call->tool->name, NULL);
	g_autofree char *authorization =
		key ? g_strconcat("Authorization: Bearer ", key, NULL) : NULL;
	const char *headers[] = {
		"Content-Type: application/json",
		"Accept: application/json, text/event-stream",
		("MCP-Protocol-Version: " MCP_MODERN_REVISION),
		"Mcp-Method: tools/call",
		name,
		authorization,
		NULL
	};

	HttpTransfer transfer = { url, retry, headers, .body = body->str };
	g_autoptr(GError) failure = NULL;

	if (http_transfer(&transfer, reply, &failure))
		return TRUE;
	return fail(error, ANNALS_ERROR_UNAVAILABLE,
		    "could not reach the server: %s\n"
		    "hint: Check --server or ANNALS_SERVER.",
		    failure->message);
}

static json_t *
fail_status(long status, const char *text, GError **error)
{
	/* A proxy's page of HTML tells a person nothing. */
	int length = *text == '<' ? 0 : (int)MIN(strcspn(text, "\r\n"), 200);

	return fail_null(
		error, ANNALS_ERROR_UNAVAILABLE,
		"the server answered HTTP %ld, not a result%s%.*s\nhint: %s",
		status, length ? ": " : "", length, text,
		status == 401 ?
			"Set ANNALS_SERVER_KEY to the key of the server, or of that project." :
		status == 413 ?
			"Send less in one call, or ask the server's operator to raise the limit." :
		status == 429 || status >= 500 ?
			"Try again later." :
			"Check that the URL is the /mcp of an Annals server.");
}

static const char *
first_text(const json_t *result)
{
	const char *text = json_get_text(
		json_array_get(json_object_get(result, "content"), 0), "text");

	return text ? text : "";
}

/* The blocks after a text are its notes. */
static json_t *
take_text(ToolCall *call, json_t *content, GError **error)
{
	g_autoptr(json_t) blocks = json_from_latin1(content);
	json_t *text = json_object_get(json_array_get(blocks, 0), "text");

	if (!json_is_string(text))
		return fail_null(error, ANNALS_ERROR_INVALID,
				 "the server's result has no text");
	for (gsize i = 1; i < json_array_size(blocks); i++) {
		const char *note =
			json_get_text(json_array_get(blocks, i), "text");

		if (note)
			tool_note(call, "%s", note);
	}
	return json_incref(text);
}

/* What prints a result relies on its fields, so they are checked first. */
static json_t *
take_object(ToolCall *call, json_t *structured, GError **error)
{
	g_autoptr(json_t) object =
		json_from_latin1(structured ? structured : json_null());

	if (call->tool->result &&
	    !shape_check(call->tool->result, object, SHAPE_AT_LEAST, error)) {
		g_prefix_error(error,
			       "the server runs another version of Annals: ");
		return NULL;
	}

	/* The notes on the arguments, which were checked here, come first. */
	json_array_extend(call->notes, json_object_get(object, "notes"));
	if (json_array_size(call->notes) > 0)
		json_put(object, "notes", json_copy(call->notes));
	json_array_clear(call->notes);
	return g_steal_pointer(&object);
}

json_t *
remote_call_once(const char *url, ToolCall *call, GError **error)
{
	g_autofree char *address = endpoint(url);
	g_auto(HttpResponse) reply = { 0 };

	if (!post(address, call, &reply, error))
		return NULL;

	g_autoptr(json_t) response = json_loadb(
		reply.body->str, reply.body->len, JSON_ALLOW_NUL, NULL);
	const char *refusal =
		json_get_text(json_object_get(response, "error"), "message");
	const json_t *result = json_object_get(response, "result");

	if (refusal)
		return fail_null(error, ANNALS_ERROR_INVALID,
				 "the server refused the call: %s", refusal);
	if (!result)
		return fail_status(reply.status, reply.body->str, error);
	if (json_get_bool(result, "isError")) {
		const json_t *about = json_object_get(
			json_object_get(result, "_meta"), MCP_META_EXACT);

		json_t *structured =
			json_object_get(result, "structuredContent");

		if (structured)
			return tool_refuse(call, json_from_latin1(structured),
					   "the server refused the call",
					   error);
		return fail_null(error,
				 json_get_bool(about, "usage") ?
					 ANNALS_ERROR_USAGE :
					 ANNALS_ERROR_INVALID,
				 "%s", first_text(result));
	}
	if (!call->tool->result &&
	    !json_object_get(result, "structuredContent"))
		return take_text(call, json_object_get(result, "content"),
				 error);
	return take_object(call, json_object_get(result, "structuredContent"),
			   error);
}
