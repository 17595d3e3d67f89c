/*
 * common/http/listener.h - HTTP requests, from libmicrohttpd
 *
 * Each connection has a thread, so a handler may block. The listener bounds
 * what clients can hold: connections, time, and bytes in either direction.
 */
#pragma once

#include <microhttpd.h>

#include "common/http/address.h"
#include "common/span.h"

typedef struct Listener Listener;

typedef struct {
	const char *method, *path;
	const struct sockaddr *peer;
	int socket;
	GString *body;

	/* The response. It has been decided once "status" is set. */
	guint status;
	const char *content_type;
	GString *reply;
	GPtrArray *headers; /* names and values in turn */

	/* The handler's own. */
	char client[ADDRESS_SIZE];
	gpointer state;
} HttpRequest;

typedef struct {
	/* With the headers. If it sets the status, the body is thrown away. */
	void (*begin)(HttpRequest *request, gpointer data);

	/* With the body, unless the status is set; it must set it. */
	void (*answer)(HttpRequest *request, gpointer data);

	/* Once for every request begun, before any response is sent. */
	void (*end)(HttpRequest *request, gpointer data);

	gpointer data;
	gsize max_body_size;
	const char *size_setting; /* what sets that, for the refusal */
	gboolean behind_proxy;	  /* so a peer's connections are not limited */
} HttpHandler;

/* Borrowed; NULL if it has none. Of several the last, which a proxy adds. */
const char *http_header(const HttpRequest *request, const char *name);

/* Of the URL's query. Borrowed; NULL if it has none. */
const char *http_argument(const HttpRequest *request, const char *name);

/* Each has a NUL after it, and may have one in it. */
typedef struct {
	Span name, value;
} HttpArgument;

/* A new array of all of them, in order. Their bytes are borrowed. */
GArray *http_arguments(const HttpRequest *request);

/* Tags the reply, and sets the status: 304 if the client has it, else 200. */
void http_succeed_with_etag(HttpRequest *request);

/* Sets the status, and a line of plain text as the reply. */
void http_say(HttpRequest *request, guint status, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Adds one to the response. It copies both. */
void http_set_header(HttpRequest *request, const char *name, const char *value);
void http_set_retry_after(HttpRequest *request, int seconds);

Listener *listener_start(const Address *address, const HttpHandler *handler,
			 GError **error);

/* With the port that the system chose, if that was 0. */
const char *listener_address(const Listener *listener);

/* Takes no more connections, and answers further requests with 503. */
void listener_drain(Listener *listener);

/* The requests that have begun and whose response has not yet been sent. */
int listener_requests(const Listener *listener);

/* Closes every connection, and frees the listener. */
void listener_stop(Listener *listener);
