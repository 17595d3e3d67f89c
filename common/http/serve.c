/*
 * common/http/serve.c - the listeners' life, from start to drain
 */
#include "common/http/serve.h"

#include <signal.h>
#include <sys/resource.h>

#include "common/config/config.h"
#include "common/error.h"
#include "common/log/log.h"

#define DRAIN_POLL_NS (20 * 1000 * 1000)

/* One for each SiteKind. */
#define SITES 2

typedef struct {
	Site *sites[SITES];
	Listener *listeners[SITES];
	int count;
} Server;

static gboolean
parse_addresses(const McpService *service, const char *public_address,
		Address addresses[SITES], int *count, GError **error)
{
	const char *internal = site_internal_address(service);

	*count = internal ? 2 : 1;
	if (!address_parse(public_address, &addresses[SITE_PUBLIC], error))
		return FALSE;
	if (service->writer_key && !config_text(service->writer_key) &&
	    !address_is_loopback(
		    (struct sockaddr *)&addresses[SITE_PUBLIC].socket))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"refusing to offer tools that write on \"%s\" without a key\n"
			"hint: Listen on 127.0.0.1, or set %s.",
			public_address, service->writer_key);
	return !internal ||
	       address_parse(internal, &addresses[SITE_INTERNAL], error);
}

gboolean
http_validate(const McpService *service, const char *address, GError **error)
{
	Address addresses[SITES];
	int count;

	return parse_addresses(service, address, addresses, &count, error);
}

/* The usual soft limit, 1024, would leave no descriptor for the database. */
static void
raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
		return;
	limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, 65536));
	setrlimit(RLIMIT_NOFILE, &limit);
}

static void
announce(const Listener *listener, SiteKind kind, const SitePages *pages)
{
	g_autofree char *home =
		g_strdup_printf("http://%s/", listener_address(listener));

	log_event(LOG_LEVEL_INFO, "listening",
		  json_pack("{s:s,s:s+,s:s*}", "listener",
			    kind == SITE_PUBLIC ? "public" : "internal", "url",
			    home, "mcp", "web_reader", pages ? home : NULL));
}

static gboolean
start(Server *server, const McpService *service, const SitePages *pages,
      const char *address, GError **error)
{
	Address addresses[SITES];
	int wanted;

	if (!parse_addresses(service, address, addresses, &wanted, error))
		return FALSE;
	for (int i = 0; i < wanted; i++) {
		Site *site = site_new(service, pages, (SiteKind)i);
		HttpHandler handler = site_handler(site);

		server->listeners[i] =
			listener_start(&addresses[i], &handler, error);
		if (!server->listeners[i]) {
			site_free(site);
			return FALSE;
		}
		server->sites[server->count++] = site;
	}
	for (int i = 0; i < wanted; i++)
		announce(server->listeners[i], (SiteKind)i, pages);
	return TRUE;
}

static void
wait_for_stop(const sigset_t *signals)
{
	int number;

	while (sigwait(signals, &number) == 0 && number == SIGHUP) {
		g_autoptr(GError) error = NULL;

		if (!log_open(&error))
			log_failure(LOG_LEVEL_ERROR, "reopen_failed", error);
	}
}

static int
count_requests(const Server *server)
{
	int requests = 0;

	for (int i = 0; i < server->count; i++)
		requests += listener_requests(server->listeners[i]);
	return requests;
}

/* It ends by itself: every stage of a request has a time limit. */
static void
drain(const Server *server, sigset_t signals)
{
	const struct timespec pause = { .tv_nsec = DRAIN_POLL_NS };

	for (int i = 0; i < server->count; i++)
		listener_drain(server->listeners[i]);
	log_event(LOG_LEVEL_INFO, "draining",
		  json_pack("{s:i}", "requests", count_requests(server)));
	sigdelset(&signals, SIGHUP);
	while (count_requests(server) > 0 &&
	       sigtimedwait(&signals, NULL, &pause) < 0)
		continue;
}

gboolean
http_serve(const McpService *service, const SitePages *pages,
	   const char *address, GError **error)
{
	Server server = { 0 };
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	raise_file_limit();

	gboolean started = start(&server, service, pages, address, error);
	if (started) {
		wait_for_stop(&signals);
		drain(&server, signals);
	}
	while (server.count-- > 0) {
		listener_stop(server.listeners[server.count]);
		site_free(server.sites[server.count]);
	}
	return started;
}
