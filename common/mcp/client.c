#include "common/mcp/client.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/error.h"
#include "common/json/write.h"
#include "common/version.h"

/* The first with structured results. */
#define REVISION "2025-06-18"

struct McpClient {
	GPid pid;
	FILE *replies; /* its socket carries the requests too */
	json_t *tools;

	GMutex lock;
	json_int_t last_id;
	gboolean is_lost;
};

/* With a socket rather than a pipe, a dead server raises no SIGPIPE. */
static gboolean
send_message(McpClient *client, const json_t *message)
{
	g_autoptr(GString) line = g_string_new(NULL);

	json_write(line, message, JSON_REPAIRED);
	g_string_append_c(line, '\n');
	for (gsize at = 0; at < line->len;) {
		gssize sent = send(fileno(client->replies), line->str + at,
				   line->len - at, MSG_NOSIGNAL);

		if (sent < 0 && errno != EINTR)
			return FALSE;
		at += MAX(sent, 0);
	}
	return TRUE;
}

static json_t *
read_reply(McpClient *client)
{
	char *line = NULL;
	size_t room = 0;
	gssize size = getline(&line, &room, client->replies);
	json_t *reply =
		size > 0 ? json_loadb(line, size, JSON_ALLOW_NUL, NULL) : NULL;

	free(line);
	return reply;
}

/* Takes over "params". */
static json_t *
request(McpClient *client, const char *method, json_t *params, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&client->lock);
	g_autoptr(json_t) message = json_pack(
		"{s:s,s:I,s:s,s:o}", "jsonrpc", "2.0", "id", ++client->last_id,
		"method", method, "params", params);
	g_autoptr(json_t) reply =
		!client->is_lost && send_message(client, message) ?
			read_reply(client) :
			NULL;
	const char *refusal =
		json_get_text(json_object_get(reply, "error"), "message");

	if (refusal)
		return fail_null(error, ANNALS_ERROR_INVALID, "%s", refusal);
	if (json_is_object(json_object_get(reply, "result")))
		return json_incref(json_object_get(reply, "result"));
	client->is_lost = TRUE;
	return fail_null(error, ANNALS_ERROR_SYSTEM,
			 "the MCP server has ended, or does not answer");
}

static gboolean
shake_hands(McpClient *client, GError **error)
{
	g_autoptr(json_t) ready =
		json_pack("{s:s,s:s}", "jsonrpc", "2.0", "method",
			  "notifications/initialized");
	g_autoptr(json_t) greeting = request(
		client, "initialize",
		json_pack("{s:s,s:{},s:{s:s,s:s}}", "protocolVersion", REVISION,
			  "capabilities", "clientInfo", "name", g_get_prgname(),
			  "version", ANNALS_VERSION),
		error);

	if (!greeting)
		return FALSE;
	client->is_lost = !send_message(client, ready);

	g_autoptr(json_t) list =
		request(client, "tools/list", json_object(), error);

	client->tools = json_incref(json_object_get(list, "tools"));
	return list != NULL;
}

McpClient *
mcp_client_start(char **argv, char **environment, gint64 seconds,
		 GError **error)
{
	const struct timeval patience = { .tv_sec = seconds };
	g_autoptr(GError) failure = NULL;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_null(error, ANNALS_ERROR_SYSTEM,
				 "could not make a socket: %s",
				 g_strerror(errno));

	g_autoptr(McpClient) client = g_new0(McpClient, 1);

	g_mutex_init(&client->lock);
	client->replies = fdopen(ends[0], "r");
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience,
		   sizeof(patience));
	g_spawn_async_with_fds(NULL, argv, environment,
			       G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
			       NULL, NULL, &client->pid, ends[1], ends[1], -1,
			       &failure);
	close(ends[1]);
	if (failure)
		return fail_null(error, ANNALS_ERROR_SYSTEM, "%s",
				 failure->message);
	return shake_hands(client, error) ? g_steal_pointer(&client) : NULL;
}

void
mcp_client_free(McpClient *client)
{
	fclose(client->replies);
	if (client->pid) {
		if (client->is_lost)
			kill(client->pid, SIGKILL);
		waitpid(client->pid, NULL, 0);
	}
	json_decref(client->tools);
	g_mutex_clear(&client->lock);
	g_free(client);
}

const json_t *
mcp_client_tools(const McpClient *client)
{
	return client->tools;
}

json_t *
mcp_client_call(McpClient *client, const char *tool, json_t *arguments,
		GError **error)
{
	g_autoptr(json_t) result = request(
		client, "tools/call",
		json_pack("{s:s,s:o}", "name", tool, "arguments", arguments),
		error);
	json_t *object = json_object_get(result, "structuredContent");
	const char *text = json_get_text(
		json_array_get(json_object_get(result, "content"), 0), "text");

	if (!result)
		return NULL;
	if (!object || json_get_bool(result, "isError"))
		return fail_null(error, ANNALS_ERROR_INVALID, "%s",
				 text ? text : "the tool gave no result");
	return json_incref(object);
}
