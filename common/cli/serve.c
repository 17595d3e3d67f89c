/*
 * common/cli/serve.c - the checks at start-up, and the choice of transport
 */
#include "common/cli/serve.h"

#include <signal.h>
#include <stdio.h>

#include "common/config/config.h"
#include "common/error.h"
#include "common/http/serve.h"
#include "common/log/log.h"

/* The reader role may have 160, which leaves some for people and probes. */
#define MAX_CONNECTIONS 128

static gboolean
check_usage(const json_t *args, GError **error)
{
	if (json_get_bool(args, "stdio") && json_get_text(args, "listen"))
		return fail(error, ANNALS_ERROR_USAGE,
			    "--stdio and --listen exclude each other");
	if (config_int("ANNALS_MCP_POOL") + config_int("ANNALS_QUERY_POOL") >
	    MAX_CONNECTIONS)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"ANNALS_MCP_POOL and ANNALS_QUERY_POOL add up to more than %d\n"
			"hint: About twice the database's cores, in all, serves best.",
			MAX_CONNECTIONS);
	return TRUE;
}

/* Opening a connection checks the schema and the role. */
static gboolean
check_database(const Project *project, GError **error)
{
	DbPool *pool = project_pool(project, POOL_TOOLS);
	g_autoptr(GError) failure = NULL;
	Db *db = db_pool_take(pool, &failure);

	if (db) {
		db_pool_return(pool, db);
		return TRUE;
	}
	project_amend_hint(project, failure);
	if (!project_is_default(project))
		g_prefix_error(&failure, "project %s: ", project_name(project));
	g_propagate_error(error, g_steal_pointer(&failure));
	return FALSE;
}

/*
 * Only the first project is connected to now, and the others when they are
 * asked. Where there are others, it must not keep them from being served.
 *
 * A client hides why its server on stdio exited, but shows a tool's error. So
 * there too, while there is no database, it is the calls that say so.
 */
static gboolean
check_first(const GPtrArray *projects, gboolean on_stdio, GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (check_database(projects->pdata[0], &failure))
		return TRUE;
	if (projects->len > 1 ||
	    (on_stdio && failure->code == ANNALS_ERROR_UNAVAILABLE)) {
		log_failure(LOG_LEVEL_WARN, "not_ready", failure);
		return TRUE;
	}
	g_propagate_error(error, g_steal_pointer(&failure));
	return FALSE;
}

static gboolean
validate(const GPtrArray *projects, GError **error)
{
	for (guint i = 0; i < projects->len; i++)
		if (!check_database(projects->pdata[i], error))
			return FALSE;
	puts("The settings, the database's schema and the role are in order.");
	return TRUE;
}

static gboolean
open_logs(const GPtrArray *projects, GError **error)
{
	if (!log_open(error))
		return FALSE;
	for (guint i = 0; i < projects->len; i++)
		if (!log_open_audit(project_text(projects->pdata[i],
						 "ANNALS_AUDIT_LOG"),
				    error))
			return FALSE;
	return TRUE;
}

GPtrArray *
cli_served_projects(const McpService *service, GError **error)
{
	return service->only ?
		       projects_list(&(ProjectAccess){ .only = service->only },
				     NULL) :
		       projects_list_all(error);
}

gboolean
cli_serve(const McpService *service, const SitePages *pages,
	  const char *address, const json_t *args, GError **error)
{
	g_autoptr(GPtrArray) projects = cli_served_projects(service, error);

	if (json_get_text(args, "listen"))
		address = json_get_text(args, "listen");
	if (!projects || !check_usage(args, error) ||
	    !open_logs(projects, error))
		return FALSE;
	signal(SIGPIPE, SIG_IGN);
	if (json_get_bool(args, "validate"))
		return http_validate(service, address, error) &&
		       validate(projects, error);
	if (!json_get_bool(args, "stdio"))
		return http_validate(service, address, error) &&
		       check_first(projects, FALSE, error) &&
		       http_serve(service, pages, address, error);
	if (!check_first(projects, TRUE, error))
		return FALSE;
	mcp_serve_stdio(service);
	return TRUE;
}
