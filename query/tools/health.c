/*
 * query/tools/health.c - the health tool
 */
#include "common/http/gate.h"
#include "common/json/rows.h"
#include "common/mcp/mcp.h"
#include "common/tool/call.h"
#include "common/version.h"

/* Whoever asks about health should not wait long to hear that it is poor. */
#define PROBE_MS 2000

static json_t *
probe_run(ToolCall *call, GError **error)
{
	static const char server_sql[] =
		"SELECT current_setting('server_version') AS postgresql,"
		"       pg_is_in_recovery() AS standby,"
		"       pg_last_xact_replay_timestamp() AS replayed_until";
	static const char freshness_sql[] =
		"SELECT (SELECT synced_at FROM code_history) AS history_synced_at,"
		"       (SELECT max(sent_at) FROM messages) AS newest_message_at";
	g_autoptr(json_t) result = json_object();
	json_t *database = json_put_object(result, "database");

	if (!result_put_query(database, call->db, server_sql, NULL, error) ||
	    (project_kind(call->project) == PROJECT_CORPUS &&
	     !result_put_query(json_put_object(result, "freshness"), call->db,
			       freshness_sql, NULL, error)))
		return NULL;
	if (!json_get_bool(database, "standby"))
		json_object_del(database, "replayed_until");
	return g_steal_pointer(&result);
}

static const ToolParam probe_params[] = {
	{ .name = "budget_ms", .type = PARAM_INT, .fallback = PROBE_MS }, { 0 }
};

/* A call within the call, so that its failure can be part of the answer. */
static const Tool probe_tool = { .name = "probe",
				 .params = probe_params,
				 .scope = TOOL_FOR_ANY_DATABASE,
				 .run = probe_run };

static void
put_pool(json_t *pools, const char *name, DbPool *pool)
{
	DbPoolUsage usage = db_pool_usage(pool);

	json_put(pools, name,
		 json_pack("{s:i,s:i,s:i,s:i}", "size", usage.size, "busy",
			   usage.busy, "idle", usage.idle, "waiting",
			   usage.waiting));
}

static void
put_limits(json_t *limits, const Project *project)
{
	static const char *const shown[][2] = {
		{ "call_timeout_seconds", "ANNALS_MCP_CALL_TIMEOUT_SECONDS" },
		{ "wait_seconds", "ANNALS_MCP_POOL_WAIT_SECONDS" },
		{ "rate_per_minute", "ANNALS_RATE_PER_MINUTE" },
		{ "rate_burst", "ANNALS_RATE_BURST" },
		{ "calls_per_client", "ANNALS_MCP_CALLS_PER_CLIENT" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(shown); i++)
		json_put_int(limits, shown[i][0],
			     project_int(project, shown[i][1]));
	json_put_int(limits, "calls", gate_max_calls(project));
	json_put_int(limits, "message_bytes", (gint64)mcp_max_message_size());
}

static json_t *
health_run(ToolCall *call, GError **error)
{
	g_autoptr(ToolCall) probe =
		tool_call_new(&probe_tool, NULL, FALSE, error);
	g_autoptr(GError) failure = NULL;

	probe->project = call->project;
	probe->for_stranger = call->for_stranger;
	g_autoptr(json_t) found = tool_call_run(probe, &failure);

	/* A script that runs "annals health" goes by its exit status. */
	if (!found && !call->resident) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return NULL;
	}

	json_t *result = json_pack("{s:b,s:s}", "ok", found != NULL, "version",
				   ANNALS_VERSION);
	if (found)
		json_object_update(result, found);
	else
		json_put_text(result, "error", failure->message);

	json_t *pools = json_put_object(result, "pools");
	put_pool(pools, "tools", project_pool(call->project, POOL_TOOLS));
	put_pool(pools, "query", project_pool(call->project, POOL_QUERY));
	put_limits(json_put_object(result, "limits"), call->project);
	return result;
}

const Tool health_tool = {
	.name = "health",
	.summary =
		"Check the database, how fresh its data is, and the limits in force.",
	.description =
		"Use it when other tools fail or are slow, or to learn whether recent commits and mail can be there yet.",
	.example = "annals health",
	.access = TOOL_NO_DATABASE,
	.scope = TOOL_FOR_ANY_DATABASE,
	.result =
		"ok:bool version:str error?:str "
		"database?:{postgresql:str standby:bool replayed_until?:str?} "
		"freshness?:{history_synced_at:str? newest_message_at:str?} "
		"pools:{*:{size:int busy:int idle:int waiting:int}} "
		"limits:{call_timeout_seconds:int wait_seconds:int rate_per_minute:int rate_burst:int calls_per_client:int calls:int message_bytes:int}",
	.run = health_run,
};
