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

typedef enum {
	CLIENT_TOO_FAST,
	CLIENT_TOO_MANY,
} ClientExcess;

/*
 * Begins a request, which client_leave() must end. Returns NULL if the client
 * is over a limit, with which one and the seconds until it is worth retrying.
 */
Client *clients_enter(Clients *clients, const char *name, ClientExcess *excess,
		      int *retry_seconds);
void client_leave(Client *client);

/* Counts further requests, as those of a batch, against the rate. */
void client_charge(Client *client, gsize requests);

/* Takes its request back out of that count. */
void client_refund(Client *client);

/* Its share of the connections for SQL; borrowed until it leaves. */
Semaphore *client_queries(Client *client);
