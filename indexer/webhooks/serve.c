#include "indexer/webhooks/serve.h"

#include <glib-unix.h>

#include "common/error.h"
#include "common/http/listener.h"
#include "common/libgit2.h"
#include "common/log/log.h"
#include "indexer/db/writer.h"
#include "indexer/webhooks/event.h"

#define DRAIN_POLL_INTERVAL (20 * G_TIME_SPAN_MILLISECOND)

/*
 * A command that runs once more after each time that it was asked for. Each
 * has a process of its own, so /cancel does not wait for the review to end.
 */
typedef struct Step {
	const char *command[2]; /* its words; the second may be NULL */
	struct Step *next;	/* is asked for when this one ends */
	gboolean is_wanted, is_running;
} Step;

static Step publish_step = { .command = { "publish" } };
static Step review_step = { .command = { "review" }, .next = &publish_step };
static Step events_step = { .command = { "webhook", "work" },
			    .next = &review_step };

/* Like the steps, it belongs to the main thread. */
static gboolean is_stopping;

static void start_if_wanted(Step *step);

static gboolean
ask_for(gpointer step)
{
	((Step *)step)->is_wanted = TRUE;
	start_if_wanted(step);
	return G_SOURCE_REMOVE;
}

static void
on_exit_of(G_GNUC_UNUSED GPid pid, int status, gpointer data)
{
	Step *step = data;

	log_event(status ? LOG_LEVEL_WARN : LOG_LEVEL_INFO, "ran",
		  json_pack("{s:s,s:b}", "command", step->command[0], "ok",
			    status == 0));
	step->is_running = FALSE;
	if (step->next)
		ask_for(step->next);
	start_if_wanted(step);
}

static void
start_if_wanted(Step *step)
{
	const char *argv[] = { "/proc/self/exe",
			       "annals-index",
			       "--quiet",
			       "--project",
			       project_name(project_in_use()),
			       step->command[0],
			       step->command[1],
			       NULL };
	g_autoptr(GError) failure = NULL;
	GPid pid;

	if (!step->is_wanted || step->is_running || is_stopping)
		return;
	if (!g_spawn_async(NULL, (GStrv)argv, NULL,
			   G_SPAWN_FILE_AND_ARGV_ZERO |
				   G_SPAWN_DO_NOT_REAP_CHILD,
			   NULL, NULL, &pid, &failure)) {
		log_failure(LOG_LEVEL_ERROR, "start_failed", failure);
		return;
	}
	step->is_wanted = FALSE;
	step->is_running = TRUE;
	g_child_watch_add(pid, on_exit_of, step);
}

/*
 * GitHub waits ten seconds, and does not deliver again by itself. So each event
 * gets a new connection: an idle one may have died with a restart.
 */
static gboolean
store(const json_t *event, gboolean *is_new, GError **error)
{
	static GMutex one_connection;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) turn =
		g_mutex_locker_new(&one_connection);
	g_autoptr(Db) db = writer_open_existing(error);

	return db && db_script(db, "SET statement_timeout = '5s'", error) &&
	       event_store(db, event, is_new, error);
}

static void
begin(HttpRequest *request, G_GNUC_UNUSED gpointer data)
{
	if (!g_str_equal(request->path, "/github")) {
		http_say(request, MHD_HTTP_NOT_FOUND,
			 "there is only POST /github");
	} else if (!g_str_equal(request->method, MHD_HTTP_METHOD_POST)) {
		http_say(request, MHD_HTTP_METHOD_NOT_ALLOWED,
			 "there is only POST /github");
		http_set_header(request, MHD_HTTP_HEADER_ALLOW, "POST");
	}
}

static void
answer(HttpRequest *request, gpointer first_step)
{
	Span body = span_of_string(request->body);
	g_autoptr(GError) failure = NULL;
	gboolean is_new;

	if (!event_is_signed(http_header(request, "X-Hub-Signature-256"), body,
			     config_text("ANNALS_WEBHOOK_KEY"))) {
		http_say(request, MHD_HTTP_UNAUTHORIZED,
			 "X-Hub-Signature-256 is missing or wrong");
		return;
	}

	g_autoptr(json_t) event = event_parse(
		http_header(request, "X-GitHub-Event"), body, &failure);

	if (!event) {
		http_say(request, MHD_HTTP_BAD_REQUEST, "%s", failure->message);
	} else if (json_get_text(event, "ignored")) {
		http_say(request, MHD_HTTP_ACCEPTED, "ignored: %s",
			 json_get_text(event, "ignored"));
	} else if (!store(event, &is_new, &failure)) {
		log_failure(LOG_LEVEL_ERROR, "store_failed", failure);
		http_say(request, MHD_HTTP_SERVICE_UNAVAILABLE,
			 "the event could not be stored: deliver it again");
	} else {
		http_say(request, MHD_HTTP_OK,
			 is_new ? "stored" : "stored before");
		if (first_step)
			g_idle_add(ask_for, first_step);
	}
}

static void
end(HttpRequest *request, G_GNUC_UNUSED gpointer data)
{
	const char *delivery = http_header(request, "X-GitHub-Delivery");
	Span said = span_first_line(span_of_string(request->reply));
	json_t *fields = json_object();

	/* The id is not signed, so anyone can have chosen it. */
	if (delivery && g_uuid_string_is_valid(delivery))
		json_put_text(fields, "delivery", delivery);
	json_put_int(fields, "status", request->status);
	json_put_bytes(fields, "answer", said.data, said.size);
	log_event(request->status < MHD_HTTP_BAD_REQUEST ? LOG_LEVEL_INFO :
							   LOG_LEVEL_WARN,
		  "delivery", fields);
}

/* With this source gone, a second signal ends the process. */
static gboolean
stop(gpointer listener)
{
	is_stopping = TRUE;
	listener_drain(listener);
	return G_SOURCE_REMOVE;
}

static void
run(Listener *listener, Step *first_step)
{
	g_unix_signal_add(SIGTERM, stop, listener);
	g_unix_signal_add(SIGINT, stop, listener);
	log_event(LOG_LEVEL_INFO, "listening",
		  json_pack("{s:s,s:s++}", "listener", "webhooks", "url",
			    "http://", listener_address(listener), "/github"));

	/* The last run may have left some events. */
	if (first_step)
		ask_for(first_step);
	while (!is_stopping || events_step.is_running ||
	       review_step.is_running || publish_step.is_running)
		g_main_context_iteration(NULL, TRUE);
	while (listener_requests(listener) > 0)
		g_usleep(DRAIN_POLL_INTERVAL);
}

gboolean
webhooks_serve(const char *address, gboolean only_stores, GError **error)
{
	const HttpHandler handler = {
		.begin = begin,
		.answer = answer,
		.end = end,
		.data = only_stores ? NULL : &events_step,
		.max_body_size = (gsize)config_int("ANNALS_WEBHOOK_MAX_KB")
				 << 10,
		.size_setting = "ANNALS_WEBHOOK_MAX_KB",
	};
	Address where;

	if (!address_parse(address, &where, error) || !log_open(error))
		return FALSE;
	if (!config_bool("ANNALS_REVIEW"))
		review_step.command[1] = "--days=0";
	libgit2_start();
	signal(SIGPIPE, SIG_IGN);

	Listener *listener = listener_start(&where, &handler, error);

	if (!listener)
		return FALSE;
	run(listener, handler.data);
	listener_stop(listener);
	return TRUE;
}
