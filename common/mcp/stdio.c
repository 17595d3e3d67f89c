/*
 * common/mcp/stdio.c - MCP on standard input and output, a message a line
 *
 * Calls run on other threads, so that this one can read on and cancel them.
 * Each project has threads of its own, so a busy one holds up no other.
 */
#include <stdio.h>

#include "common/mcp/mcp.h"

/* Past this many unanswered calls, reading waits. */
#define MAX_PENDING 256

typedef struct {
	const McpService *service;
	const char *revision, *feedback_app;
	GHashTable *workers; /* a GThreadPool for each Project, and for NULL */

	GMutex lock;
	GCond answered;
	GQueue pending; /* of Job */
} Session;

typedef struct {
	McpExchange exchange;
	json_t *message;
} Job;

/* One call of stdio is atomic, so messages cannot interleave. */
static void
send_line(GString *message)
{
	g_string_append_c(message, '\n');
	fwrite(message->str, 1, message->len, stdout);
}

static void
finish(Job *job)
{
	GString *reply = job->exchange.reply;

	if (reply->len > 0)
		send_line(reply);
	g_string_free(reply, TRUE);
	json_decref(job->message);
	g_free(job);
}

static void
work(gpointer data, gpointer session_data)
{
	Session *session = session_data;
	Job *job = data;

	mcp_answer(&job->exchange, job->message);
	g_mutex_lock(&session->lock);
	g_queue_remove(&session->pending, job);
	g_cond_signal(&session->answered);
	g_mutex_unlock(&session->lock);
	finish(job);
}

/* Waits for the calls that it has. */
static void
workers_free(gpointer workers)
{
	g_thread_pool_free(workers, FALSE, TRUE);
}

/* A batch goes by its first call. */
static GThreadPool *
workers_for(Session *session, const Job *job)
{
	const json_t *first = json_array_get(job->message, 0);
	Project *project = mcp_called_project(&job->exchange,
					      first ? first : job->message);
	GThreadPool *workers = g_hash_table_lookup(session->workers, project);

	if (!workers) {
		workers = g_thread_pool_new(
			work, session,
			(int)project_int(project, "ANNALS_MCP_POOL"), FALSE,
			NULL);
		g_hash_table_insert(session->workers, project, workers);
	}
	return workers;
}

static void
hand_over(Session *session, Job *job)
{
	g_mutex_lock(&session->lock);
	while (session->pending.length >= MAX_PENDING)
		g_cond_wait(&session->answered, &session->lock);
	g_queue_push_tail(&session->pending, job);
	g_mutex_unlock(&session->lock);
	g_thread_pool_push(workers_for(session, job), job, NULL);
}

static void
cancel_if_asked(Session *session, const json_t *message)
{
	const json_t *id = json_object_get(json_object_get(message, "params"),
					   "requestId");

	if (!json_has_text(message, "method", "notifications/cancelled"))
		return;

	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
	for (GList *link = session->pending.head; link; link = link->next) {
		Job *job = link->data;

		if (json_equal(id, json_object_get(job->message, "id")))
			job->exchange.cancelled = TRUE;
	}
}

static Job *
job_new(const Session *session)
{
	Job *job = g_new0(Job, 1);

	job->exchange.service = session->service;
	job->exchange.set = session->service->set;
	job->exchange.client = "stdio";
	job->exchange.caller.only = session->service->only;
	job->exchange.revision = session->revision;
	job->exchange.feedback_app = session->feedback_app;
	job->exchange.send = send_line;
	job->exchange.reply = g_string_new(NULL);
	return job;
}

static void
handle_line(Session *session, const GString *line)
{
	Job *job = job_new(session);

	job->message = mcp_parse(&job->exchange, line->str, line->len);

	if (json_is_array(job->message) ||
	    mcp_called_tool(session->service, job->message)) {
		hand_over(session, job);
		return;
	}
	if (job->message) {
		cancel_if_asked(session, job->message);
		mcp_answer(&job->exchange, job->message);
		session->revision = job->exchange.revision;
		session->feedback_app = job->exchange.feedback_app;
	}
	finish(job);
}

/* Reads the rest of a line that began with "start", without keeping it. */
static void
refuse_long_line(const Session *session, const GString *start)
{
	Job *job = job_new(session);
	Skim skim = { 0 };

	skim_read(&skim, start->str, start->len);
	for (int c; (c = getchar_unlocked()) != EOF && c != '\n';)
		skim_read(&skim, &(char){ (char)c }, 1);
	mcp_check_size(&job->exchange, &skim);
	finish(job);
}

/* Stops within a line once it has one byte more than "limit". */
static gboolean
read_line(GString *line, gsize limit)
{
	int c = 0;

	g_string_truncate(line, 0);
	while (line->len <= limit && (c = getchar_unlocked()) != EOF &&
	       c != '\n')
		g_string_append_c(line, (char)c);
	return c != EOF || line->len > 0;
}

void
mcp_serve_stdio(const McpService *service)
{
	g_autoptr(GString) line = g_string_new(NULL);
	gsize limit = mcp_max_message_size();
	Session session = { .service = service };

	setvbuf(stdout, NULL, _IONBF, 0);
	session.workers = g_hash_table_new_full(NULL, NULL, NULL, workers_free);
	while (read_line(line, limit) && !ferror(stdout))
		if (line->len > limit)
			refuse_long_line(&session, line);
		else if (strspn(line->str, " \t\r") < line->len)
			handle_line(&session, line);
	g_hash_table_unref(session.workers);
}
