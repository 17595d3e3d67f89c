/*
 * common/http/listener.c - the socket, and a request's way through it
 */
#include "common/http/listener.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdatomic.h>
#include <unistd.h>
#include <xxhash.h>

#include "common/config/config.h"
#include "common/error.h"
#include "common/http/connections.h"

/*
 * A client that is still sending when its connection closes sees a reset, not
 * the refusal. So this much of an unwanted body is read and thrown away.
 */
#define MAX_DISCARDED (64 << 20)

/*
 * Bodies on their way in and replies on their way out share this much memory.
 * Small ones are exempt, so that others' large ones cannot crowd them out.
 */
#define MAX_HELD (256 << 20)
#define SMALL_SIZE (128 << 10)

struct Listener {
	HttpHandler handler;
	struct MHD_Daemon *daemon;
	int socket;
	char address[ADDRESS_SIZE];
	atomic_bool draining;
	atomic_int requests;
	_Atomic gsize held;
};

typedef struct {
	HttpRequest request; /* first, for http_header() */
	Listener *listener;
	struct MHD_Connection *link;
	Connection *connection;
	gsize received, held;
	gboolean ended;
} Transfer;

typedef struct {
	const char *name, *value;
} Header;

static enum MHD_Result
keep_if_named(void *data, G_GNUC_UNUSED enum MHD_ValueKind kind,
	      const char *name, const char *value)
{
	Header *header = data;

	if (g_ascii_strcasecmp(name, header->name) == 0)
		header->value = value;
	return MHD_YES;
}

const char *
http_header(const HttpRequest *request, const char *name)
{
	Header header = { .name = name };

	MHD_get_connection_values(((const Transfer *)request)->link,
				  MHD_HEADER_KIND, keep_if_named, &header);
	return header.value;
}

const char *
http_argument(const HttpRequest *request, const char *name)
{
	return MHD_lookup_connection_value(((const Transfer *)request)->link,
					   MHD_GET_ARGUMENT_KIND, name);
}

static enum MHD_Result
add_argument(void *arguments, G_GNUC_UNUSED enum MHD_ValueKind kind,
	     const char *name, size_t name_size, const char *value,
	     size_t value_size)
{
	HttpArgument argument = { { name, name_size },
				  { value ? value : "", value_size } };

	g_array_append_val(arguments, argument);
	return MHD_YES;
}

GArray *
http_arguments(const HttpRequest *request)
{
	GArray *arguments = g_array_new(FALSE, FALSE, sizeof(HttpArgument));

	MHD_get_connection_values_n(((const Transfer *)request)->link,
				    MHD_GET_ARGUMENT_KIND, add_argument,
				    arguments);
	return arguments;
}

void
http_succeed_with_etag(HttpRequest *request)
{
	const GString *reply = request->reply;
	g_autofree char *tag =
		g_strdup_printf("\"%016" G_GINT64_MODIFIER "x\"",
				(guint64)XXH3_64bits(reply->str, reply->len));
	const char *known = http_header(request, MHD_HTTP_HEADER_IF_NONE_MATCH);

	http_set_header(request, MHD_HTTP_HEADER_ETAG, tag);
	request->status = known && strstr(known, tag) ? MHD_HTTP_NOT_MODIFIED :
							MHD_HTTP_OK;
}

void
http_say(HttpRequest *request, guint status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_string_free(request->reply, TRUE);
	request->reply = g_string_new(NULL);
	g_string_append_vprintf(request->reply, format, args);
	va_end(args);
	g_string_append_c(request->reply, '\n');
	request->status = status;
	request->content_type = "text/plain; charset=utf-8";
}

void
http_set_header(HttpRequest *request, const char *name, const char *value)
{
	g_ptr_array_add(request->headers, g_strdup(name));
	g_ptr_array_add(request->headers, g_strdup(value));
}

void
http_set_retry_after(HttpRequest *request, int seconds)
{
	g_autofree char *value = g_strdup_printf("%d", seconds);

	http_set_header(request, MHD_HTTP_HEADER_RETRY_AFTER, value);
}

/* Sets what the transfer holds in memory; if there is no room, refuses it. */
static gboolean
hold(Transfer *transfer, gsize size)
{
	gsize counted = size > SMALL_SIZE ? size : 0;
	gsize change = counted - transfer->held;
	gsize total =
		atomic_fetch_add(&transfer->listener->held, change) + change;

	transfer->held = counted;
	if (counted == 0 || total <= MAX_HELD)
		return TRUE;
	hold(transfer, 0);
	http_say(&transfer->request, MHD_HTTP_SERVICE_UNAVAILABLE,
		 "too many large messages are under way: try again shortly");
	http_set_retry_after(&transfer->request, 1);
	return FALSE;
}

static void
check_size(Transfer *transfer, guint64 size)
{
	const HttpHandler *handler = &transfer->listener->handler;

	if (!transfer->request.status && size > handler->max_body_size)
		http_say(
			&transfer->request, MHD_HTTP_CONTENT_TOO_LARGE,
			"the body is longer than the limit of %zu bytes, which the server's %s sets",
			handler->max_body_size, handler->size_setting);
}

static void
end_handling(Transfer *transfer)
{
	const HttpHandler *handler = &transfer->listener->handler;

	if (transfer->ended)
		return;
	handler->end(&transfer->request, handler->data);
	g_string_free(transfer->request.body, TRUE);
	transfer->ended = TRUE;
}

static enum MHD_Result
respond(Transfer *transfer)
{
	HttpRequest *request = &transfer->request;

	hold(transfer, request->reply->len);
	end_handling(transfer);

	struct MHD_Response *response = MHD_create_response_from_buffer(
		request->reply->len, request->reply->str,
		MHD_RESPMEM_PERSISTENT);
	if (request->reply->len > 0)
		MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
					request->content_type);
	for (guint i = 0; i < request->headers->len; i += 2)
		MHD_add_response_header(response, request->headers->pdata[i],
					request->headers->pdata[i + 1]);
	if (transfer->listener->draining)
		MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION,
					"close");
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");

	connection_start_clock(transfer->connection);
	enum MHD_Result queued =
		MHD_queue_response(transfer->link, request->status, response);
	MHD_destroy_response(response);
	return queued;
}

static const union MHD_ConnectionInfo *
info(struct MHD_Connection *link, enum MHD_ConnectionInfoType type)
{
	return MHD_get_connection_info(link, type);
}

static Transfer *
transfer_new(Listener *listener, struct MHD_Connection *link,
	     const char *method, const char *path)
{
	Transfer *transfer = g_new0(Transfer, 1);
	HttpRequest *request = &transfer->request;

	listener->requests++;
	transfer->listener = listener;
	transfer->link = link;
	transfer->connection =
		info(link, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
	request->method = method;
	request->path = path;
	request->peer =
		info(link, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
	request->socket =
		info(link, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	request->body = g_string_new(NULL);
	request->reply = g_string_new(NULL);
	request->headers = g_ptr_array_new_with_free_func(g_free);
	address_client(request->peer, request->client);
	return transfer;
}

static enum MHD_Result
take_headers(Transfer *transfer)
{
	const Listener *listener = transfer->listener;
	HttpRequest *request = &transfer->request;
	const char *length =
		http_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
	guint64 size = length ? g_ascii_strtoull(length, NULL, 10) : 0;

	if (listener->draining) {
		http_say(request, MHD_HTTP_SERVICE_UNAVAILABLE,
			 "the server is shutting down");
		http_set_retry_after(request, 1);
	} else {
		listener->handler.begin(request, listener->handler.data);
	}
	check_size(transfer, size);
	if (request->status && (size > MAX_DISCARDED ||
				http_header(request, MHD_HTTP_HEADER_EXPECT)))
		return respond(transfer);
	return MHD_YES;
}

static enum MHD_Result
take_body(Transfer *transfer, const char *bytes, gsize size)
{
	HttpRequest *request = &transfer->request;

	transfer->received += size;
	check_size(transfer, transfer->received);
	if (!request->status && hold(transfer, transfer->received))
		g_string_append_len(request->body, bytes, (gssize)size);
	return transfer->received - request->body->len <= MAX_DISCARDED ?
		       MHD_YES :
		       MHD_NO;
}

/* Called with the headers, with each piece of the body, and then with none. */
static enum MHD_Result
on_request(void *data, struct MHD_Connection *link, const char *path,
	   const char *method, G_GNUC_UNUSED const char *version,
	   const char *piece, size_t *piece_size, void **state)
{
	Listener *listener = data;
	Transfer *transfer = *state;
	gsize size = *piece_size;

	if (!transfer) {
		*state = transfer_new(listener, link, method, path);
		return take_headers(*state);
	}
	if (size > 0) {
		*piece_size = 0;
		return take_body(transfer, piece, size);
	}
	connection_stop_clock(transfer->connection);
	if (!transfer->request.status)
		listener->handler.answer(&transfer->request,
					 listener->handler.data);
	return respond(transfer);
}

static void
on_completed(G_GNUC_UNUSED void *data,
	     G_GNUC_UNUSED struct MHD_Connection *link, void **state,
	     G_GNUC_UNUSED enum MHD_RequestTerminationCode why)
{
	Transfer *transfer = g_steal_pointer(state);

	if (!transfer)
		return;
	end_handling(transfer);
	hold(transfer, 0);
	connection_start_clock(transfer->connection);
	transfer->listener->requests--;
	g_string_free(transfer->request.reply, TRUE);
	g_ptr_array_unref(transfer->request.headers);
	g_free(transfer);
}

static void
on_connection(G_GNUC_UNUSED void *data, struct MHD_Connection *link,
	      void **context, enum MHD_ConnectionNotificationCode event)
{
	if (event == MHD_CONNECTION_NOTIFY_STARTED)
		*context = connection_new(
			info(link, MHD_CONNECTION_INFO_CONNECTION_FD)
				->connect_fd,
			info(link, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
				->client_addr);
	else
		connection_free(*context);
}

static enum MHD_Result
on_accept(void *data, const struct sockaddr *peer, G_GNUC_UNUSED socklen_t size)
{
	const Listener *listener = data;

	return listener->handler.behind_proxy || connection_is_welcome(peer) ?
		       MHD_YES :
		       MHD_NO;
}

static int
open_socket(Address address, char name[ADDRESS_SIZE], GError **error)
{
	struct sockaddr *where = (struct sockaddr *)&address.socket;
	int fd = socket(where->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int on = 1;
	gboolean listening =
		fd >= 0 &&
		setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
		bind(fd, where, address.size) == 0 &&
		listen(fd, SOMAXCONN) == 0 &&
		getsockname(fd, where, &address.size) == 0;
	int why = errno;

	address_format(where, name);
	if (listening)
		return fd;
	if (fd >= 0)
		close(fd);
	g_set_error(error, ANNALS_ERROR, ANNALS_ERROR_SYSTEM,
		    "could not listen on %s: %s\n"
		    "hint: Give another address with --listen.",
		    name, g_strerror(why));
	return -1;
}

Listener *
listener_start(const Address *address, const HttpHandler *handler,
	       GError **error)
{
	g_autofree Listener *listener = g_new0(Listener, 1);

	listener->handler = *handler;
	listener->socket = open_socket(*address, listener->address, error);
	if (listener->socket < 0)
		return NULL;
	listener->daemon = MHD_start_daemon(
		MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
			MHD_USE_ITC,
		0, on_accept, listener, on_request, listener,
		MHD_OPTION_LISTEN_SOCKET, listener->socket,
		MHD_OPTION_CONNECTION_LIMIT,
		(guint)config_int("ANNALS_HTTP_CONNECTIONS"),
		MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
		MHD_OPTION_NOTIFY_CONNECTION, on_connection, NULL,
		MHD_OPTION_END);
	if (!listener->daemon)
		return fail_null(error, ANNALS_ERROR_SYSTEM,
				 "could not start serving on %s",
				 listener->address);
	return g_steal_pointer(&listener);
}

const char *
listener_address(const Listener *listener)
{
	return listener->address;
}

void
listener_drain(Listener *listener)
{
	if (atomic_exchange(&listener->draining, TRUE))
		return;

	/* The socket must stay open, with no newcomer left in its queue. */
	MHD_quiesce_daemon(listener->daemon);
	shutdown(listener->socket, SHUT_RDWR);
}

int
listener_requests(const Listener *listener)
{
	return listener->requests;
}

void
listener_stop(Listener *listener)
{
	listener_drain(listener);
	MHD_stop_daemon(listener->daemon);
	close(listener->socket);
	g_free(listener);
}
