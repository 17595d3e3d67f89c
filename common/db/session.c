/*
 * common/db/session.c - noticing a pooler that shares its sessions
 */
#include "common/db/session.h"

#include <poll.h>

#include "common/db/connect.h"

/* Other clients of a busy pooler can hide the sharing from one round. */
#define ROUNDS 4

/* A pooler that keeps sessions may have none left for a second connection. */
#define MAX_WAIT_MS 500

static const char pid_sql[] = "SELECT pg_backend_pid()";

static gint64
pid_in(const PGresult *row)
{
	return PQntuples(row) == 1 ?
		       g_ascii_strtoll(PQgetvalue(row, 0, 0), NULL, 10) :
		       0;
}

static gboolean
get_pid(Db *db, gint64 *pid, GError **error)
{
	g_autoptr(PGresult) row = PQexec(db_connection(db), pid_sql);

	*pid = pid_in(row);
	return db_check(db, row, error);
}

/* Returns 0 if there is no answer in time, and "db" is then of no more use. */
static gint64
try_get_pid(Db *db)
{
	PGconn *connection = db_connection(db);
	struct pollfd answer = { .fd = PQsocket(connection), .events = POLLIN };
	gint64 pid = 0;

	if (!PQsendQuery(connection, pid_sql))
		return 0;
	while (PQisBusy(connection))
		if (poll(&answer, 1, MAX_WAIT_MS) <= 0 ||
		    !PQconsumeInput(connection))
			return 0;
	for (PGresult *row; (row = PQgetResult(connection)); PQclear(row))
		pid = pid_in(row);
	return pid;
}

/*
 * A pooler that lends the session last used gives ours to a second connection.
 * One that lends them in turn gives us another.
 */
gboolean
session_is_shared(Db *db, const char *url, gboolean *shared, GError **error)
{
	gint64 first, later;

	*shared = FALSE;
	if (!get_pid(db, &first, error))
		return FALSE;

	/* A pooler greets its clients with a process id of its own making. */
	if (first == PQbackendPID(db_connection(db)))
		return TRUE;

	g_autoptr(Db) other = db_connect(url, NULL);
	for (int round = 0; round < ROUNDS && !*shared; round++) {
		if (!get_pid(db, &later, error))
			return FALSE;

		gint64 others = other ? try_get_pid(other) : 0;
		if (others == 0)
			g_clear_pointer(&other, db_close);
		*shared = later != first || others == first;
	}
	return TRUE;
}
