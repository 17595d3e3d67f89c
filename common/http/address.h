/*
 * common/http/address.h - addresses, host names and origins
 */
#pragma once

#include <glib.h>
#include <sys/socket.h>

/* Room for what the functions below write. */
#define ADDRESS_SIZE 64

typedef struct {
	struct sockaddr_storage socket;
	socklen_t size;
} Address;

/* Reads HOST:PORT or [IPV6]:PORT. Without a host, it is on loopback. */
gboolean address_parse(const char *text, Address *address, GError **error);

/* "127.0.0.1:3102" */
void address_format(const struct sockaddr *address, char out[ADDRESS_SIZE]);

gboolean address_is_loopback(const struct sockaddr *address);

/*
 * Who a caller is, for its limits: an IPv4 address, or an IPv6 address's /64,
 * since one machine can have all of those.
 */
void address_client(const struct sockaddr *address, char out[ADDRESS_SIZE]);

/* The same from a proxy's header. If that is no address, it writes nothing. */
gboolean address_client_of_text(const char *text, char out[ADDRESS_SIZE]);

/*
 * Whether a Host or Origin header is in a list that commas part. An entry is
 * the whole value, or a host name for any scheme and port, or "*".
 */
gboolean address_is_listed(const char *header, const char *list);
