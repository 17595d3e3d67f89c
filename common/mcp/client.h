/*
 * common/mcp/client.h - calling the tools of a server on standard input
 *
 * Any number of threads may share a client. Their calls take turns.
 */
#pragma once

#include "common/json/fields.h"

typedef struct McpClient McpClient;

/*
 * Starts the program and shakes hands. Its standard error is ours. It ends when
 * the client is freed, or this process dies. A reply is awaited for "seconds".
 */
McpClient *mcp_client_start(char **argv, char **environment, gint64 seconds,
			    GError **error);
void mcp_client_free(McpClient *client);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(McpClient, mcp_client_free)

/* The server's array of tools, as tools/list gives it. Borrowed. */
const json_t *mcp_client_tools(const McpClient *client);

/*
 * Calls a tool whose result is an object, and takes over "arguments". Fails
 * with ANNALS_ERROR_INVALID if the tool does, with its message. Once the server
 * is gone, every call fails with ANNALS_ERROR_SYSTEM.
 */
json_t *mcp_client_call(McpClient *client, const char *tool, json_t *arguments,
			GError **error);
