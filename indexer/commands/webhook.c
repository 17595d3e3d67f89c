/*
 * indexer/commands/webhook.c - annals-index webhook serve and webhook work
 */
#include "common/cli/command.h"
#include "common/error.h"
#include "indexer/db/writer.h"
#include "indexer/webhooks/serve.h"
#include "indexer/webhooks/work.h"

static gboolean
require_setting(const char *name, const char *what, GError **error)
{
	return config_text(name) ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "%s is not set\nhint: Set it to %s.", name, what);
}

static gboolean
check_settings(GError **error)
{
	return require_setting("ANNALS_GITHUB_REPOSITORY",
			       "the repository on GitHub, as OWNER/NAME",
			       error);
}

static gboolean
serve_run(const json_t *args, GError **error)
{
	const char *address = json_get_text(args, "listen");

	if (!require_setting("ANNALS_WEBHOOK_KEY", "the webhook's secret",
			     error) ||
	    !check_settings(error))
		return FALSE;

	/* A wrong data folder should show now, and not at the first event. */
	Db *db = writer_open_existing(error);

	if (!db)
		return FALSE;
	db_close(db);
	return webhooks_serve(address ? address :
					config_text("ANNALS_WEBHOOK_ADDR"),
			      json_get_bool(args, "store_only"), error);
}

const Command webhook_serve_command = {
	.name = "webhook serve",
	.summary = "Listen for GitHub's pushes, pull requests and comments.",
	.description =
		"It stores each signed event, and then starts \"webhook work\", \"review\" and \"publish\". "
		"It offers no tools, and serves one project.",
	.example = "annals-index webhook serve --listen 127.0.0.1:3103",
	.params =
		(const ToolParam[]){
			{ .name = "listen",
			  .type = PARAM_TEXT,
			  .placeholder = "HOST:PORT",
			  .help = "Listen there, at /github. Default: ANNALS_WEBHOOK_ADDR, else 127.0.0.1:3103." },
			{ .name = "store_only",
			  .type = PARAM_BOOL,
			  .help = "Start no work, and leave the events to \"sync\"." },
			{ 0 } },
	.run = serve_run,
};

static gboolean
work_run(G_GNUC_UNUSED const json_t *args, GError **error)
{
	g_autoptr(Db) db =
		check_settings(error) ? writer_open_existing(error) : NULL;

	return db && webhooks_work(db, error);
}

const Command webhook_work_command = {
	.name = "webhook work",
	.summary = "Do what the stored events ask for.",
	.description =
		"A push syncs the repository, a pull request is stored as a series, and a command in a comment "
		"queues a task for \"review\". \"sync\" does this too.",
	.run = work_run,
};
