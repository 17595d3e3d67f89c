/*
 * common/mcp/protocol.c - revisions, and the methods that are not tools
 *
 * The three revisions of 2025 are "legacy": a handshake chooses one. From
 * 2026-07-28 on, "modern", each request names its own.
 */
#include "common/mcp/feedback.h"
#include "common/mcp/skills.h"

#define NEWEST_LEGACY_REVISION "2025-11-25"

/* Newest first. */
static const char *const revisions[] = { MCP_MODERN_REVISION,
					 NEWEST_LEGACY_REVISION, "2025-06-18",
					 MCP_BATCHING_REVISION, NULL };

static const char *
find_legacy_revision(const char *name)
{
	for (const char *const *revision = revisions + 1; *revision; revision++)
		if (g_strcmp0(*revision, name) == 0)
			return *revision;
	return NULL;
}

/* Someone who has only the default project need not think of projects. */
static void
append_projects(GString *text, const ProjectAccess *caller)
{
	g_autoptr(GPtrArray) projects = projects_list(caller, NULL);
	g_autofree char *names = projects_join_names(projects);
	gboolean has_default =
		projects->len > 0 && project_is_default(projects->pdata[0]);

	if (projects->len == (has_default ? 1 : 0))
		return;
	if (caller->only)
		g_string_append_printf(
			text, "\n\nThis server answers for the project %s.",
			names);
	else
		g_string_append_printf(
			text,
			"\n\nThis server has the projects %s. Name one in each call's argument \"project\"%s. list_projects tells which are plain SQL databases.",
			names,
			has_default ? "; without it, a call is for default" :
				      "");
}

static json_t *
describe_service(const Request *request)
{
	const McpService *service = request->exchange->service;
	g_autoptr(GString) instructions = g_string_new(service->instructions);
	json_t *capabilities = json_pack("{s:{},s:{}}", "tools", "resources");

	if (service->has_skills)
		json_put(capabilities, "extensions",
			 json_pack("{s:{}}", SKILLS_EXTENSION));
	append_projects(instructions, &request->exchange->caller);
	skills_append_instructions(instructions, request);
	return json_pack("{s:o,s:s}", "capabilities", capabilities,
			 "instructions", instructions->str);
}

static void
initialize(const Request *request)
{
	McpExchange *exchange = request->exchange;
	json_t *result = describe_service(request);
	const char *revision = find_legacy_revision(
		request_word(request->params, "protocolVersion"));

	exchange->revision = revision ? revision : NEWEST_LEGACY_REVISION;
	/* The oldest revision has no forms. */
	if (!g_str_equal(exchange->revision, MCP_BATCHING_REVISION))
		exchange->feedback_app = feedback_app(
			json_object_get(request->params, "clientInfo"),
			json_object_get(request->params, "capabilities"));
	json_put_text(result, "protocolVersion", exchange->revision);
	json_put(result, "serverInfo", service_identity(exchange->service));
	request_answer(request, result);
}

static void
discover(const Request *request)
{
	json_t *result = describe_service(request);

	json_put(result, "supportedVersions", json_texts(revisions));
	request_answer_cacheable(request, result);
}

static void
ping(const Request *request)
{
	request_answer(request, json_object());
}

static void
list_resource_templates(const Request *request)
{
	request_answer_cacheable(request,
				 json_pack("{s:[]}", "resourceTemplates"));
}

static const struct {
	const char *name;
	void (*answer)(const Request *request);
	gboolean legacy_only;
	const char *named_by; /* the parameter that Mcp-Name repeats */
} methods[] = { { "tools/call", mcp_call_tool, FALSE, "name" },
		{ "tools/list", mcp_list_tools, FALSE, NULL },
		{ "initialize", initialize, TRUE, NULL },
		{ "ping", ping, TRUE, NULL },
		{ "server/discover", discover, FALSE, NULL },
		{ "resources/list", mcp_list_resources, FALSE, NULL },
		{ "resources/templates/list", list_resource_templates, FALSE,
		  NULL },
		{ "resources/read", mcp_read_resource, FALSE, "uri" },
		{ "skills/list", mcp_list_skills, FALSE, NULL },
		{ "skills/get", mcp_get_skill, FALSE, NULL },
		{ 0 } };

static void
refuse_revision(const Request *request, const char *revision)
{
	request_refuse(
		request, HTTP_BAD_REQUEST, RPC_UNKNOWN_REVISION,
		json_pack("{s:o,s:o}", "supported", json_texts(revisions),
			  "requested", json_text(revision)),
		"protocol version \"%.40s\" is not served%s", revision,
		find_legacy_revision(revision) ? " without initialize" : "");
}

static gboolean
header_equals(const char *header, const char *value)
{
	static const char prefix[] = "=?base64?";
	g_autofree char *text = g_strstrip(g_strdup(header ? header : ""));
	gsize size;

	if (!header || !value)
		return FALSE;
	if (!g_str_has_prefix(text, prefix) || !g_str_has_suffix(text, "?="))
		return g_str_equal(text, value);

	g_autofree guchar *decoded =
		g_base64_decode(text + strlen(prefix), &size);
	return size == strlen(value) && memcmp(decoded, value, size) == 0;
}

static gboolean
check_header(const Request *request, const char *name, const char *header,
	     const char *value)
{
	if (!request->exchange->over_http || header_equals(header, value))
		return TRUE;
	request_refuse(request, HTTP_BAD_REQUEST, RPC_HEADER_MISMATCH, NULL,
		       "the %s header %s", name,
		       header ? "differs from the body" : "is missing");
	return FALSE;
}

static gboolean
check_modern(const Request *request, const char *named_by)
{
	const McpExchange *exchange = request->exchange;
	const json_t *meta = json_object_get(request->params, "_meta");
	const char *revision = request_word(meta, MCP_META("protocolVersion"));
	const json_t *capabilities =
		json_object_get(meta, MCP_META("clientCapabilities"));

	if (!revision || !json_is_object(capabilities)) {
		request_refuse(request, HTTP_BAD_REQUEST, RPC_INVALID_PARAMS,
			       NULL, "params._meta lacks %s",
			       revision ? MCP_META("clientCapabilities") :
					  MCP_META("protocolVersion"));
		return FALSE;
	}
	if (!check_header(request, "MCP-Protocol-Version", exchange->revision,
			  revision))
		return FALSE;
	if (!g_str_equal(revision, MCP_MODERN_REVISION)) {
		refuse_revision(request, revision);
		return FALSE;
	}
	return check_header(request, "Mcp-Method", exchange->method_header,
			    request->method) &&
	       (!named_by ||
		check_header(request, "Mcp-Name", exchange->name_header,
			     request_word(request->params, named_by)));
}

static gboolean
check_legacy(const Request *request)
{
	const char *revision = request->exchange->revision;

	if (!revision || find_legacy_revision(revision))
		return TRUE;
	refuse_revision(request, revision);
	return FALSE;
}

static void
dispatch(Request *request)
{
	const json_t *meta = json_object_get(request->params, "_meta");
	gsize i = 0;

	while (methods[i].name &&
	       !g_str_equal(methods[i].name, request->method))
		i++;
	request->modern = json_object_get(meta, MCP_META("protocolVersion")) ||
			  g_strcmp0(request->exchange->revision,
				    MCP_MODERN_REVISION) == 0 ||
			  methods[i].answer == discover;
	if (request->modern ? !check_modern(request, methods[i].named_by) :
			      !check_legacy(request))
		return;

	const json_t *cursor = json_object_get(request->params, "cursor");
	if (!methods[i].name || (request->modern && methods[i].legacy_only))
		request_refuse(request,
			       request->modern ? HTTP_NOT_FOUND : HTTP_OK,
			       RPC_UNKNOWN_METHOD, NULL,
			       "unknown method \"%.80s\"", request->method);
	else if (request->params && !json_is_object(request->params))
		request_refuse(request, HTTP_OK, RPC_INVALID_PARAMS, NULL,
			       "params must be an object");
	else if (cursor && !json_is_null(cursor))
		request_refuse(request, HTTP_OK, RPC_INVALID_PARAMS, NULL,
			       "unknown cursor: every list has one page");
	else
		methods[i].answer(request);
}

static void
answer_one(McpExchange *exchange, json_t *message, gboolean in_batch)
{
	json_t *id = json_object_get(message, "id");
	json_t *params = json_object_get(message, "params");
	Request request = {
		.exchange = exchange,
		.id = json_is_string(id) || json_is_integer(id) ? id : NULL,
		.method = request_word(message, "method"),
		.params = json_is_null(params) ? NULL : params,
	};
	const char *fault = NULL;

	if (g_strcmp0(request_word(message, "jsonrpc"), "2.0") != 0)
		fault = "a message must be an object with \"jsonrpc\": \"2.0\"";
	else if (!request.method && (json_object_get(message, "result") ||
				     json_object_get(message, "error"))) {
		feedback_take_response(exchange, message);
		return;
	} else if (!request.method)
		fault = "a request must have a string as its method";
	else if (id && !request.id)
		fault = "an id must be a string or an integer";
	else if (in_batch && g_str_equal(request.method, "initialize"))
		fault = "initialize cannot be part of a batch";

	if (fault)
		request_refuse(&request, HTTP_BAD_REQUEST, RPC_INVALID_REQUEST,
			       NULL, "%s", fault);
	else if (id)
		dispatch(&request);
	else if (!in_batch &&
		 g_strcmp0(exchange->revision, MCP_MODERN_REVISION) != 0)
		check_legacy(&request);
}

static void
answer_batch(McpExchange *exchange, const json_t *batch)
{
	const Request whole = { .exchange = exchange };
	GString *out = exchange->reply;
	json_t *message;
	gsize i;

	if (json_array_size(batch) == 0 ||
	    json_array_size(batch) > MCP_MAX_BATCH ||
	    (exchange->revision &&
	     !g_str_equal(exchange->revision, MCP_BATCHING_REVISION))) {
		request_refuse(
			&whole, HTTP_BAD_REQUEST, RPC_INVALID_REQUEST, NULL,
			"a batch needs protocol version " MCP_BATCHING_REVISION
			" and 1 to %d messages",
			MCP_MAX_BATCH);
		return;
	}

	json_array_foreach(batch, i, message) {
		gsize before = out->len;

		g_string_append_c(out, before ? ',' : '[');
		answer_one(exchange, message, TRUE);
		if (out->len == before + 1)
			g_string_truncate(out, before);
	}
	if (out->len > 0) {
		g_string_append_c(out, ']');
		exchange->status = HTTP_OK;
	}
}

void
mcp_answer(McpExchange *exchange, json_t *message)
{
	exchange->status = HTTP_ACCEPTED;
	exchange->started = g_get_monotonic_time();
	if (json_is_array(message))
		answer_batch(exchange, message);
	else
		answer_one(exchange, message, FALSE);
}
