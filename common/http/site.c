/*
 * common/http/site.c - routes, access, and admission to MCP
 */
#include "common/http/site.h"

#include "common/config/config.h"
#include "common/http/clients.h"
#include "common/log/log.h"
#include "common/project/reader.h"
#include "common/tool/metrics.h"

#define DIGEST_SIZE 32

struct Site {
	const McpService *service;
	const SitePages *pages;
	gboolean internal, has_metrics;
	const char *hosts, *origins, *key;
	Clients *clients;
	Semaphore *admission;
	GTimeSpan max_wait;
};

typedef struct {
	const char *method, *path;
	void (*answer)(Site *site, HttpRequest *request);
	enum {
		ROUTE_OPEN,
		ROUTE_PAGE,
		ROUTE_GUARDED,
		ROUTE_LIMITED
	} access;
} Route;

/* The public site's, for /metrics on either. */
static Semaphore *public_admission;

const char *
site_internal_address(const McpService *service)
{
	return service->writer_key ? NULL :
				     config_text("ANNALS_MCP_INTERNAL_ADDR");
}

int
site_max_calls(void)
{
	gint64 given = config_int("ANNALS_MCP_CALLS");

	return (int)(given ? given :
			     2 * (config_int("ANNALS_MCP_POOL") +
				  config_int("ANNALS_QUERY_POOL")));
}

static ClientLimits
read_limits(gboolean internal)
{
	if (internal)
		return (ClientLimits){
			.per_minute = (int)config_int(
				"ANNALS_INTERNAL_RATE_PER_MINUTE"),
			.burst = (int)config_int("ANNALS_INTERNAL_RATE_BURST"),
			.at_once = G_MAXINT,
			.queries_at_once = G_MAXINT,
		};

	/* A client's share of the smaller pool is as its share of the other. */
	gint64 at_once = config_int("ANNALS_MCP_CALLS_PER_CLIENT");
	gint64 queries = at_once * config_int("ANNALS_QUERY_POOL") /
			 config_int("ANNALS_MCP_POOL");
	return (ClientLimits){
		.per_minute = (int)config_int("ANNALS_RATE_PER_MINUTE"),
		.burst = (int)config_int("ANNALS_RATE_BURST"),
		.at_once = (int)at_once,
		.queries_at_once = (int)MAX(queries, 1),
	};
}

Site *
site_new(const McpService *service, const SitePages *pages, SiteKind kind)
{
	Site *site = g_new0(Site, 1);

	site->service = service;
	site->pages = pages;
	site->internal = kind == SITE_INTERNAL;
	site->has_metrics = site->internal || !site_internal_address(service);
	site->hosts =
		config_text(site->internal ? "ANNALS_INTERNAL_ALLOWED_HOSTS" :
					     "ANNALS_ALLOWED_HOSTS");
	site->origins = config_text("ANNALS_ALLOWED_ORIGINS");
	site->key = config_text(service->writer_key ? service->writer_key :
						      "ANNALS_MCP_KEY");
	site->clients = clients_new(read_limits(site->internal));
	site->admission =
		semaphore_new(site->internal ? G_MAXINT : site_max_calls());
	site->max_wait =
		config_int("ANNALS_MCP_POOL_WAIT_SECONDS") * G_USEC_PER_SEC;
	if (!site->internal)
		public_admission = site->admission;
	return site;
}

void
site_free(Site *site)
{
	clients_free(site->clients);
	semaphore_free(site->admission);
	g_free(site);
}

static void
answer_health(G_GNUC_UNUSED Site *site, HttpRequest *request)
{
	http_say(request, MHD_HTTP_OK, "ok");
}

/* The reason is for the log alone: it names hosts, and anyone may ask. */
static void
answer_readiness(G_GNUC_UNUSED Site *site, HttpRequest *request)
{
	g_autoptr(GError) error = NULL;

	if (reader_probe(&error)) {
		http_say(request, MHD_HTTP_OK, "ready");
		return;
	}
	log_failure(LOG_LEVEL_WARN, "not_ready", error);
	http_say(request, MHD_HTTP_SERVICE_UNAVAILABLE,
		 "the database does not answer");
	http_set_retry_after(request, 1);
}

static void
answer_metrics(G_GNUC_UNUSED Site *site, HttpRequest *request)
{
	int running, waiting;

	semaphore_count(public_admission, &running, &waiting);
	metrics_write(request->reply);
	metrics_write_gauge(request->reply, "annals_requests_running",
			    "Requests that the public listener has admitted.",
			    running);
	metrics_write_gauge(request->reply, "annals_requests_waiting",
			    "Requests that wait for their turn.", waiting);
	request->status = MHD_HTTP_OK;
	request->content_type = "text/plain; version=0.0.4; charset=utf-8";
}

static void
admit(Site *site, HttpRequest *request, McpExchange *exchange, json_t *message)
{
	if (!semaphore_enter(site->admission, site->max_wait)) {
		http_say(request, MHD_HTTP_SERVICE_UNAVAILABLE,
			 "the server is busy: try again shortly");
		http_set_retry_after(request, 1);
		return;
	}
	mcp_answer(exchange, message);
	semaphore_leave(site->admission);
}

static void
admit_within_share(Site *site, HttpRequest *request, McpExchange *exchange,
		   json_t *message)
{
	const Tool *tool = mcp_called_tool(site->service, message);
	Semaphore *share = client_queries(request->state);

	/* A batch may hold anything. */
	if (json_is_array(message)) {
		client_charge(
			request->state,
			CLAMP(json_array_size(message), 1, MCP_MAX_BATCH) - 1);
	} else if (!tool || tool->access != TOOL_OWN_TRANSACTION) {
		admit(site, request, exchange, message);
		return;
	}
	if (!semaphore_enter(share, site->max_wait)) {
		http_say(request, MHD_HTTP_TOO_MANY_REQUESTS,
			 "this client has too many queries running");
		http_set_retry_after(request, 1);
		return;
	}
	admit(site, request, exchange, message);
	semaphore_leave(share);
}

static void
answer_mcp(Site *site, HttpRequest *request)
{
	const char *revision_header =
		http_header(request, "MCP-Protocol-Version");
	g_autofree char *revision =
		revision_header ? g_strstrip(g_strdup(revision_header)) : NULL;
	McpExchange exchange = {
		.service = site->service,
		.client = request->client,
		.revision = revision,
		.over_http = TRUE,
		.method_header = http_header(request, "Mcp-Method"),
		.name_header = http_header(request, "Mcp-Name"),
		.socket = request->socket,
		.reply = request->reply,
	};
	g_autoptr(json_t) message =
		mcp_parse(&exchange, request->body->str, request->body->len);

	if (message)
		admit_within_share(site, request, &exchange, message);
	if (!request->status) {
		request->status = exchange.status;
		request->content_type = "application/json";
	}
}

static void
answer_page(Site *site, HttpRequest *request)
{
	site->pages->answer(request);
}

static const Route page_route = { "GET", "a page", answer_page, ROUTE_PAGE };

static const Route routes[] = {
	{ "POST", "/mcp", answer_mcp, ROUTE_LIMITED },
	{ "GET", "/metrics", answer_metrics, ROUTE_GUARDED },
	{ "GET", "/healthz", answer_health, ROUTE_OPEN },
	{ "GET", "/readyz", answer_readiness, ROUTE_OPEN },
};

static const Route *
find_route(const Site *site, const HttpRequest *request)
{
	for (gsize i = 0; i < G_N_ELEMENTS(routes); i++)
		if (g_str_equal(routes[i].path, request->path) &&
		    (routes[i].answer != answer_metrics || site->has_metrics))
			return &routes[i];
	return site->pages && site->pages->has(request->path) ? &page_route :
								NULL;
}

static gboolean
check_method(const Route *route, HttpRequest *request)
{
	const char *method =
		g_str_equal(request->method, "HEAD") ? "GET" : request->method;

	if (g_str_equal(method, route->method))
		return TRUE;
	http_say(request, MHD_HTTP_METHOD_NOT_ALLOWED, "%s takes only %s",
		 route->path, route->method);
	http_set_header(request, MHD_HTTP_HEADER_ALLOW, route->method);
	return FALSE;
}

/*
 * Whether the request comes from one of our pages. Where any Host will do, that
 * proves nothing: a stranger can point a name of theirs at our address.
 */
static gboolean
is_own_origin(const Site *site, const char *host, const char *origin)
{
	const char *scheme_end = strstr(origin, "://");

	return site->pages && host && scheme_end &&
	       g_ascii_strcasecmp(scheme_end + 3, host) == 0 &&
	       !address_is_listed("*", site->hosts);
}

/* Both keep a web page from using its visitor's browser to reach us. */
static gboolean
check_host_and_origin(const Site *site, HttpRequest *request)
{
	const char *host = http_header(request, MHD_HTTP_HEADER_HOST);
	const char *origin = http_header(request, MHD_HTTP_HEADER_ORIGIN);

	if (!address_is_listed(host ? host : "", site->hosts))
		http_say(
			request, MHD_HTTP_FORBIDDEN,
			"this Host is not among the server's ANNALS_%sALLOWED_HOSTS",
			site->internal ? "INTERNAL_" : "");
	else if (origin && !address_is_listed(origin, site->origins) &&
		 !is_own_origin(site, host, origin))
		http_say(
			request, MHD_HTTP_FORBIDDEN,
			"this Origin is not among the server's ANNALS_ALLOWED_ORIGINS");
	return !request->status;
}

static void
digest(const char *text, guint8 out[DIGEST_SIZE])
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	gsize size = DIGEST_SIZE;

	g_checksum_update(checksum, (const guchar *)text, -1);
	g_checksum_get_digest(checksum, out, &size);
}

/* Digests are compared, all of them, so time tells nothing of the key. */
static gboolean
is_key(const char *offered, const char *key)
{
	guint8 a[DIGEST_SIZE], b[DIGEST_SIZE];
	volatile guint8 difference = 0;

	digest(offered, a);
	digest(key, b);
	for (gsize i = 0; i < DIGEST_SIZE; i++)
		difference |= a[i] ^ b[i];
	return difference == 0;
}

static gboolean
check_key(const Site *site, HttpRequest *request)
{
	static const char scheme[] = "Bearer ";
	const char *header =
		http_header(request, MHD_HTTP_HEADER_AUTHORIZATION);

	if (!site->key ||
	    (header &&
	     g_ascii_strncasecmp(header, scheme, strlen(scheme)) == 0 &&
	     is_key(header + strlen(scheme), site->key)))
		return TRUE;
	http_say(request, MHD_HTTP_UNAUTHORIZED,
		 "this server needs its key, as \"Authorization: Bearer KEY\"");
	http_set_header(request, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
	return FALSE;
}

/* Anyone can send these headers, so they count only where configured. */
static void
identify_behind_proxy(HttpRequest *request)
{
	const char *name = config_text("ANNALS_CLIENT_IP_HEADER");
	const char *value =
		http_header(request, name ? name : "X-Forwarded-For");

	if (!value || !*value ||
	    (!name && !config_bool("ANNALS_TRUST_FORWARDED")))
		return;

	/* A proxy that appends to a list puts what it saw last. */
	g_auto(GStrv) hops = g_strsplit(value, ",", 0);
	address_client_of_text(hops[name ? g_strv_length(hops) - 1 : 0],
			       request->client);
}

static gboolean
check_limits(const Site *site, HttpRequest *request)
{
	ClientExcess excess;
	int seconds;

	request->state = clients_enter(site->clients, request->client, &excess,
				       &seconds);
	if (request->state)
		return TRUE;
	http_say(request, MHD_HTTP_TOO_MANY_REQUESTS, "this client %s",
		 excess == CLIENT_TOO_FAST ? "sends requests too fast" :
					     "has too many requests running");
	http_set_retry_after(request, seconds);
	return FALSE;
}

static void
check_content_type(HttpRequest *request)
{
	static const char json[] = "application/json";
	const char *type = http_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);

	if (!type || strcspn(type, "; ") != strlen(json) ||
	    g_ascii_strncasecmp(type, json, strlen(json)) != 0)
		http_say(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
			 "the Content-Type must be %s", json);
}

static void
begin(HttpRequest *request, gpointer data)
{
	const Site *site = data;
	const Route *route = find_route(site, request);

	if (!site->internal)
		identify_behind_proxy(request);
	if (!route)
		http_say(request, MHD_HTTP_NOT_FOUND,
			 "no such page: MCP is at /mcp%s",
			 site->pages ? ", and the web reader at /" : "");
	else if (route->access == ROUTE_OPEN)
		check_method(route, request);
	else if (!check_host_and_origin(site, request) ||
		 !check_method(route, request) || route->access == ROUTE_PAGE ||
		 (route->access == ROUTE_GUARDED && !site->key))
		return;
	else if (check_limits(site, request) && check_key(site, request) &&
		 route->access == ROUTE_LIMITED)
		check_content_type(request);
}

static void
answer(HttpRequest *request, gpointer data)
{
	find_route(data, request)->answer(data, request);
}

/* MCP records its own refusals, which are those in JSON. */
static void
end(HttpRequest *request, G_GNUC_UNUSED gpointer data)
{
	g_clear_pointer(&request->state, client_leave);
	if (request->status)
		metrics_count_response(request->status);
	if (request->status >= MHD_HTTP_BAD_REQUEST &&
	    g_str_has_prefix(request->content_type, "text/"))
		log_request(
			"refusal",
			json_pack("{s:s,s:i,s:s%}", "client", request->client,
				  "status", request->status, "reason",
				  request->reply->str, request->reply->len - 1),
			NULL);
}

HttpHandler
site_handler(Site *site)
{
	return (HttpHandler){
		.begin = begin,
		.answer = answer,
		.end = end,
		.data = site,
		.max_body_size = mcp_max_message_size(),
		.size_setting = MCP_SIZE_SETTING,
		.behind_proxy = site->internal ||
				config_text("ANNALS_CLIENT_IP_HEADER") ||
				config_bool("ANNALS_TRUST_FORWARDED"),
	};
}
