/*
 * common/mcp/tools.c - tools/list and tools/call
 */
#include <poll.h>

#include "common/error.h"
#include "common/json/latin1.h"
#include "common/log/log.h"
#include "common/mcp/feedback.h"
#include "common/mcp/skills.h"
#include "common/tool/call.h"
#include "common/tool/metrics.h"
#include "common/watchdog.h"

/* The official clients hang up on a message of 10 MiB. */
#define MAX_REPLY_SIZE (10 * 1000 * 1000)

typedef struct {
	const Request *request;
	const Tool *tool;
	const json_t *exact; /* MCP_META_EXACT, or NULL */
	gint64 started, deadline;
	const Project *project; /* whose call it is in the logs, or NULL */
	ToolCall *call;
} Invocation;

static void
push_tools(json_t *list, const Request *request, const Tool *const *tools)
{
	for (const Tool *const *tool = tools; *tool; tool++) {
		json_t *entry =
			tool_set_describe(request->exchange->set, *tool,
					  request->exchange->caller.only,
					  request_is_structured(request));

		if (entry)
			json_array_append_new(list, entry);
	}
}

void
mcp_list_tools(const Request *request)
{
	json_t *result = json_object();
	json_t *list = json_put_array(result, "tools");

	push_tools(list, request, request->exchange->service->tools);
	if (skills_need_tools(request))
		push_tools(list, request, skills_tools());
	request_answer_cacheable(request, result);
}

static const Tool *
find_tool(const McpService *service, const char *name, GError **error)
{
	const Tool *loader = service->has_skills ?
				     tool_find(skills_tools(), name, NULL) :
				     NULL;

	return loader ? loader : tool_find(service->tools, name, error);
}

const Tool *
mcp_called_tool(const McpService *service, const json_t *message)
{
	const char *name =
		request_word(json_object_get(message, "params"), "name");

	if (!name ||
	    g_strcmp0(request_word(message, "method"), "tools/call") != 0)
		return NULL;
	return find_tool(service, name, NULL);
}

static const char *
named_project(const json_t *message)
{
	const json_t *params = json_object_get(message, "params");
	const char *name =
		request_word(json_object_get(params, "arguments"), "project");

	return name && *name ? name : NULL;
}

gboolean
mcp_calls_default(const McpService *service, const json_t *message)
{
	const Tool *tool = mcp_called_tool(service, message);

	return tool && tool->scope != TOOL_FOR_SERVER &&
	       !named_project(message);
}

Project *
mcp_called_project(const McpExchange *exchange, const json_t *message)
{
	const char *name = named_project(message);

	if (exchange->caller.only)
		return exchange->caller.only;
	if (!name && !mcp_calls_default(exchange->service, message))
		return NULL;
	return project_find(&exchange->caller, name, NULL);
}

static void
watch_call(gpointer data, gint64 now)
{
	const Invocation *in = data;
	McpExchange *exchange = in->request->exchange;
	struct pollfd peer = { .fd = exchange->socket, .events = POLLRDHUP };

	if (exchange->over_http && poll(&peer, 1, 0) > 0)
		exchange->cancelled = TRUE;
	if (exchange->cancelled || now > in->deadline)
		tool_call_cancel(in->call);
}

static json_t *
run_watched(Invocation *in, GError **error)
{
	gint64 seconds = project_int(in->call->project,
				     "ANNALS_MCP_CALL_TIMEOUT_SECONDS");
	const McpExchange *exchange = in->request->exchange;
	Watch watch = { .check = watch_call, .data = in };

	in->deadline = exchange->started + seconds * G_USEC_PER_SEC;
	in->call->for_stranger = exchange->over_http;
	in->call->resident = TRUE;
	in->call->keeps_cache = TRUE;
	in->call->for_person = json_get_bool(in->exact, "for_person");
	in->call->cancelled = exchange->cancelled || in->started > in->deadline;
	watchdog_add(&watch);
	json_t *result = tool_call_run(in->call, error);
	watchdog_remove(&watch);

	if (result || !in->call->cancelled || exchange->cancelled)
		return result;
	g_clear_error(error);
	return fail_null(error, ANNALS_ERROR_LIMIT,
			 "the call ran past the server's deadline of %d s\n"
			 "hint: Narrow the call, or try again shortly.",
			 (int)seconds);
}

static void
write_text_block(GString *out, const char *text, gsize size,
		 JsonStrings strings)
{
	if (out->str[out->len - 1] != '[')
		g_string_append_c(out, ',');
	g_string_append(out, "{\"type\":\"text\",\"text\":");
	json_write_string(out, text, size, strings);
	g_string_append_c(out, '}');
}

/* The notes of a text follow it, each in a block of its own. */
static void
write_result(const Invocation *in, json_t *result, GString *out)
{
	JsonStrings strings = in->exact ? JSON_LATIN1 : JSON_FILTERED;
	g_autoptr(GString) text = g_string_sized_new(4096);
	json_t *note;
	gsize i;

	if (!in->exact)
		tool_call_render(in->call, result, text);
	else if (json_is_object(result))
		json_write(text, result, JSON_LATIN1);
	else
		g_string_append_len(text, json_string_value(result),
				    (gssize)json_string_length(result));

	g_string_append(out, "\"content\":[");
	if (!in->exact || !json_is_object(result))
		write_text_block(out, text->str, MIN(text->len, MAX_REPLY_SIZE),
				 strings);
	json_array_foreach(in->call->notes, i, note)
		write_text_block(out, json_string_value(note),
				 json_string_length(note), strings);
	g_string_append_c(out, ']');
	if (json_is_object(result) && request_is_structured(in->request)) {
		g_string_append(out, ",\"structuredContent\":");
		g_string_append_len(out, text->str,
				    (gssize)MIN(text->len, MAX_REPLY_SIZE));
	}
}

static gboolean
answer_result(const Invocation *in, json_t *result, GError **error)
{
	GString *out = in->request->exchange->reply;
	gsize before = out->len;

	write_result(in, result, request_begin_result(in->request));
	request_end_result(in->request, NULL);
	if (out->len <= MAX_REPLY_SIZE)
		return TRUE;
	g_string_truncate(out, before);
	return fail(
		error, ANNALS_ERROR_LIMIT,
		"the answer would be larger than the limit of 10 MB\n"
		"hint: Ask for less: a lower limit, fewer lines or fewer paths.");
}

static void
answer_failure(const Invocation *in, const GError *error)
{
	GString *out = request_begin_result(in->request);

	g_string_append(out, "\"isError\":true,");
	if (in->call && in->call->refusal) {
		write_result(in, in->call->refusal, out);
	} else {
		g_string_append(out, "\"content\":[");
		write_text_block(out, error->message, strlen(error->message),
				 JSON_FILTERED);
		g_string_append_c(out, ']');
	}
	request_end_result(
		in->request,
		in->exact ? json_pack("{s:{s:b}}", MCP_META_EXACT, "usage",
				      error->code == ANNALS_ERROR_USAGE) :
			    NULL);
}

static const char *
outcome_name(const GError *error)
{
	static const char *const names[] = {
		[ANNALS_ERROR_USAGE] = "invalid",
		[ANNALS_ERROR_INVALID] = "invalid",
		[ANNALS_ERROR_NOT_FOUND] = "not_found",
		[ANNALS_ERROR_LIMIT] = "limit",
		[ANNALS_ERROR_CANCELLED] = "cancelled",
		[ANNALS_ERROR_BUSY] = "busy",
		[ANNALS_ERROR_DAMAGED] = "damaged",
		[ANNALS_ERROR_DB] = "database",
		[ANNALS_ERROR_UNAVAILABLE] = "unavailable",
		[ANNALS_ERROR_SYSTEM] = "system",
		[ANNALS_ERROR_FORBIDDEN] = "forbidden",
	};

	if (!error)
		return "ok";
	return names[error->domain == ANNALS_ERROR ? error->code :
						     ANNALS_ERROR_SYSTEM];
}

static void
record(const Invocation *in, json_t *given, const GError *error)
{
	GTimeSpan took = g_get_monotonic_time() - in->started;
	json_t *typed = json_pack("{s:O*}", "arguments", given);

	if (error)
		json_put_text(typed, "error", error->message);
	if (in->call)
		json_object_update(typed, in->call->audit);
	metrics_count_call(in->tool->name, outcome_name(error), took);
	log_request(project_text(in->project, "ANNALS_AUDIT_LOG"), "call",
		    json_pack("{s:s,s:s*,s:s,s:s,s:f}", "client",
			      in->request->exchange->client, "project",
			      in->project ? project_name(in->project) : NULL,
			      "tool", in->tool->name, "outcome",
			      outcome_name(error), "ms",
			      (double)took / G_TIME_SPAN_MILLISECOND),
		    typed);
}

/* Leaves the call in "in", if it got so far, for the caller to free. */
static json_t *
open_and_run(Invocation *in, const json_t *given, GError **error)
{
	const McpExchange *exchange = in->request->exchange;
	ToolCall *call = in->call =
		tool_call_new(in->tool, given, FALSE, error);
	/* The annals command is no agent, whatever URL it was given. */
	ToolSet set = in->exact ? TOOL_SET_ALL : exchange->set;
	gboolean is_open = call &&
			   tool_call_open(call, &exchange->caller, error) &&
			   tool_set_admit(set, call, error);

	/* Refused arguments too belong in their project's audit log. */
	in->project = call ? call->project :
			     project_find(&exchange->caller,
					  request_word(given, "project"), NULL);
	return is_open ? run_watched(in, error) : NULL;
}

static void
invoke(Invocation *in, json_t *arguments)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(json_t) given = in->exact ? json_from_latin1(arguments) :
					      json_incref(arguments);
	g_autoptr(json_t) result = open_and_run(in, given, &error);

	if (!in->request->exchange->cancelled &&
	    !(result && answer_result(in, result, &error)))
		answer_failure(in, error);
	record(in, given, error);
	g_clear_pointer(&in->call, tool_call_free);
}

json_t *
mcp_run_tool(McpExchange *exchange, const Tool *tool, json_t *arguments,
	     GError **error)
{
	Invocation in = { .request = &(Request){ .exchange = exchange },
			  .tool = tool,
			  .started = g_get_monotonic_time() };
	GError *failure = NULL;
	json_t *result = open_and_run(&in, arguments, &failure);

	record(&in, arguments, failure);
	g_clear_pointer(&in.call, tool_call_free);
	if (failure)
		g_propagate_error(error, failure);
	return result;
}

void
mcp_call_tool(const Request *request)
{
	const char *name = request_word(request->params, "name");
	json_t *arguments = json_object_get(request->params, "arguments");
	g_autoptr(GError) error = NULL;

	if (json_is_null(arguments))
		arguments = NULL;
	if (!name || (arguments && !json_is_object(arguments))) {
		request_refuse(
			request, HTTP_OK, RPC_INVALID_PARAMS, NULL,
			"params needs a string as its name, and an object as its arguments");
		return;
	}

	Invocation in = {
		.request = request,
		.tool = find_tool(request->exchange->service, name, &error),
		.exact = json_object_get(
			json_object_get(request->params, "_meta"),
			MCP_META_EXACT),
		.started = g_get_monotonic_time(),
	};
	if (!in.tool)
		request_refuse(request, HTTP_OK, RPC_INVALID_PARAMS, NULL, "%s",
			       error->message);
	else if (!feedback_intercept(request, in.tool))
		invoke(&in, arguments);
}
