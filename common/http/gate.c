/*
 * common/http/gate.c - a client's limits, and waiting for a turn
 */
#include "common/http/gate.h"

struct Gate {
	Clients *clients;
	Semaphore *admission;
	GTimeSpan max_wait;
};

int
gate_max_calls(const Project *project)
{
	gint64 given = project_int(project, "ANNALS_MCP_CALLS");

	return (int)(given ? given :
			     2 * (project_int(project, "ANNALS_MCP_POOL") +
				  project_int(project, "ANNALS_QUERY_POOL")));
}

static ClientLimits
read_limits(const Project *project, gboolean internal)
{
	if (internal)
		return (ClientLimits){
			.per_minute = (int)project_int(
				project, "ANNALS_INTERNAL_RATE_PER_MINUTE"),
			.burst = (int)project_int(project,
						  "ANNALS_INTERNAL_RATE_BURST"),
			.at_once = G_MAXINT,
			.queries_at_once = G_MAXINT,
		};

	/* A client's share of the smaller pool is as its share of the other. */
	gint64 at_once = project_int(project, "ANNALS_MCP_CALLS_PER_CLIENT");
	gint64 queries = at_once * project_int(project, "ANNALS_QUERY_POOL") /
			 project_int(project, "ANNALS_MCP_POOL");
	return (ClientLimits){
		.per_minute =
			(int)project_int(project, "ANNALS_RATE_PER_MINUTE"),
		.burst = (int)project_int(project, "ANNALS_RATE_BURST"),
		.at_once = (int)at_once,
		.queries_at_once = (int)MAX(queries, 1),
	};
}

Gate *
gate_new(const Project *project, gboolean internal)
{
	Gate *gate = g_new(Gate, 1);

	gate->clients = clients_new(read_limits(project, internal));
	gate->admission =
		semaphore_new(internal ? G_MAXINT : gate_max_calls(project));
	gate->max_wait = project_int(project, "ANNALS_MCP_POOL_WAIT_SECONDS") *
			 G_TIME_SPAN_SECOND;
	return gate;
}

void
gate_free(Gate *gate)
{
	clients_free(gate->clients);
	semaphore_free(gate->admission);
	g_free(gate);
}

Client *
gate_enter(Gate *gate, HttpRequest *request)
{
	const char *excess;
	int seconds;
	Client *client = clients_enter(gate->clients, request->client, &excess,
				       &seconds);

	if (client)
		return client;
	http_say(request, MHD_HTTP_TOO_MANY_REQUESTS, "this client %s", excess);
	http_set_retry_after(request, seconds);
	return NULL;
}

gboolean
gate_admit(Gate *gate, Client *client, gboolean has_sql, HttpRequest *request)
{
	if (has_sql &&
	    !semaphore_enter(client_queries(client), gate->max_wait)) {
		http_say(request, MHD_HTTP_TOO_MANY_REQUESTS,
			 "this client has too many queries running");
		http_set_retry_after(request, 1);
		return FALSE;
	}
	if (semaphore_enter(gate->admission, gate->max_wait))
		return TRUE;
	if (has_sql)
		semaphore_leave(client_queries(client));
	http_say(request, MHD_HTTP_SERVICE_UNAVAILABLE,
		 "the server is busy: try again shortly");
	http_set_retry_after(request, 1);
	return FALSE;
}

void
gate_release(Gate *gate, Client *client, gboolean has_sql)
{
	semaphore_leave(gate->admission);
	if (has_sql)
		semaphore_leave(client_queries(client));
}

void
gate_count(Gate *gate, int *running, int *waiting)
{
	int inside, outside;

	semaphore_count(gate->admission, &inside, &outside);
	*running += inside;
	*waiting += outside;
}
