/*
 * common/http/clients.c - a token bucket and a count for each client
 */
#include "common/http/clients.h"

#include <math.h>

/* Past this many that cannot be forgotten yet, newcomers count as one. */
#define MAX_CLIENTS 100000

#define SWEEP_INTERVAL (10 * G_TIME_SPAN_SECOND)

struct Clients {
	ClientLimits limits;
	GMutex lock;
	GHashTable *by_name;
	gint64 now, swept;
};

struct Client {
	Clients *clients;
	double tokens;
	gint64 refilled;
	int running;
	Semaphore *queries;
};

static void
client_free(gpointer data)
{
	Client *client = data;

	semaphore_free(client->queries);
	g_free(client);
}

Clients *
clients_new(ClientLimits limits)
{
	Clients *clients = g_new0(Clients, 1);

	clients->limits = limits;
	clients->by_name = g_hash_table_new_full(g_str_hash, g_str_equal,
						 g_free, client_free);
	g_mutex_init(&clients->lock);
	return clients;
}

void
clients_free(Clients *clients)
{
	g_hash_table_unref(clients->by_name);
	g_mutex_clear(&clients->lock);
	g_free(clients);
}

static void
refill(Client *client)
{
	const Clients *clients = client->clients;
	double minutes =
		(double)(clients->now - client->refilled) / G_TIME_SPAN_MINUTE;

	client->tokens =
		MIN(client->tokens + minutes * clients->limits.per_minute,
		    clients->limits.burst);
	client->refilled = clients->now;
}

/* One that is idle with a full bucket is no different from a newcomer. */
static gboolean
is_forgettable(G_GNUC_UNUSED gpointer name, gpointer data,
	       G_GNUC_UNUSED gpointer unused)
{
	Client *client = data;

	refill(client);
	return client->running == 0 &&
	       client->tokens >= client->clients->limits.burst;
}

static Client *
find_client(Clients *clients, const char *name)
{
	Client *client = g_hash_table_lookup(clients->by_name, name);

	if (client)
		return client;
	if (*name && g_hash_table_size(clients->by_name) >= MAX_CLIENTS)
		return find_client(clients, "");

	client = g_new(Client, 1);
	*client = (Client){
		.clients = clients,
		.tokens = clients->limits.burst,
		.refilled = clients->now,
		.queries = semaphore_new(clients->limits.queries_at_once),
	};
	g_hash_table_insert(clients->by_name, g_strdup(name), client);
	return client;
}

Client *
clients_enter(Clients *clients, const char *name, const char **excess,
	      int *retry_seconds)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&clients->lock);

	clients->now = g_get_monotonic_time();
	if (clients->now - clients->swept > SWEEP_INTERVAL) {
		g_hash_table_foreach_remove(clients->by_name, is_forgettable,
					    NULL);
		clients->swept = clients->now;
	}

	Client *client = find_client(clients, name);
	refill(client);
	if (client->tokens < 1) {
		*excess = "sends requests too fast";
		*retry_seconds = (int)ceil((1 - client->tokens) * 60 /
					   clients->limits.per_minute);
		return NULL;
	}
	if (client->running >= clients->limits.at_once) {
		*excess = "has too many requests running";
		*retry_seconds = 1;
		return NULL;
	}
	client->tokens--;
	client->running++;
	return client;
}

void
client_leave(Client *client)
{
	g_autoptr(GMutexLocker) locker =
		g_mutex_locker_new(&client->clients->lock);

	client->running--;
}

void
client_charge(Client *client, int requests)
{
	g_autoptr(GMutexLocker) locker =
		g_mutex_locker_new(&client->clients->lock);

	client->tokens -= requests;
}

Semaphore *
client_queries(Client *client)
{
	return client->queries;
}
