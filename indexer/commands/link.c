/*
 * indexer/commands/link.c - annals-index link
 */
#include "common/cli/command.h"
#include "indexer/db/writer.h"
#include "indexer/links/links.h"
#include "indexer/progress.h"

static gboolean
link_run(const json_t *args, GError **error)
{
	g_autoptr(Db) db = writer_open_existing(error);

	if (!db || !links_run(db, json_get_bool(args, "full"), error))
		return FALSE;

	g_autoptr(json_t) status = links_status(db, error);

	if (status)
		progress_say(
			"commits linked to a posted patch: %" G_GINT64_FORMAT
			"; series: %" G_GINT64_FORMAT
			"; review comments: %" G_GINT64_FORMAT,
			json_get_int(status, "commits"),
			json_get_int(status, "series"),
			json_get_int(status, "review_comments"));
	return status != NULL;
}

const Command link_command = {
	.name = "link",
	.summary = "Match commits with the patches that they came from.",
	.description =
		"It also ties the versions of each series together, and pins review comments "
		"to the lines that they quote. It reads only what is new. \"sync\" runs it; "
		"run it yourself after \"history build\" or \"mail import\".",
	.example = "annals-index link",
	.params =
		(const ToolParam[]){
			{ .name = "full",
			  .type = PARAM_BOOL,
			  .help = "Read every commit and patch again." },
			{ 0 } },
	.run = link_run,
};
