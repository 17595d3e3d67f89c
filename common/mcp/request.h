/*
 * common/mcp/request.h - one JSON-RPC request, within this folder
 */
#pragma once

#include "common/mcp/mcp.h"

typedef enum {
	RPC_PARSE_ERROR = -32700,
	RPC_INVALID_REQUEST = -32600,
	RPC_UNKNOWN_METHOD = -32601,
	RPC_INVALID_PARAMS = -32602,
	RPC_UNKNOWN_RESOURCE = -32002,
	RPC_HEADER_MISMATCH = -32020,
	RPC_UNKNOWN_REVISION = -32022,
} RpcCode;

enum {
	HTTP_OK = 200,
	HTTP_ACCEPTED = 202,
	HTTP_BAD_REQUEST = 400,
	HTTP_NOT_FOUND = 404,
};

typedef struct {
	McpExchange *exchange;
	const json_t *id; /* NULL if it has none that can be echoed */
	const char *method;
	json_t *params;
	gboolean modern;
} Request;

/* As json_get_text(), but NULL for a string with a NUL, which names nothing. */
const char *request_word(const json_t *object, const char *key);

/* Answers with an error. Takes over "data", which may be NULL. */
void request_refuse(const Request *request, guint status, RpcCode code,
		    json_t *data, const char *format, ...) G_GNUC_PRINTF(5, 6);

/*
 * A result is written as text: at least one member, without braces, between
 * these two. The second takes over "meta", an object or NULL.
 */
GString *request_begin_result(const Request *request);
void request_end_result(const Request *request, json_t *meta);

/* Answers with an object, which it takes over. */
void request_answer(const Request *request, json_t *result);

/* The same, for a modern result that asks for input. */
void request_ask(const Request *request, json_t *result);

/* The same, for a result that is alike for every caller. */
void request_answer_cacheable(const Request *request, json_t *result);

json_t *service_identity(const McpService *service);

/* Whether the request's revision has "outputSchema" and "structuredContent". */
gboolean request_is_structured(const Request *request);

/* Methods. */
void mcp_list_tools(const Request *request);
void mcp_call_tool(const Request *request);
