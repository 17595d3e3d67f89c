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
#include "common/tool/call.h"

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
check_database(GError **error)
{
	DbPool *pool = tool_pool(TOOL_SNAPSHOT);
	Db *db = db_pool_take(pool, error);

	if (db)
		db_pool_return(pool, db);
	return db != NULL;
}

/*
 * A client hides why its server exited, but shows a tool's error. So while
 * there is no database, it is the calls that say so.
 */
static gboolean
serve_stdio(const McpService *service, GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (!check_database(&failure) &&
	    failure->code != ANNALS_ERROR_UNAVAILABLE) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return FALSE;
	}
	if (failure)
		log_failure(LOG_LEVEL_WARN, "not_ready", failure);
	mcp_serve_stdio(service);
	return TRUE;
}

gboolean
cli_serve(const McpService *service, const SitePages *pages,
	  const char *address, const json_t *args, GError **error)
{
	gboolean validate = json_get_bool(args, "validate");

	if (json_get_text(args, "listen"))
		address = json_get_text(args, "listen");
	if (!check_usage(args, error) || !log_open(error))
		return FALSE;
	signal(SIGPIPE, SIG_IGN);
	if (json_get_bool(args, "stdio") && !validate)
		return serve_stdio(service, error);
	if (!http_validate(service, address, error) || !check_database(error))
		return FALSE;
	if (!validate)
		return http_serve(service, pages, address, error);
	puts("The settings, the database's schema and the role are in order.");
	return TRUE;
}
