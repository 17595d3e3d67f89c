/*
 * common/http/address.c - parsing and comparing addresses
 */
#include "common/http/address.h"

#include <arpa/inet.h>
#include <netdb.h>

#include "common/error.h"

/* Cuts "host:port" in place. Returns the port, or NULL if there is none. */
static char *
split_port(char *text)
{
	char *colon = strrchr(text, ':');

	if (!colon || colon[1 + strspn(colon + 1, "0123456789")] != '\0' ||
	    (strchr(text, ':') != colon && colon[-1] != ']'))
		return NULL;
	*colon = '\0';
	return colon + 1;
}

static char *
strip_brackets(char *host)
{
	if (host[0] != '[' || !g_str_has_suffix(host, "]"))
		return host;
	host[strlen(host) - 1] = '\0';
	return host + 1;
}

gboolean
address_parse(const char *text, Address *address, GError **error)
{
	g_autofree char *copy =
		g_strconcat(strchr(text, ':') ? "" : ":", text, NULL);
	const char *port = split_port(copy);
	const char *host = *copy ? strip_brackets(copy) : "127.0.0.1";
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *found;

	if (!port ||
	    !g_ascii_string_to_unsigned(port, 10, 0, G_MAXUINT16, NULL, NULL))
		return fail(
			error, ANNALS_ERROR_USAGE,
			"invalid address \"%s\": must be HOST:PORT, as 127.0.0.1:3102",
			text);

	/* Some systems resolve it to ::1 first, and some clients never do. */
	int why =
		getaddrinfo(g_str_equal(host, "localhost") ? "127.0.0.1" : host,
			    port, &hints, &found);
	if (why != 0)
		return fail(error, ANNALS_ERROR_INVALID,
			    "could not resolve \"%s\": %s", host,
			    gai_strerror(why));
	address->size = found->ai_addrlen;
	memcpy(&address->socket, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
	return TRUE;
}

/* An IPv4 address becomes the IPv6 address that stands for it. */
static struct in6_addr
widen(int family, const void *bytes)
{
	struct in6_addr wide = { .s6_addr = { [10] = 0xff, [11] = 0xff } };

	if (family == AF_INET)
		memcpy(&wide.s6_addr[12], bytes, 4);
	else
		memcpy(&wide, bytes, sizeof wide);
	return wide;
}

static const void *
host_bytes(const struct sockaddr *address)
{
	if (address->sa_family == AF_INET)
		return &((const struct sockaddr_in *)address)->sin_addr;
	return &((const struct sockaddr_in6 *)address)->sin6_addr;
}

void
address_format(const struct sockaddr *address, char out[ADDRESS_SIZE])
{
	char host[INET6_ADDRSTRLEN];
	gboolean v4 = address->sa_family == AF_INET;

	inet_ntop(address->sa_family, host_bytes(address), host, sizeof host);
	g_snprintf(
		out, ADDRESS_SIZE, v4 ? "%s:%u" : "[%s]:%u", host,
		ntohs(v4 ? ((const struct sockaddr_in *)address)->sin_port :
			   ((const struct sockaddr_in6 *)address)->sin6_port));
}

gboolean
address_is_loopback(const struct sockaddr *address)
{
	struct in6_addr wide = widen(address->sa_family, host_bytes(address));

	return IN6_IS_ADDR_LOOPBACK(&wide) ||
	       (IN6_IS_ADDR_V4MAPPED(&wide) && wide.s6_addr[12] == 127);
}

static void
name_client(struct in6_addr address, char out[ADDRESS_SIZE])
{
	if (IN6_IS_ADDR_V4MAPPED(&address)) {
		inet_ntop(AF_INET, &address.s6_addr[12], out, ADDRESS_SIZE);
		return;
	}
	memset(&address.s6_addr[8], 0, 8);
	inet_ntop(AF_INET6, &address, out, ADDRESS_SIZE);
	g_strlcat(out, "/64", ADDRESS_SIZE);
}

void
address_client(const struct sockaddr *address, char out[ADDRESS_SIZE])
{
	name_client(widen(address->sa_family, host_bytes(address)), out);
}

gboolean
address_client_of_text(const char *text, char out[ADDRESS_SIZE])
{
	g_autofree char *copy = g_strstrip(g_strdup(text));
	struct in6_addr bytes;

	split_port(copy);
	const char *host = strip_brackets(copy);
	int family = strchr(host, ':') ? AF_INET6 : AF_INET;
	if (inet_pton(family, host, &bytes) != 1)
		return FALSE;
	name_client(widen(family, &bytes), out);
	return TRUE;
}

gboolean
address_is_listed(const char *header, const char *list)
{
	const char *scheme_end = strstr(header, "://");
	g_autofree char *host = g_strdup(scheme_end ? scheme_end + 3 : header);
	g_auto(GStrv) entries = g_strsplit(list, ",", 0);

	split_port(host);
	for (char **entry = entries; *entry; entry++)
		if (*g_strstrip(*entry) &&
		    (g_str_equal(*entry, "*") ||
		     g_ascii_strcasecmp(*entry, header) == 0 ||
		     g_ascii_strcasecmp(*entry, host) == 0))
			return TRUE;
	return FALSE;
}
