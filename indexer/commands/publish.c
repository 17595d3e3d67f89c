/*
 * indexer/commands/publish.c - annals-index publish and publish settle
 */
#include "indexer/publish/publish.h"

#include <stdio.h>

#include "common/cli/command.h"
#include "indexer/db/writer.h"
#include "indexer/progress.h"

static gboolean
publish_all(const json_t *args, GError **error)
{
	g_autoptr(GString) shown = g_string_new(NULL);

	if (!config_text("ANNALS_PUBLISH_POLICY")) {
		progress_say(
			"Publishing is off: ANNALS_PUBLISH_POLICY is not set.");
		return TRUE;
	}

	g_autoptr(Db) db = writer_open_existing(error);

	if (!db ||
	    !publish_run(db, json_get_bool(args, "dry_run") ? shown : NULL,
			 error))
		return FALSE;
	fputs(shown->str, stdout);
	return TRUE;
}

const Command publish_command = {
	.name = "publish",
	.summary = "Send finished reviews to the list, Patchwork or GitHub.",
	.description =
		"It sends only what the file of ANNALS_PUBLISH_POLICY asks for, and each thing once. \"sync\" does this too.",
	.example = "annals-index publish --dry-run",
	.params =
		(const ToolParam[]){
			{ .name = "dry_run",
			  .type = PARAM_BOOL,
			  .letter = 'n',
			  .help = "Print what would be sent, and contact nobody." },
			{ 0 } },
	.run = publish_all,
};

static gboolean
settle_run(const json_t *args, GError **error)
{
	g_autoptr(Db) db = writer_open_existing(error);

	return db && publish_settle(db, json_get_int(args, "id"),
				    json_get_text(args, "state"), error);
}

const Command publish_settle_command = {
	.name = "publish settle",
	.summary =
		"Say what became of a publication that failed or is uncertain.",
	.example = "annals-index publish settle 12 sent",
	.params =
		(const ToolParam[]){
			{ .name = "id",
			  .type = PARAM_INT,
			  .min = 1,
			  .max = G_MAXINT,
			  .no_fallback = TRUE,
			  .required = TRUE,
			  .positional = TRUE,
			  .help = "Its number, which \"status\" shows." },
			{ .name = "state",
			  .type = PARAM_CHOICE,
			  .choices = (const char *const[]){ "sent", "waiting",
							    "skipped", NULL },
			  .no_fallback = TRUE,
			  .required = TRUE,
			  .positional = TRUE,
			  .placeholder = "STATE",
			  .help = "sent if it has arrived, waiting to have the next run send it, or skipped to drop it." },
			{ 0 } },
	.run = settle_run,
};
