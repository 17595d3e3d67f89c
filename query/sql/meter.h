/*
 * query/sql/meter.h - bounding what libpq reads
 *
 * libpq holds each message whole, be it a row or an error, and a message may
 * have a gigabyte. A meter stands between libpq and its socket, and passes
 * bytes on a piece at a time. It never looks at them, so it works under TLS
 * too.
 *
 * Plainer ways do not bound the memory. These figures are for libpq 15 and one
 * cell of 200 MB, where "annals query" grows by 1.5 MB with the meter:
 *
 * - In single-row mode, a client grew by 382 MB for the row, and by 953 MB for
 *   an error that quoted it.
 * - PQconsumeInput() reads on while bytes keep coming, and does not say
 *   how many it took. One call took up to 17 MB.
 * - The server has no setting for the size of a row. A statement could be
 *   wrapped to cut its cells, but that would not cut an error.
 */
#pragma once

#include "common/db/db.h"

/* Give or take one piece of 64 KiB. */
#define METER_MAX_MESSAGE ((2 << 20) + (64 << 10))

typedef struct Meter Meter;

typedef enum {
	METER_READY, /* PQgetResult() will not block */
	METER_OVERSIZED,
	METER_LATE,
} MeterState;

/* For a connection that has sent its statement, and will send nothing more. */
Meter *meter_attach(PGconn *connection, GError **error);

/* Until the next result, or the deadline, as g_get_monotonic_time(). */
MeterState meter_wait(Meter *meter, gint64 deadline);

/* Unless every result was read, the connection is fit only to be closed. */
void meter_detach(Meter *meter);
