/*
 * common/http/connections.c - counting connections, and cutting off slow ones
 */
#include "common/http/connections.h"

#include <stdatomic.h>

#include "common/config/config.h"
#include "common/watchdog.h"

struct Connection {
	int socket;
	char peer[ADDRESS_SIZE];
	GTimeSpan timeout;
	_Atomic gint64 deadline;
	Watch watch;
};

static GMutex lock;
static GHashTable *open_by_peer;

/* Returns the new count. */
static int
count_peer(const char *peer, int change)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	if (!open_by_peer)
		open_by_peer = g_hash_table_new_full(g_str_hash, g_str_equal,
						     g_free, NULL);

	int count = GPOINTER_TO_INT(g_hash_table_lookup(open_by_peer, peer)) +
		    change;
	if (count > 0)
		g_hash_table_insert(open_by_peer, g_strdup(peer),
				    GINT_TO_POINTER(count));
	else
		g_hash_table_remove(open_by_peer, peer);
	return count;
}

gboolean
connection_is_welcome(const struct sockaddr *peer)
{
	char name[ADDRESS_SIZE];

	address_client(peer, name);
	return address_is_loopback(peer) ||
	       count_peer(name, 0) <
		       config_int("ANNALS_HTTP_CONNECTIONS_PER_CLIENT");
}

static void
check_deadline(gpointer data, gint64 now)
{
	Connection *connection = data;

	if (now > connection->deadline)
		shutdown(connection->socket, SHUT_RDWR);
}

Connection *
connection_new(int socket, const struct sockaddr *peer)
{
	Connection *connection = g_new0(Connection, 1);

	connection->socket = socket;
	connection->timeout =
		config_int("ANNALS_HTTP_TIMEOUT_SECONDS") * G_USEC_PER_SEC;
	connection->watch =
		(Watch){ .check = check_deadline, .data = connection };
	address_client(peer, connection->peer);
	count_peer(connection->peer, 1);
	connection_start_clock(connection);
	watchdog_add(&connection->watch);
	return connection;
}

void
connection_free(Connection *connection)
{
	watchdog_remove(&connection->watch);
	count_peer(connection->peer, -1);
	g_free(connection);
}

void
connection_start_clock(Connection *connection)
{
	connection->deadline = g_get_monotonic_time() + connection->timeout;
}

void
connection_stop_clock(Connection *connection)
{
	connection->deadline = G_MAXINT64;
}
