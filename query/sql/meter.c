/*
 * query/sql/meter.c - a socket pair under libpq's descriptor
 */
#include "query/sql/meter.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/error.h"

#define PIECE_SIZE (64 << 10)

/*
 * OpenSSL may hold the rest of a record, up to 16 KiB, when the socket is
 * empty. libpq has room for at least 8 KiB at each read.
 */
#define READS_PER_TLS_RECORD 2

struct Meter {
	PGconn *connection;
	int number; /* of libpq's descriptor, now one end of the pair */
	int feed;   /* the other end */
	int server; /* the real socket */
	int spare_reads;
	gsize start, end; /* what is left of the piece */
	char piece[PIECE_SIZE];
};

Meter *
meter_attach(PGconn *connection, GError **error)
{
	int number = PQsocket(connection);
	int server = fcntl(number, F_DUPFD_CLOEXEC, 0);
	int pair[2];

	if (server < 0 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0,
		       pair) != 0) {
		g_set_error(error, ANNALS_ERROR, ANNALS_ERROR_SYSTEM,
			    "could not read from the database: %s",
			    g_strerror(errno));
		if (server >= 0)
			close(server);
		return NULL;
	}
	dup3(pair[0], number, O_CLOEXEC);
	close(pair[0]);

	Meter *meter = g_new0(Meter, 1);
	meter->connection = connection;
	meter->number = number;
	meter->feed = pair[1];
	meter->server = server;
	return meter;
}

void
meter_detach(Meter *meter)
{
	/* If libpq has closed its descriptor, the number may be another's. */
	if (PQsocket(meter->connection) == meter->number)
		dup3(meter->server, meter->number, O_CLOEXEC);
	close(meter->server);
	close(meter->feed);
	g_free(meter);
}

static gboolean
has_unread_bytes(Meter *meter)
{
	int waiting = 0;

	if (ioctl(meter->number, FIONREAD, &waiting) == 0 && waiting > 0) {
		meter->spare_reads = PQsslInUse(meter->connection) ?
					     READS_PER_TLS_RECORD :
					     0;
		return TRUE;
	}
	if (meter->spare_reads == 0)
		return FALSE;
	meter->spare_reads--;
	return TRUE;
}

/* The socket's end, or its failure, is passed on for libpq to report. */
static void
receive_piece(Meter *meter, int timeout_ms)
{
	struct pollfd readable = { .fd = meter->server, .events = POLLIN };

	if (poll(&readable, 1, timeout_ms) <= 0)
		return;

	gssize size =
		recv(meter->server, meter->piece, PIECE_SIZE, MSG_DONTWAIT);
	if (size > 0) {
		meter->start = 0;
		meter->end = (gsize)size;
	} else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
		shutdown(meter->feed, SHUT_RDWR);
		meter->spare_reads = 1;
	}
}

static gsize
pass_on(Meter *meter)
{
	gssize size = send(meter->feed, meter->piece + meter->start,
			   meter->end - meter->start, MSG_NOSIGNAL);

	meter->start += (gsize)MAX(size, 0);
	return (gsize)MAX(size, 0);
}

MeterState
meter_wait(Meter *meter, gint64 deadline)
{
	gsize passed = 0;

	while (PQisBusy(meter->connection) &&
	       PQstatus(meter->connection) == CONNECTION_OK) {
		gint64 left = deadline - g_get_monotonic_time();

		if (left <= 0)
			return METER_LATE;
		if (has_unread_bytes(meter))
			PQconsumeInput(meter->connection);
		else if (passed > METER_MAX_MESSAGE)
			return METER_OVERSIZED;
		else if (meter->start < meter->end)
			passed += pass_on(meter);
		else
			receive_piece(meter,
				      (int)(left / G_TIME_SPAN_MILLISECOND) +
					      1);
	}
	return METER_READY;
}
