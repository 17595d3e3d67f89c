/*
 * common/http/connections.h - how many connections a peer has, and how long
 *
 * libmicrohttpd's own timeout starts anew with each byte, so a client that
 * sends or reads one now and then could keep a connection for ever.
 */
#pragma once

#include "common/http/address.h"

typedef struct Connection Connection;

/* Whether the peer may have one more. Loopback has no limit. */
gboolean connection_is_welcome(const struct sockaddr *peer);

/* Its clock is running. Free it before the socket is closed. */
Connection *connection_new(int socket, const struct sockaddr *peer);
void connection_free(Connection *connection);

/*
 * While its clock runs, the client has ANNALS_HTTP_TIMEOUT_SECONDS to send a
 * whole request or to read a whole response; then it is cut off.
 */
void connection_start_clock(Connection *connection);
void connection_stop_clock(Connection *connection);
