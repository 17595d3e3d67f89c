/*
 * indexer/commands/status.c - annals-index status
 */
#include "indexer/status.h"

#include <stdio.h>

#include "common/cli/command.h"
#include "common/config/config.h"
#include "common/error.h"
#include "common/json/write.h"
#include "common/text/dates.h"
#include "common/tool/printer.h"
#include "indexer/db/writer.h"
#include "indexer/embed/embed.h"
#include "indexer/extracts/extracts.h"
#include "indexer/history/history.h"
#include "indexer/links/links.h"
#include "indexer/mail/store/upkeep.h"
#include "indexer/publish/publish.h"
#include "indexer/reviewer/reviewer.h"
#include "indexer/sources/sources.h"
#include "indexer/webhooks/work.h"

static json_t *
database_status(Db *db, GError **error)
{
	g_autoptr(PGresult) rows =
		db_query(db,
			 "SELECT current_database()::text,"
			 "       current_setting('server_version'),"
			 "       (SELECT max(version) FROM migrations),"
			 "       pg_database_size(current_database())",
			 NULL, error);
	if (!rows)
		return NULL;

	json_t *status = json_object();
	json_put_text(status, "name", db_get_text(rows, 0, 0));
	json_put_bool(status, "embedded",
		      project_is_embedded(project_in_use()));
	json_put_text(status, "data_dir", config_data_dir());
	json_put_text(status, "postgresql", db_get_text(rows, 0, 1));
	json_put_int(status, "schema", db_get_int(rows, 0, 2));
	json_put_int(status, "bytes", db_get_int(rows, 0, 3));
	return status;
}

static const struct {
	const char *name;
	StatusFunc *report;
} sections[] = {
	{ "database", database_status },
	{ "history", history_status },
	{ "mail", mail_status },
	{ "sources", sources_status },
	{ "jobs", jobs_status },
	{ "links", links_status },
	{ "embeddings", embeddings_status },
	{ "extraction", extraction_status },
	{ "reviews", reviewer_status },
	{ "webhooks", webhooks_status },
	{ "publishing", publishing_status },
};

static json_t *
gather(Db *db, GError **error)
{
	g_autoptr(json_t) status = json_object();

	for (gsize i = 0; i < G_N_ELEMENTS(sections); i++) {
		json_t *section = sections[i].report(db, error);

		if (!section)
			return NULL;
		json_put(status, sections[i].name, section);
	}
	return g_steal_pointer(&status);
}

static void
show(const json_t *status, gboolean as_json)
{
	if (as_json) {
		g_autoptr(GString) text = g_string_new(NULL);

		json_write(text, status, JSON_REPAIRED);
		puts(text->str);
	} else {
		g_autoptr(Printer) out = printer_open("auto", FALSE);

		print_outline(out, status);
	}
}

/* "90m", "36h", "2d"; a bare number is of days. */
static gboolean
parse_age(const char *text, gint64 *seconds, GError **error)
{
	static const char units[] = "smhdw";
	static const int sizes[] = { 1, 60, 3600, SECONDS_PER_DAY,
				     7 * SECONDS_PER_DAY };
	char *end;
	double count = g_ascii_strtod(text, &end);
	const char *unit = strchr(units, *end ? g_ascii_tolower(*end) : 'd');

	if (!g_ascii_isdigit(*text) || !unit || strlen(end) > 1 ||
	    count > 1e4 * SECONDS_PER_DAY / sizes[unit - units])
		return fail(
			error, ANNALS_ERROR_USAGE,
			"invalid --max-age \"%s\": an age is written as 90m, 36h or 2d",
			text);
	*seconds = (gint64)(count * sizes[unit - units]);
	return TRUE;
}

/* A monitor with the wrong data folder would otherwise pass for ever. */
static gboolean
check_in_use(const json_t *status, GError **error)
{
	if (!json_is_null(json_object_get(status, "sources")) ||
	    !json_is_null(json_object_get(status, "history")) ||
	    json_get_int(json_object_get(status, "mail"), "messages") > 0)
		return TRUE;
	return fail(
		error, ANNALS_ERROR_NOT_FOUND,
		"the database has no source, no history and no mail\n"
		"hint: Check ANNALS_DATA_DIR and ANNALS_DATABASE_URL, or run \"annals-index source add\".");
}

static gboolean
status_run(const json_t *args, GError **error)
{
	const char *age = json_get_text(args, "max_age");
	gboolean checks = age || json_get_bool(args, "check");
	gboolean reports = !checks || json_get_bool(args, "json");
	gint64 max_age = SECONDS_PER_DAY;

	if (age && !parse_age(age, &max_age, error))
		return FALSE;

	g_autoptr(Db) db = writer_open_existing(error);
	g_autoptr(json_t) status = db ? gather(db, error) : NULL;

	if (!status)
		return FALSE;
	if (reports)
		show(status, json_get_bool(args, "json"));
	return !checks || (check_in_use(status, error) &&
			   sources_check(db, max_age, error) &&
			   publishing_check(db, error));
}

static const ToolParam status_params[] = {
	{ .name = "json",
	  .type = PARAM_BOOL,
	  .help = "Print one JSON object." },
	{ .name = "check",
	  .type = PARAM_BOOL,
	  .help = "For monitoring: print nothing, or fail on a stale source, a missing month, an exhausted job or a publication that must be settled." },
	{ .name = "max_age",
	  .type = PARAM_TEXT,
	  .placeholder = "AGE",
	  .help = "When --check calls a source stale, as 90m, 36h or 2d. Default 1d." },
	{ 0 }
};

const Command status_command = {
	.name = "status",
	.summary = "Show what is loaded, its size, what waits and what failed.",
	.params = status_params,
	.run = status_run,
};
