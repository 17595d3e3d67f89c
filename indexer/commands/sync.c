/*
 * indexer/commands/sync.c - annals-index sync and mail fetch
 */
#include "common/cli/command.h"
#include "common/error.h"
#include "common/model/embeddings.h"
#include "indexer/db/writer.h"
#include "indexer/embed/embed.h"
#include "indexer/links/links.h"
#include "indexer/progress.h"
#include "indexer/sources/jobs.h"
#include "indexer/sync/run.h"

#define SOURCE_PARAM                                                           \
	{                                                                      \
		.name = "source", .type = PARAM_TEXT, .positional = TRUE,      \
		.help = "Only this source."                                    \
	}

static gboolean
mail_fetch_run(const json_t *args, GError **error)
{
	const char *name = json_get_text(args, "source");
	g_autoptr(Db) db = writer_open(error);

	return db &&
	       (!json_get_bool(args, "again") || jobs_reset(db, name, error)) &&
	       sources_run(db, name, FALSE, error);
}

static const ToolParam mail_fetch_params[] = {
	SOURCE_PARAM,
	{ .name = "again",
	  .type = PARAM_BOOL,
	  .help = "Download every month and thread anew, to complete stored mail that lacks something." },
	{ 0 }
};

const Command mail_fetch_command = {
	.name = "mail fetch",
	.summary = "Download and import what is new in the lists' archives.",
	.params = mail_fetch_params,
	.run = mail_fetch_run,
};

/* Neither a run that is at it already nor the lack of pgvector is a failure. */
static gboolean
embed_if_wanted(Db *db, GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (!endpoint_is_configured(EMBED_SETTINGS) ||
	    embed_run(db, FALSE, &failure) ||
	    failure->code == ANNALS_ERROR_BUSY)
		return TRUE;
	if (failure->code == ANNALS_ERROR_NOT_FOUND) {
		progress_warn("%s", failure->message);
		return TRUE;
	}
	g_propagate_error(error, g_steal_pointer(&failure));
	return FALSE;
}

static void
warn_of(GError **failure)
{
	if (*failure)
		progress_warn("%s", (*failure)->message);
	g_clear_error(failure);
}

static gboolean
sync_run(const json_t *args, GError **error)
{
	g_autoptr(Db) db = writer_open(error);
	g_autoptr(GError) later = NULL;

	if (!db)
		return FALSE;

	/* Every step runs. The first failure is returned, the others shown. */
	gboolean ok =
		sources_run(db, json_get_text(args, "source"), TRUE, error);

	ok = links_run(db, FALSE, ok ? error : &later) && ok;
	warn_of(&later);
	ok = embed_if_wanted(db, ok ? error : &later) && ok;
	warn_of(&later);
	return ok;
}

const Command sync_command = {
	.name = "sync",
	.summary = "Bring the mail and the history up to date; meant for cron.",
	.description =
		"New mail and commits come first, then the backfill, then \"link\" and \"embed\". A source that fails "
		"does not stop the others, but the exit status is then 1. Runs may overlap.",
	.example = "annals-index sync --quiet",
	.params = (const ToolParam[]){ SOURCE_PARAM, { 0 } },
	.run = sync_run,
};
