/*
 * common/tool/call.c - a call's connection, transaction, deadline and result
 */
#include "common/tool/call.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/config/config.h"
#include "common/error.h"
#include "common/history/fence.h"
#include "common/log/log.h"
#include "common/parallel.h"
#include "common/project/reader.h"
#include "common/text/nearest.h"
#include "common/text/utf8.h"
#include "common/tool/budget.h"
#include "common/tool/limits.h"
#include "common/tool/params.h"
#include "common/tool/shape.h"

/*
 * A tool that runs out of a tiny budget still needs a few statements to report
 * what it has found.
 */
#define MIN_STATEMENT_TIMEOUT_MS 1000

/* A dead connection, or a standby's replay, is no reason to fail a read. */
#define MAX_ATTEMPTS 3

/* A call that has run for so long lets quicker ones have the cores. */
#define LONG_CALL (500 * G_TIME_SPAN_MILLISECOND)

typedef struct {
	ToolCall call;
	GMutex lock;
	gboolean may_have_written; /* then it is not run again */
	int socket;		   /* a duplicate of its connection's, or -1 */
} Running;

const Tool *
tool_find(const Tool *const *tools, const char *name, GError **error)
{
	Nearest nearest = { .wanted = name };

	for (const Tool *const *tool = tools; *tool; tool++)
		if (g_str_equal((*tool)->name, name))
			return *tool;
	for (const Tool *const *tool = tools; *tool; tool++)
		nearest_offer(&nearest, (*tool)->name);
	return fail_null(error, ANNALS_ERROR_USAGE,
			 "unknown tool \"%.128s\"\n"
			 "hint: The nearest one is \"%s\".",
			 name, nearest.best);
}

ToolCall *
tool_call_new_checked(const Tool *tool, json_t *args, json_t *notes)
{
	Running *running = g_new0(Running, 1);

	g_mutex_init(&running->lock);
	running->socket = -1;
	running->call.tool = tool;
	running->call.args = json_incref(args);
	running->call.notes = json_incref(notes);
	running->call.max_bytes = (gsize)json_get_int(args, "max_bytes");
	running->call.audit = json_object();
	running->call.fetched = json_object();
	return &running->call;
}

ToolCall *
tool_call_new(const Tool *tool, const json_t *given, gboolean for_person,
	      GError **error)
{
	g_autofree ToolParam *params = tool_params(tool);
	g_autoptr(json_t) notes = json_array();
	g_autoptr(json_t) args =
		params_check_limits(params, given, error) ?
			params_check(params, given, notes, for_person, error) :
			NULL;

	if (!args)
		return NULL;

	ToolCall *call = tool_call_new_checked(tool, args, notes);
	call->for_person = for_person;
	return call;
}

gboolean
tool_call_open(ToolCall *call, const ProjectAccess *caller, GError **error)
{
	const char *name = tool_arg_text(call, "project");

	call->caller = *caller;
	if (name && !*name)
		name = NULL;
	if (!name && call->tool->scope == TOOL_FOR_SERVER)
		return TRUE;
	call->project = project_find(caller, name, error);
	return call->project != NULL;
}

void
tool_call_free(ToolCall *call)
{
	json_decref(call->args);
	json_decref(call->notes);
	json_decref(call->refusal);
	json_decref(call->audit);
	json_decref(call->fetched);
	g_mutex_clear(&((Running *)call)->lock);
	g_free(call);
}

/*
 * Cutting the socket, unlike PQcancel(), never blocks, cannot fall between two
 * statements, and frees the call even if the database's machine is gone.
 */
void
tool_call_cancel(ToolCall *call)
{
	Running *running = (Running *)call;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&running->lock);

	call->cancelled = TRUE;
	if (running->socket >= 0)
		shutdown(running->socket, SHUT_RDWR);
}

/* libpq may close its descriptor at any time, and another get its number. */
static void
set_connection(ToolCall *call, Db *db)
{
	Running *running = (Running *)call;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&running->lock);

	if (running->socket >= 0)
		close(running->socket);
	running->socket =
		db ? fcntl(PQsocket(db_connection(db)), F_DUPFD_CLOEXEC, 0) :
		     -1;
	call->db = db;
}

/* Waiting for a connection, or for the database to start, is not counted. */
static void
start_clock(ToolCall *call)
{
	gint64 limit_ms =
		project_int(call->project, "ANNALS_MCP_CALL_TIMEOUT_SECONDS") *
		1000;

	if (call->started)
		return;
	if (tool_has_arg(call, "budget_ms"))
		limit_ms = MIN(limit_ms, tool_arg_int(call, "budget_ms"));
	call->started = g_get_monotonic_time();
	call->deadline = call->started + limit_ms * G_TIME_SPAN_MILLISECOND;
	if (call->resident)
		parallel_give_way_after(call->started + LONG_CALL);
}

static gboolean
begin(ToolCall *call, GError **error)
{
	gint64 left_ms = (call->deadline - g_get_monotonic_time()) /
			 G_TIME_SPAN_MILLISECOND;
	gboolean writes = call->tool->access == TOOL_READ_WRITE;
	gboolean has_history = project_kind(call->project) == PROJECT_CORPUS;
	g_autofree char *sql = g_strdup_printf(
		"BEGIN ISOLATION LEVEL %s; SET LOCAL statement_timeout = %d; %s",
		writes ? "READ COMMITTED" : "REPEATABLE READ READ ONLY",
		(int)MAX(left_ms + 1, MIN_STATEMENT_TIMEOUT_MS),
		!writes && has_history ? SQL_HOLD_HISTORY : "");

	return db_script(call->db, sql, error) &&
	       (!reader_is_fenced() || fence_begin(call->db, error));
}

/* PostgreSQL takes the COMMIT of a failed transaction for a ROLLBACK. */
static gboolean
commit(ToolCall *call, GError **error)
{
	if (PQtransactionStatus(db_connection(call->db)) != PQTRANS_INTRANS)
		return fail(
			error, ANNALS_ERROR_DB,
			"the call's transaction failed, and nothing was saved");
	((Running *)call)->may_have_written = TRUE;
	return db_script(call->db, "COMMIT", error);
}

static json_t *
run_in_transaction(ToolCall *call, GError **error)
{
	if (call->tool->access == TOOL_OWN_TRANSACTION) {
		((Running *)call)->may_have_written =
			call->tool->effect != TOOL_READS;
		return call->tool->run(call, error);
	}
	if (!begin(call, error))
		return NULL;

	g_autoptr(json_t) result = call->tool->run(call, error);
	if (call->tool->access == TOOL_READ_WRITE) {
		if (!result)
			db_script(call->db, "ROLLBACK", NULL);
		else if (!commit(call, error))
			return NULL;
	}
	return g_steal_pointer(&result);
}

/* Whoever takes the connection next collects the answer to the COMMIT. */
static gboolean
leave_reusable(const ToolCall *call, Db *db)
{
	PGconn *connection = db_connection(db);

	if (call->cancelled)
		return FALSE;
	if (call->tool->access == TOOL_SNAPSHOT)
		return PQsendQuery(connection, "COMMIT");
	return PQtransactionStatus(connection) == PQTRANS_IDLE;
}

static json_t *
run_on(ToolCall *call, DbPool *pool, Db *db, GError **error)
{
	PGcancel *canceller = PQgetCancel(db_connection(db));
	json_t *result = NULL;

	set_connection(call, db);
	start_clock(call);
	if (!call->cancelled)
		result = run_in_transaction(call, error);
	set_connection(call, NULL);
	if (call->cancelled)
		db_cancel(canceller);
	else
		PQfreeCancel(canceller);

	if (leave_reusable(call, db))
		db_pool_return(pool, db);
	else
		db_pool_discard(pool, db);
	return result;
}

/* It takes a connection to tell what kind a project is. */
static Db *
take_connection(const ToolCall *call, DbPool *pool, GError **error)
{
	Db *db = db_pool_take(pool, error);

	if (!db || call->tool->scope != TOOL_FOR_CORPUS ||
	    project_kind(call->project) == PROJECT_CORPUS)
		return db;
	db_pool_return(pool, db);
	project_fail_as_sql(call->project, error);
	return NULL;
}

static json_t *
run_with_retries(ToolCall *call, GError **error)
{
	DbPool *pool = project_pool(call->project,
				    call->tool->access == TOOL_OWN_TRANSACTION ?
					    POOL_QUERY :
					    POOL_TOOLS);
	gsize argument_notes = json_array_size(call->notes);

	for (int attempt = 1;; attempt++) {
		g_autoptr(GError) failure = NULL;
		Db *db = take_connection(call, pool, error);
		json_t *result = db ? run_on(call, pool, db, &failure) : NULL;

		if (!failure)
			return result;
		if (failure->code == ANNALS_ERROR_UNAVAILABLE)
			db_pool_close_idle(pool);
		if (attempt == MAX_ATTEMPTS || tool_out_of_time(call) ||
		    ((Running *)call)->may_have_written ||
		    failure->domain != ANNALS_ERROR ||
		    (failure->code != ANNALS_ERROR_UNAVAILABLE &&
		     failure->code != ANNALS_ERROR_BUSY)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return NULL;
		}
		while (json_array_size(call->notes) > argument_notes)
			json_array_remove(call->notes, argument_notes);
	}
}

static void
move_notes(ToolCall *call, json_t *result)
{
	if (!json_is_object(result) || json_array_size(call->notes) == 0)
		return;

	json_t *notes = json_object_get(result, "notes");
	json_array_extend(notes ? notes : json_put_array(result, "notes"),
			  call->notes);
	json_array_clear(call->notes);
}

static gboolean
is_statement_timeout(const ToolCall *call, const GError *failure)
{
	return call->tool->access != TOOL_OWN_TRANSACTION &&
	       g_error_matches(failure, ANNALS_ERROR, ANNALS_ERROR_LIMIT) &&
	       strstr(failure->message, "database error 57014");
}

/* libpq's reasons name hosts, sockets and roles. */
static void
conceal_database(GError **failure)
{
	log_failure(LOG_LEVEL_WARN, "not_ready", *failure);
	g_clear_error(failure);
	g_set_error_literal(
		failure, ANNALS_ERROR, ANNALS_ERROR_UNAVAILABLE,
		"the server could not connect to the database\n"
		"hint: Try again shortly. The server's log has the reason.");
}

/* A caller who forgot "project" must not conclude that the thing is nowhere. */
static void
name_assumed_project(const ToolCall *call, GError *failure)
{
	if (failure->code != ANNALS_ERROR_NOT_FOUND ||
	    tool_has_arg(call, "project"))
		return;

	g_autoptr(GPtrArray) projects = projects_list(&call->caller, NULL);
	if (projects->len < 2)
		return;

	g_autofree char *message = failure->message;

	failure->message = g_strdup_printf(
		"%s%s This was project %s; list_projects names the others.",
		message, strstr(message, "\nhint: ") ? "" : "\nhint:",
		project_name(call->project));
}

json_t *
tool_call_run(ToolCall *call, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(json_t) result = NULL;

	if (call->tool->fetch)
		call->tool->fetch(call);
	if (call->tool->access == TOOL_NO_DATABASE) {
		start_clock(call);
		result = call->tool->run(call, &failure);
	} else {
		result = run_with_retries(call, &failure);
	}

	/* What was saved is reported, however late. */
	if (call->cancelled && !(result && call->tool->effect != TOOL_READS))
		return fail_null(error, ANNALS_ERROR_CANCELLED,
				 "the call was cancelled");
	if (call->for_stranger &&
	    g_error_matches(failure, ANNALS_ERROR, ANNALS_ERROR_UNAVAILABLE))
		conceal_database(&failure);
	if (failure && call->project) {
		project_amend_hint(call->project, failure);
		name_assumed_project(call, failure);
	}
	if (is_statement_timeout(call, failure)) {
		tool_fail_late(call, error);
		return NULL;
	}
	if (failure)
		budget_fit_error(call, failure);
	if (result && !budget_fit(call, result, error))
		return NULL;

	json_t *shown = result ? result : call->refusal;
	move_notes(call, shown);
	if (json_is_object(shown) && config_bool("ANNALS_CHECK_RESULTS") &&
	    call->tool->result &&
	    !shape_check(call->tool->result, shown, SHAPE_EXACTLY, error)) {
		g_clear_pointer(&call->refusal, json_decref);
		return NULL;
	}
	if (!result)
		g_propagate_error(error, g_steal_pointer(&failure));
	return g_steal_pointer(&result);
}

void
tool_call_render(ToolCall *call, json_t *result, GString *out)
{
	gsize start = out->len;
	gboolean changed =
		json_is_string(result) ?
			utf8_append_filtered(out, json_string_value(result),
					     json_string_length(result)) :
			json_write(out, result, JSON_FILTERED);

	if (!changed)
		return;
	tool_note(
		call,
		"The text differs from the stored bytes: control characters, such as carriage returns, are filtered out, and invalid UTF-8 is shown as U+FFFD.");
	if (json_is_object(result)) {
		move_notes(call, result);
		g_string_truncate(out, start);
		json_write(out, result, JSON_FILTERED);
	}
}
