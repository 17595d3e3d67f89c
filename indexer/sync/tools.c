/*
 * indexer/sync/tools.c - the tools add_source, remove_source, list_sources
 * and ingest_status
 */
#include "common/error.h"
#include "common/json/rows.h"
#include "common/tool/graph.h"
#include "common/tool/tool.h"
#include "indexer/embed/embed.h"
#include "indexer/extracts/extracts.h"
#include "indexer/history/history.h"
#include "indexer/sources/jobs.h"
#include "indexer/sources/sources.h"
#include "indexer/sync/config.h"

#define SOURCE_PARAMS                                                          \
	{ .name = "kind",                                                      \
	  .type = PARAM_CHOICE,                                                \
	  .required = TRUE,                                                    \
	  .no_fallback = TRUE,                                                 \
	  .choices = (const char *const[]){ SOURCE_LIST, NULL },               \
	  .help = "What it is." },                                             \
	{                                                                      \
		.name = "name", .type = PARAM_TEXT, .required = TRUE,          \
		.help = "The list's name, such as pgsql-hackers."              \
	}

#define SQL_QUEUED                                                             \
	" FROM jobs j JOIN sources s ON s.id = j.source_id"                    \
	" WHERE s.name = $1 AND j.state IN ('queued', 'failed')"

/* The arguments as "source add" names them. */
static json_t *
command_arguments(const ToolCall *call)
{
	json_t *args = json_copy(call->args), *seeds = json_array(), *seed;
	gsize i;

	json_array_foreach(tool_arg_json(call, "seed_threads"), i, seed)
		json_array_append(seeds, json_object_get(seed, "message_id"));
	json_put(args, "seed", seeds);
	if (tool_has_arg(call, "months"))
		json_object_set(args, "month", json_object_get(args, "months"));
	return args;
}

static json_t *
add_source_run(ToolCall *call, GError **error)
{
	static const char sql[] =
		"SELECT json_build_object('id', id, 'kind', kind, 'name', name, 'config', config)"
		"         AS source, (SELECT count(*)" SQL_QUEUED
		") AS jobs_queued,"
		"       ARRAY(SELECT concat_ws(' ', j.kind, nullif(j.key, ''))" SQL_QUEUED
		"              ORDER BY j.id LIMIT 20) AS queued,"
		"       (config -> 'seed_threads')::json AS \"seed_threads?\","
		"       'The next \"annals-index sync\" finds its months and fetches them;"
		" ingest_status shows the progress.' AS next"
		"  FROM sources WHERE name = $1";
	const char *name = tool_arg_text(call, "name");
	g_autoptr(json_t) args = command_arguments(call);
	g_autoptr(json_t) config = source_config_of_list(args, error);
	g_autoptr(json_t) result = json_object();
	gint64 now;

	if (!config ||
	    !source_add(call->db, SOURCE_LIST, name, config, error) ||
	    !jobs_queue_sources(call->db, name, FALSE, &now, error) ||
	    !result_put_query(result, call->db, sql, DB_PARAMS(db_text(name)),
			      error))
		return NULL;
	return g_steal_pointer(&result);
}

const Tool add_source_tool = {
	.name = "add_source",
	.summary = "Queue a mailing list to be fetched.",
	.description =
		"Without months or seed threads, the whole archive. Adding it again changes what is wanted, and fetches nothing twice.",
	.params =
		(const ToolParam[]){
			SOURCE_PARAMS,
			{ .name = "url",
			  .type = PARAM_TEXT,
			  .help = "Its archive, unless a profile knows it." },
			{ .name = "months",
			  .type = PARAM_TEXTS,
			  .help = "Only these, as YYYY-MM." },
			{ .name = "from",
			  .type = PARAM_TEXT,
			  .help = "The first month, as YYYY-MM." },
			{ .name = "to",
			  .type = PARAM_TEXT,
			  .help = "The last month." },
			{ .name = "seed_threads",
			  .type = PARAM_JSON,
			  .shape = "[{message_id:str topic?:str}]",
			  .help = "Threads to fetch whole, whatever their months." },
			{ .name = "follow",
			  .type = PARAM_BOOL,
			  .help = "Keep fetching new mail too." },
			{ 0 } },
	.access = TOOL_READ_WRITE,
	.effect = TOOL_ADDS,
	.result =
		"source:{id:int kind:str name:str config:any} jobs_queued:int queued:[str]"
		" seed_threads?:any next:str",
	.run = add_source_run,
};

static json_t *
remove_source_run(ToolCall *call, GError **error)
{
	static const char sql[] =
		"SELECT json_build_object('id', id, 'kind', kind, 'name', name, 'enabled', false)"
		"         AS source, (SELECT count(*)" SQL_QUEUED
		") AS jobs_cancelled"
		"  FROM sources WHERE name = $1 AND kind = '" SOURCE_LIST "'";
	const char *name = tool_arg_text(call, "name");
	g_autoptr(json_t) result = json_object();

	if (!result_put_query(result, call->db, sql, DB_PARAMS(db_text(name)),
			      error))
		return NULL;
	if (json_object_size(result) == 0)
		return fail_null(error, ANNALS_ERROR_NOT_FOUND,
				 "there is no list \"%s\"\n"
				 "hint: list_sources shows them.",
				 name);
	if (!source_remove(call->db, name, error))
		return NULL;
	return g_steal_pointer(&result);
}

const Tool remove_source_tool = {
	.name = "remove_source",
	.summary = "Stop fetching a mailing list.",
	.description = "Its mail is kept.",
	.params = (const ToolParam[]){ SOURCE_PARAMS, { 0 } },
	.access = TOOL_READ_WRITE,
	.effect = TOOL_DESTROYS,
	.result =
		"source:{id:int kind:str name:str enabled:bool} jobs_cancelled:int",
	.run = remove_source_run,
};

static gboolean
put_section(json_t *result, const char *key, StatusFunc *report, Db *db,
	    GError **error)
{
	json_t *section = report(db, error);

	if (section)
		json_put(result, key, section);
	return section != NULL;
}

static json_t *
list_sources_run(ToolCall *call, GError **error)
{
	g_autoptr(json_t) result = json_object();

	if (!put_section(result, "sources", sources_list, call->db, error) ||
	    !put_section(result, "history", history_status, call->db, error))
		return NULL;
	json_put(
		result, "available",
		json_pack(
			"{s:s,s:s,s:s}", "mode", "any", "mailing_lists",
			"Any list that add_source has a url for, or that a profile knows.",
			"code",
			"One repository, which the operator loads with \"annals-index history build\"."));
	return g_steal_pointer(&result);
}

const Tool list_sources_tool = {
	.name = "list_sources",
	.summary =
		"List the mailing lists and the repository that are followed.",
	.description = "Each comes with the count of its jobs.",
	.result =
		"sources:[any] history:any available:{mode:str mailing_lists:str code:str}",
	.run = list_sources_run,
};

#define COUNT_IN(state) "count(*) FILTER (WHERE state = '" state "') AS " state

static json_t *
ingest_status_run(ToolCall *call, GError **error)
{
	/* clang-format off */
	static const char sql[] =
		"SELECT " JSON_ROWS("SELECT kind, " COUNT_IN("queued") ", " COUNT_IN("running") ", "
			COUNT_IN("done") ", " COUNT_IN("failed") ", " COUNT_IN("cancelled") ","
			" coalesce((array_agg(error ORDER BY started_at DESC)"
			"           FILTER (WHERE error IS NOT NULL))[:3], '{}') AS recent_errors"
			" FROM jobs GROUP BY kind ORDER BY kind") " AS jobs,"
		" json_build_object('lists', " JSON_ROWS(
			"SELECT list, coalesce((s.config ->> 'follow')::boolean, false) AS follow,"
			"       coalesce(s.enabled, false) AS enabled, coalesce(m.months, 0) AS months"
			"  FROM (SELECT list, count(*) AS months FROM list_totals t,"
			"               generate_series(date_trunc('month', first_at AT TIME ZONE 'UTC'),"
			"                               last_at AT TIME ZONE 'UTC', '1 month') month"
			"         WHERE (SELECT true FROM messages WHERE list = t.list"
			"                   AND sent_at >= month AT TIME ZONE 'UTC'"
			"                   AND sent_at < (month + '1 month') AT TIME ZONE 'UTC'"
			"                 ORDER BY sent_at LIMIT 1) GROUP BY list) m"
			"  FULL JOIN (SELECT name AS list, * FROM sources WHERE kind = '" SOURCE_LIST "') s"
			" USING (list) ORDER BY list") ","
		"  'months', " JSON_ROWS(
			"SELECT s.name AS list, j.key AS month, j.state, j.error, j.messages,"
			"       json_build_object('attempts', j.attempts) AS stats"
			"  FROM jobs j JOIN sources s ON s.id = j.source_id WHERE j.kind = 'month'"
			" ORDER BY j.key DESC, s.name LIMIT 24") ","
		"  'seed_threads', " JSON_ROWS(
			"SELECT key AS message_id, state, error FROM jobs WHERE kind = 'thread' ORDER BY id") ","
		"  'messages', counted('messages'), 'threads', counted('threads'),"
		"  'authors', counted('authors'), 'patches', counted('patches'),"
		"  'anchors', (SELECT coalesce(json_object_agg(split_part(name, ' ', 2), count ORDER BY name), '{}')"
		"                FROM counts WHERE name LIKE 'anchors %' AND count > 0)) AS mail";
	/* clang-format on */
	g_autoptr(json_t) result = json_object();

	if (!result_put_query(result, call->db, sql, NULL, error) ||
	    !put_section(result, "embeddings", embeddings_status, call->db,
			 error) ||
	    !put_section(result, "extraction", extraction_status, call->db,
			 error) ||
	    !put_section(json_put_object(result, "code"), "history",
			 history_status, call->db, error) ||
	    !graph_put_status(result, call->db, error))
		return NULL;
	return g_steal_pointer(&result);
}

const Tool ingest_status_tool = {
	.name = "ingest_status",
	.summary = "Show how far fetching, embedding and extraction have come.",
	.description = "Also gives the latest errors of each kind of job.",
	.result =
		"jobs:[any] mail:any embeddings:any extraction:any code:{history:any} graph:any",
	.run = ingest_status_run,
};
