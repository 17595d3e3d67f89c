/*
 * common/http/clients.h - what each client of a listener may do
 *
 * Any thread may call these.
 */
#pragma once

#include "common/semaphore.h"

typedef struct Clients Clients;
typedef struct Client Client;

typedef struct {
	int per_minute, burst; /* requests */
	int at_once;
	int queries_at_once; /* those that run the caller's SQL */
} ClientLimits;

Clients *clients_new(ClientLimits limits);
void clients_free(Clients *clients);

/*
 * Begins a request, which client_leave() must end. Returns NULL if the client
 * is over a limit. Then *excess says which, in words that follow "this client",
 * and *retry_seconds when to try again.
 */
Client *clients_enter(Clients *clients, const char *name, const char **excess,
		      int *retry_seconds);
void client_leave(Client *client);

/* Counts more requests against the rate. A negative number takes some back. */
void client_charge(Client *client, int requests);

/* Its share of the connections for SQL; borrowed until it leaves. */
Semaphore *client_queries(Client *client);
