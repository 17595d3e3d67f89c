/*
 * common/mcp/request.c - JSON-RPC: reading a message, and writing responses
 */
#include "common/mcp/request.h"

#include "common/config/config.h"
#include "common/json/write.h"
#include "common/log/log.h"
#include "common/text/utf8.h"
#include "common/version.h"

/* A parsed value takes up to a hundred times the room of its text. */
#define MAX_VALUES 20000
#define MAX_DEPTH 64

#define CACHE_MS (5 * 60 * 1000)

/* From this revision on, an unknown id is left out rather than null. */
#define NO_NULL_ID_REVISION "2025-11-25"

gsize
mcp_max_message_size(void)
{
	return (gsize)config_int(MCP_SIZE_SETTING) * 1024;
}

gboolean
mcp_check_size(McpExchange *exchange, const Skim *skim)
{
	gboolean is_too_long = skim->size > mcp_max_message_size();

	if (!is_too_long && skim->values <= MAX_VALUES &&
	    skim->deepest <= MAX_DEPTH)
		return TRUE;

	g_autoptr(json_t) id = skim_id(skim);
	const Request request = { .exchange = exchange, .id = id };

	if (is_too_long)
		request_refuse(
			&request, HTTP_BAD_REQUEST, RPC_INVALID_REQUEST, NULL,
			"the message is too large: it has %zu bytes, and the server's " MCP_SIZE_SETTING
			" allows %zu",
			skim->size, mcp_max_message_size());
	else
		request_refuse(
			&request, HTTP_BAD_REQUEST, RPC_INVALID_REQUEST, NULL,
			"the message is too large: it may have %d values, nested %d deep",
			MAX_VALUES, MAX_DEPTH);
	return FALSE;
}

json_t *
mcp_parse(McpExchange *exchange, const char *text, gsize size)
{
	const Request unknown = { .exchange = exchange };
	Skim skim = { 0 };
	json_error_t why;

	skim_read(&skim, text, size);
	if (!mcp_check_size(exchange, &skim))
		return NULL;

	gsize bom = size >= 3 && memcmp(text, UTF8_BOM, 3) == 0 ? 3 : 0;
	json_t *message = json_loadb(text + bom, size - bom,
				     JSON_DECODE_ANY | JSON_ALLOW_NUL, &why);
	if (!message)
		request_refuse(&unknown, HTTP_BAD_REQUEST, RPC_PARSE_ERROR,
			       NULL, "the message is not JSON: %s", why.text);
	return message;
}

const char *
request_word(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	const char *text = json_string_value(value);

	return text && strlen(text) == json_string_length(value) ? text : NULL;
}

static GString *
begin_response(const Request *request)
{
	GString *out = request->exchange->reply;

	g_string_append(out, "{\"jsonrpc\":\"2.0\",");
	if (request->id ||
	    g_strcmp0(request->exchange->revision, NO_NULL_ID_REVISION) < 0) {
		g_string_append(out, "\"id\":");
		json_write(out, request->id ? request->id : json_null(),
			   JSON_REPAIRED);
		g_string_append_c(out, ',');
	}
	return out;
}

void
request_refuse(const Request *request, guint status, RpcCode code, json_t *data,
	       const char *format, ...)
{
	g_autoptr(json_t) error = json_pack("{s:i}", "code", code);
	GString *out = begin_response(request);
	va_list args;

	va_start(args, format);
	g_autofree char *message = g_strdup_vprintf(format, args);
	va_end(args);

	json_put_text(error, "message", message);
	if (data)
		json_put(error, "data", data);
	g_string_append(out, "\"error\":");
	json_write(out, error, JSON_FILTERED);
	g_string_append_c(out, '}');
	request->exchange->status = status;
	log_request(project_text(request->exchange->caller.only,
				 "ANNALS_AUDIT_LOG"),
		    "refusal",
		    json_pack("{s:s,s:i}", "client", request->exchange->client,
			      "code", code),
		    json_pack("{s:o}", "error", json_text(message)));
}

json_t *
service_identity(const McpService *service)
{
	return json_pack("{s:s,s:s}", "name", service->name, "version",
			 ANNALS_VERSION);
}

GString *
request_begin_result(const Request *request)
{
	request->exchange->status = HTTP_OK;
	return g_string_append(begin_response(request), "\"result\":{");
}

static void
end_result(const Request *request, const char *type, json_t *meta)
{
	GString *out = request->exchange->reply;

	if (request->modern) {
		meta = meta ? meta : json_object();
		json_put(meta, MCP_META("serverInfo"),
			 service_identity(request->exchange->service));
		g_string_append_printf(out, ",\"resultType\":\"%s\"", type);
	}
	if (meta) {
		g_string_append(out, ",\"_meta\":");
		json_write(out, meta, JSON_REPAIRED);
		json_decref(meta);
	}
	g_string_append(out, "}}");
}

void
request_end_result(const Request *request, json_t *meta)
{
	end_result(request, "complete", meta);
}

static void
answer_as(const Request *request, const char *type, json_t *result)
{
	GString *out = request_begin_result(request);

	/* The object brings its own braces. */
	g_string_truncate(out, out->len - 1);
	json_write(out, result, JSON_REPAIRED);
	g_string_truncate(out, out->len - 1);
	end_result(request, type, NULL);
	json_decref(result);
}

void
request_answer(const Request *request, json_t *result)
{
	answer_as(request, "complete", result);
}

void
request_ask(const Request *request, json_t *result)
{
	answer_as(request, "input_required", result);
}

void
request_answer_cacheable(const Request *request, json_t *result)
{
	if (request->modern) {
		json_put_int(result, "ttlMs", CACHE_MS);
		/* A key decides which projects the instructions name. */
		json_put_text(result, "cacheScope",
			      request->exchange->caller.key &&
					      json_object_get(result,
							      "instructions") ?
				      "private" :
				      "public");
	}
	request_answer(request, result);
}

gboolean
request_is_structured(const Request *request)
{
	const McpExchange *exchange = request->exchange;

	if (request->modern)
		return TRUE;
	if (!exchange->revision)
		return !exchange->over_http;
	return !g_str_equal(exchange->revision, MCP_BATCHING_REVISION);
}
