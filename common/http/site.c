/*
 * common/http/site.c - routes, access, and admission to MCP
 */
#include "common/http/site.h"

#include "common/error.h"
#include "common/http/gate.h"
#include "common/log/log.h"
#include "common/project/reader.h"
#include "common/span.h"
#include "common/tool/metrics.h"

#define PROJECT_PREFIX "/p/"

/* How long a browser may remember the answer to its preflight. */
#define PREFLIGHT_SECONDS "600"

struct Site {
	const McpService *service;
	const SitePages *pages;
	gboolean internal, has_metrics;
	const char *hosts, *origins;

	/*
	 * Only a request's body tells which project it is for. Until then, and
	 * for good if no project takes it, it counts against this gate.
	 */
	Gate *entrance;

	atomic_uint last_ready; /* the place of a project in their list */

	GMutex lock;
	GHashTable *gates; /* by Project; that of NULL is for calls of none */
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

/* What the site keeps of a request, as its "state". */
typedef struct {
	const Route *route;
	const SiteFolder *folder; /* or NULL */
	const char *path;	  /* what follows /p/NAME, or all of it */
	gboolean names_project;
	ProjectAccess caller;
	char *login; /* "USER:KEY", if that is where caller.key points */
	const Project *project; /* whose request it is in the logs, or NULL */
	Client *client;		/* at the entrance, or at a project's gate */
	gint64 admitted;	/* when a folder was given the request; or 0 */
} Visit;

/* For /metrics on either site. */
static Site *public_site;

const char *
site_internal_address(const McpService *service)
{
	return service->writer_key ? NULL :
				     config_text("ANNALS_MCP_INTERNAL_ADDR");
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
	site->entrance = gate_new(service->only, site->internal);
	site->gates = g_hash_table_new_full(NULL, NULL, NULL,
					    (GDestroyNotify)gate_free);
	g_mutex_init(&site->lock);
	if (!site->internal)
		public_site = site;
	return site;
}

void
site_free(Site *site)
{
	gate_free(site->entrance);
	g_hash_table_unref(site->gates);
	g_mutex_clear(&site->lock);
	g_free(site);
}

static Gate *
gate_of(Site *site, const Project *project)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&site->lock);
	Gate *gate = g_hash_table_lookup(site->gates, project);

	if (!gate) {
		gate = gate_new(project, site->internal);
		g_hash_table_insert(site->gates, (gpointer)project, gate);
	}
	return gate;
}

static void
answer_health(G_GNUC_UNUSED Site *site, HttpRequest *request)
{
	http_say(request, MHD_HTTP_OK, "ok");
}

/*
 * One project will do, or a balancer would take the healthy ones away too. The
 * one that answered last is asked first, since one that is down may take longer
 * to fail than a balancer waits. The reason is for the log alone: it names
 * hosts, and anyone may ask.
 */
static void
answer_readiness(Site *site, HttpRequest *request)
{
	g_autoptr(GPtrArray) projects = projects_list(
		&(ProjectAccess){ .only = site->service->only }, NULL);

	for (guint i = 0, first = site->last_ready; i < projects->len; i++) {
		g_autoptr(GError) error = NULL;
		guint place = (first + i) % projects->len;

		if (reader_probe(projects->pdata[place], POOL_PROBE, &error)) {
			site->last_ready = place;
			http_say(request, MHD_HTTP_OK, "ready");
			return;
		}
		log_failure(LOG_LEVEL_WARN, "not_ready", error);
	}
	http_say(request, MHD_HTTP_SERVICE_UNAVAILABLE,
		 "the database does not answer");
	http_set_retry_after(request, 1);
}

static void
answer_metrics(Site *site, HttpRequest *request)
{
	int running = 0, waiting = 0;
	GHashTableIter gates;
	gpointer gate;

	g_mutex_lock(&public_site->lock);
	g_hash_table_iter_init(&gates, public_site->gates);
	while (g_hash_table_iter_next(&gates, NULL, &gate))
		gate_count(gate, &running, &waiting);
	g_mutex_unlock(&public_site->lock);

	metrics_write(request->reply);
	metrics_write_gauge(request->reply, "annals_requests_running",
			    "Requests that the public listener has admitted.",
			    running);
	metrics_write_gauge(request->reply, "annals_requests_waiting",
			    "Requests that wait for their turn.", waiting);
	if (site->service->write_metrics)
		site->service->write_metrics(request->reply,
					     site->service->only);
	request->status = MHD_HTTP_OK;
	request->content_type = "text/plain; version=0.0.4; charset=utf-8";
}

static void
ask_for_key(HttpRequest *request)
{
	const Visit *visit = request->state;
	gboolean takes_login = visit->folder != NULL;

	http_say(request, MHD_HTTP_UNAUTHORIZED,
		 "this %s needs its key, as \"Authorization: Bearer KEY\"%s",
		 visit->names_project ? "project" : "server",
		 takes_login ? " or as the password of any user" : "");
	http_set_header(request, MHD_HTTP_HEADER_WWW_AUTHENTICATE,
			takes_login ? "Basic realm=\"annals\"" : "Bearer");
}

/*
 * The project whose limits a message falls under. What calls none must not wait
 * behind the default's calls, unless that is all that the server has.
 */
static const Project *
limiting_project(const McpExchange *exchange, const json_t *message)
{
	const Project *project = mcp_called_project(exchange, message);

	return project || !projects_only_default() ?
		       project :
		       project_find(&exchange->caller, NULL, NULL);
}

/* Moves the request from the entrance to a project's gate. */
static gboolean
pass_on(HttpRequest *request, Gate *gate)
{
	Visit *visit = request->state;
	Client *client = gate_enter(gate, request);

	if (!client)
		return FALSE;
	client_charge(visit->client, -1);
	client_leave(visit->client);
	visit->client = client;
	return TRUE;
}

/* A batch waits with its first message. The others count against the rates. */
static gboolean
charge_batch(Site *site, HttpRequest *request, const McpExchange *exchange,
	     const json_t *batch)
{
	const Visit *visit = request->state;

	for (gsize i = 1; i < MIN(json_array_size(batch), MCP_MAX_BATCH); i++) {
		const Project *project =
			limiting_project(exchange, json_array_get(batch, i));

		if (project == visit->project) {
			client_charge(visit->client, 1);
			continue;
		}

		Client *client = gate_enter(gate_of(site, project), request);
		if (!client)
			return FALSE;
		client_leave(client);
	}
	return TRUE;
}

/* Whether the default project exists, and only its key keeps the caller out. */
static gboolean
is_default_locked(const ProjectAccess *caller)
{
	const Project *project =
		project_find(&(ProjectAccess){ 0 }, NULL, NULL);

	return project && !access_has_key(caller, project);
}

static void
admit(Site *site, HttpRequest *request, McpExchange *exchange, json_t *message)
{
	Visit *visit = request->state;
	const json_t *first =
		json_is_array(message) ? json_array_get(message, 0) : message;
	const Tool *tool = mcp_called_tool(site->service, message);

	/* A batch may hold anything. */
	gboolean has_sql = json_is_array(message) ||
			   (tool && tool->access == TOOL_OWN_TRANSACTION);

	visit->project = limiting_project(exchange, first);
	if (!visit->project && mcp_calls_default(site->service, first) &&
	    is_default_locked(&visit->caller)) {
		ask_for_key(request);
		return;
	}

	Gate *gate = gate_of(site, visit->project);
	if (pass_on(request, gate) &&
	    charge_batch(site, request, exchange, message) &&
	    gate_admit(gate, visit->client, has_sql, request)) {
		mcp_answer(exchange, message);
		gate_release(gate, visit->client, has_sql);
	}
}

static void
answer_mcp(Site *site, HttpRequest *request)
{
	const Visit *visit = request->state;
	const char *revision_header =
		http_header(request, "MCP-Protocol-Version");
	g_autofree char *revision =
		revision_header ? g_strstrip(g_strdup(revision_header)) : NULL;
	McpExchange exchange = {
		.service = site->service,
		.set = site->service->set,
		.client = request->client,
		.caller = visit->caller,
		.revision = revision,
		.no_feedback = site->internal ||
			       g_strcmp0(http_argument(request, "feedback"),
					 "off") == 0,
		.over_http = TRUE,
		.method_header = http_header(request, "Mcp-Method"),
		.name_header = http_header(request, "Mcp-Name"),
		.socket = request->socket,
		.reply = request->reply,
	};
	const char *set = http_argument(request, "tools");
	g_autoptr(GError) error = NULL;

	if (set && !tool_set_find(set, &exchange.set, &error)) {
		http_say(request, MHD_HTTP_BAD_REQUEST, "%s", error->message);
		return;
	}

	g_autoptr(json_t) message =
		mcp_parse(&exchange, request->body->str, request->body->len);

	if (message)
		admit(site, request, &exchange, message);
	if (!request->status) {
		request->status = exchange.status;
		request->content_type = "application/json";
	}
}

static void
answer_page(Site *site, HttpRequest *request)
{
	const Visit *visit = request->state;

	site->pages->answer(request, visit->path);
}

json_t *
site_call_tool(const HttpRequest *request, const Tool *tool, json_t *arguments,
	       GError **error)
{
	const Visit *visit = request->state;
	McpExchange exchange = {
		.set = TOOL_SET_ALL,
		.client = request->client,
		.caller = visit->caller,
		.over_http = TRUE,
		.socket = request->socket,
		.started = visit->admitted,
	};

	return mcp_run_tool(&exchange, tool, arguments, error);
}

static guint
status_of(const GError *failure)
{
	switch (failure->domain == ANNALS_ERROR ? failure->code :
						  ANNALS_ERROR_SYSTEM) {
	case ANNALS_ERROR_USAGE:
	case ANNALS_ERROR_INVALID:
	case ANNALS_ERROR_LIMIT:
		return MHD_HTTP_BAD_REQUEST;
	case ANNALS_ERROR_FORBIDDEN:
		return MHD_HTTP_FORBIDDEN;
	case ANNALS_ERROR_NOT_FOUND:
		return MHD_HTTP_NOT_FOUND;
	case ANNALS_ERROR_BUSY:
	case ANNALS_ERROR_CANCELLED:
	case ANNALS_ERROR_UNAVAILABLE:
		return MHD_HTTP_SERVICE_UNAVAILABLE;
	default:
		return MHD_HTTP_INTERNAL_SERVER_ERROR;
	}
}

static void
answer_folder(Site *site, HttpRequest *request)
{
	Visit *visit = request->state;
	const SiteFolder *folder = visit->folder;
	g_autoptr(GError) error = NULL;

	visit->project = project_find(&visit->caller, NULL, &error);
	if (!visit->project && is_default_locked(&visit->caller)) {
		ask_for_key(request);
		return;
	}

	Gate *gate = gate_of(site, visit->project);

	if (!error && pass_on(request, gate) &&
	    gate_admit(gate, visit->client, FALSE, request)) {
		visit->admitted = g_get_monotonic_time();
		folder->answer(request, visit->path + strlen(folder->prefix),
			       &error);
		gate_release(gate, visit->client, FALSE);
	}
	if (!error)
		return;
	http_say(request, status_of(error), "%s", error->message);
	if (request->status == MHD_HTTP_SERVICE_UNAVAILABLE)
		http_set_retry_after(request, 1);
}

static const Route folder_route = { "GET", "this path", answer_folder,
				    ROUTE_LIMITED };
static const Route posted_folder_route = { "POST", "this path", answer_folder,
					   ROUTE_LIMITED };
static const Route page_route = { "GET", "a page", answer_page, ROUTE_PAGE };

static const Route routes[] = {
	{ "POST", "/mcp", answer_mcp, ROUTE_LIMITED },
	{ "GET", "/metrics", answer_metrics, ROUTE_GUARDED },
	{ "GET", "/healthz", answer_health, ROUTE_OPEN },
	{ "GET", "/readyz", answer_readiness, ROUTE_OPEN },
};

static const SiteFolder *
find_folder(const Site *site, const char *path)
{
	for (const SiteFolder *const *folder = site->service->folders;
	     folder && *folder; folder++)
		if (g_str_has_prefix(path, (*folder)->prefix) &&
		    (site->pages || !(*folder)->needs_pages))
			return *folder;
	return NULL;
}

/* Of those in the table, a project has only MCP. */
static const Route *
find_route(const Site *site, const SiteFolder *folder, const char *path,
	   gboolean of_project)
{
	for (gsize i = 0; i < G_N_ELEMENTS(routes); i++)
		if (g_str_equal(routes[i].path, path) &&
		    (!of_project || routes[i].answer == answer_mcp) &&
		    (routes[i].answer != answer_metrics || site->has_metrics))
			return &routes[i];
	if (folder)
		return folder->is_posted_to &&
				       g_str_equal(path, folder->prefix) ?
			       &posted_folder_route :
			       &folder_route;
	return site->pages && site->pages->has(path) ? &page_route : NULL;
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

/*
 * Lets a page of a listed origin read the response. Its browser first asks
 * whether it may, with OPTIONS and without the key; that is answered here.
 */
static gboolean
allow_other_origin(const Route *route, HttpRequest *request)
{
	const char *origin = http_header(request, MHD_HTTP_HEADER_ORIGIN);
	const char *wanted =
		http_header(request, "Access-Control-Request-Headers");

	if (!origin || route->answer != answer_mcp)
		return TRUE;
	http_set_header(request, "Access-Control-Allow-Origin", origin);
	http_set_header(request, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ORIGIN);
	if (!g_str_equal(request->method, "OPTIONS")) {
		http_set_header(request, "Access-Control-Expose-Headers",
				"Retry-After, WWW-Authenticate");
		return TRUE;
	}

	/* Clients add headers of their own, and none can do harm here. */
	http_set_header(request, "Access-Control-Allow-Methods", route->method);
	http_set_header(
		request, "Access-Control-Allow-Headers",
		wanted ?
			wanted :
			"Authorization, Content-Type, MCP-Protocol-Version, Mcp-Method, Mcp-Name");
	http_set_header(request, "Access-Control-Max-Age", PREFLIGHT_SECONDS);
	request->status = MHD_HTTP_NO_CONTENT;
	return FALSE;
}

/* What follows that scheme in the Authorization header; or NULL. */
static const char *
credentials(const HttpRequest *request, const char *scheme)
{
	const char *header =
		http_header(request, MHD_HTTP_HEADER_AUTHORIZATION);

	return header && g_ascii_strncasecmp(header, scheme, strlen(scheme)) ==
				       0 ?
		       header + strlen(scheme) :
		       NULL;
}

/*
 * b4 and feed readers can only log in. No other route takes a login, because a
 * browser that has once given one repeats it unasked.
 */
static const char *
offered_key(Visit *visit, const HttpRequest *request)
{
	const char *encoded = credentials(request, "Basic ");
	gsize size = 0;

	if (!encoded || !visit->folder)
		return credentials(request, "Bearer ");

	g_autofree guchar *decoded = g_base64_decode(encoded, &size);

	visit->login = span_dup((Span){ (const char *)decoded, size });

	const char *colon = strchr(visit->login, ':');

	return colon ? colon + 1 : NULL;
}

/* Whoever may use some project gets in, and is then kept from the others. */
static gboolean
opens_any_project(const ProjectAccess *caller)
{
	if (caller->only)
		return access_has_key(caller, caller->only);
	if (project_find(caller, NULL, NULL))
		return TRUE;

	g_autoptr(GPtrArray) projects = projects_list(caller, NULL);
	return projects->len > 0;
}

static gboolean
check_key(const Site *site, HttpRequest *request)
{
	const Visit *visit = request->state;

	if (visit->route->access == ROUTE_GUARDED ?
		    access_has_key(&visit->caller, site->service->only) :
		    opens_any_project(&visit->caller))
		return TRUE;
	ask_for_key(request);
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
	Visit *visit = request->state;

	visit->client = gate_enter(site->entrance, request);
	return visit->client != NULL;
}

/*
 * A project that has a key is found here without it: its pages must load, to
 * ask for the key. The refusal lists only what the caller's key opens, and is
 * rationed as any guess at a key is.
 */
static gboolean
check_project(const Site *site, HttpRequest *request, const char *name)
{
	Visit *visit = request->state;
	const ProjectAccess keyless = { .only = site->service->only };
	Project *project =
		name ? project_find(&keyless, name, NULL) : keyless.only;
	g_autoptr(GError) error = NULL;

	if (name && !project) {
		if (!check_limits(site, request))
			return FALSE;
		project = project_find(&visit->caller, name, &error);
		g_clear_pointer(&visit->client, client_leave);
	}
	if (error)
		http_say(request, MHD_HTTP_NOT_FOUND, "%s", error->message);
	visit->project = visit->caller.only = project;
	return !error;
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

/* A path without the base is served too, for probes and clients on this host.
 */
static const char *
without_base_path(const char *path)
{
	const char *base = config_text("ANNALS_BASE_PATH");
	const char *rest = base && g_str_has_prefix(path, base) ?
				   path + strlen(base) :
				   path;

	return *rest == '/' ? rest : path;
}

/* Returns the NAME of a path under /p/NAME, for the caller to free; or NULL. */
static char *
split_path(const char *path, const char **rest)
{
	*rest = path;
	if (!g_str_has_prefix(path, PROJECT_PREFIX))
		return NULL;

	const char *name = path + strlen(PROJECT_PREFIX);
	gsize size = strcspn(name, "/");

	*rest = name[size] ? name + size : "/";
	return g_strndup(name, size);
}

static void
begin(HttpRequest *request, gpointer data)
{
	const Site *site = data;
	const char *writer_key = site->service->writer_key;
	Visit *visit = request->state = g_new0(Visit, 1);
	g_autofree char *name =
		split_path(without_base_path(request->path), &visit->path);
	const SiteFolder *folder = find_folder(site, visit->path);
	const Route *route =
		find_route(site, folder, visit->path, name != NULL);

	visit->names_project = name != NULL;
	visit->folder = folder;
	visit->route = route;
	visit->caller = (ProjectAccess){
		.only = site->service->only,
		.key_setting = writer_key ? writer_key : "ANNALS_MCP_KEY",
		.key = offered_key(visit, request),
	};
	if (!site->internal)
		identify_behind_proxy(request);
	if (!route)
		http_say(request, MHD_HTTP_NOT_FOUND,
			 "no such page: MCP is at /mcp%s",
			 site->pages ? ", and the web reader at /" : "");
	else if (route->access == ROUTE_OPEN)
		check_method(route, request);
	else if (!check_host_and_origin(site, request) ||
		 !allow_other_origin(route, request) ||
		 !check_method(route, request) ||
		 !check_project(site, request, name) ||
		 route->access == ROUTE_PAGE ||
		 (route->access == ROUTE_GUARDED &&
		  !project_text(visit->project, visit->caller.key_setting)))
		return;
	else if (check_limits(site, request) && check_key(site, request) &&
		 route->answer == answer_mcp)
		check_content_type(request);
}

static void
answer(HttpRequest *request, gpointer data)
{
	const Visit *visit = request->state;

	visit->route->answer(data, request);
}

/* MCP records its own refusals, which are those in JSON. */
static void
end(HttpRequest *request, G_GNUC_UNUSED gpointer data)
{
	g_autofree Visit *visit = g_steal_pointer(&request->state);
	const Project *project = visit ? visit->project : NULL;

	if (visit)
		g_free(visit->login);
	if (visit && visit->client)
		client_leave(visit->client);
	if (request->status)
		metrics_count_response(request->status);
	if (request->status < MHD_HTTP_BAD_REQUEST ||
	    !g_str_has_prefix(request->content_type, "text/"))
		return;

	/*
	 * After a quote may come the caller's words, or projects' names. A
	 * folder's own reasons may have them anywhere.
	 */
	const char *reason = request->reply->str;
	gsize size = request->status == MHD_HTTP_NOT_FOUND ?
			     strcspn(reason, "\"\n") :
			     request->reply->len - 1;

	if (visit && visit->admitted) {
		reason = MHD_get_reason_phrase_for(request->status);
		size = strlen(reason);
	}
	log_request(project_text(project, "ANNALS_AUDIT_LOG"), "refusal",
		    json_pack("{s:s,s:s*,s:i,s:s%}", "client", request->client,
			      "project", project ? project_name(project) : NULL,
			      "status", request->status, "reason", reason,
			      size),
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
