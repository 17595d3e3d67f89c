/*
 * query/server/health.c - the health tool
 */
#include "common/tool/printer.h"

static json_t *
health_run(ToolCall *call, GError **error)
{
	g_autoptr(PGresult) rows =
		db_query(call->db, "SELECT current_setting('server_version')",
			 NULL, error);

	return rows ? json_pack("{s:s}", "postgresql",
				db_get_text(rows, 0, 0)) :
		      NULL;
}

const Tool health_tool = {
	.name = "health",
	.summary = "Check that the database answers.",
	.description = "Call it when other tools fail.",
	.example = "annals health",
	.result = "postgresql:str",
	.run = health_run,
};
