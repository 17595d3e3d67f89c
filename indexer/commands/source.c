/*
 * indexer/commands/source.c - annals-index source add, remove and list
 */
#include <stdio.h>

#include "common/cli/command.h"
#include "common/json/write.h"
#include "indexer/db/writer.h"
#include "indexer/progress.h"
#include "indexer/sync/config.h"

static gboolean
source_add_run(const json_t *args, GError **error)
{
	const char *name = json_get_text(args, "name");
	gboolean is_repository = json_get_text(args, "git_dir") != NULL;
	g_autoptr(json_t) config =
		is_repository ? source_config_of_repository(args, error) :
				source_config_of_list(args, error);
	g_autoptr(Db) db = config ? writer_create(NULL, error) : NULL;

	if (!db ||
	    !source_add(db, is_repository ? SOURCE_REPOSITORY : SOURCE_LIST,
			name, config, error))
		return FALSE;
	progress_say("Added %s. \"annals-index sync\" fetches it.", name);
	return TRUE;
}

static const char *const archives[] = { "pgarchives", "pipermail", "hyperkitty",
					"public-inbox", NULL };

static const ToolParam source_add_params[] = {
	{ .name = "name",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .help = "The list's name, or any name for the repository." },
	{ .name = "url",
	  .type = PARAM_TEXT,
	  .placeholder = "URL",
	  .help = "The list's archive, or where to fetch the repository from." },
	{ .name = "archive",
	  .type = PARAM_CHOICE,
	  .choices = archives,
	  .no_fallback = TRUE,
	  .help = "What serves the archive, if the URL does not show it." },
	{ .name = "from",
	  .type = PARAM_TEXT,
	  .placeholder = "YYYY-MM",
	  .help = "The first month to fetch." },
	{ .name = "to",
	  .type = PARAM_TEXT,
	  .placeholder = "YYYY-MM",
	  .help = "The last month to fetch." },
	{ .name = "month",
	  .type = PARAM_TEXTS,
	  .placeholder = "YYYY-MM",
	  .help = "A month to fetch, in place of a range." },
	{ .name = "seed",
	  .type = PARAM_TEXTS,
	  .placeholder = "MESSAGE-ID",
	  .help = "A message whose thread to fetch." },
	{ .name = "follow",
	  .type = PARAM_BOOL,
	  .help = "Fetch new mail too, beside the months and threads given." },
	{ .name = "git_dir",
	  .type = PARAM_TEXT,
	  .placeholder = "DIR",
	  .help = "Add this repository rather than a list." },
	{ .name = "fetch",
	  .type = PARAM_BOOL,
	  .help = "Fetch the repository from its origin; --url implies a fetch." },
	{ .name = "main_branch",
	  .type = PARAM_TEXT,
	  .placeholder = "NAME",
	  .help = "The repository's branch that development happens on." },
	{ 0 }
};

const Command source_add_command = {
	.name = "source add",
	.summary = "Add a list or the repository to what sync follows.",
	.description =
		"With no months and no threads, the whole archive is fetched and followed. "
		"Adding a name again replaces its settings, and keeps what was fetched.",
	.example =
		"annals-index source add git --url https://lore.kernel.org/git/",
	.params = source_add_params,
	.run = source_add_run,
};

static gboolean
source_remove_run(const json_t *args, GError **error)
{
	const char *name = json_get_text(args, "name");
	g_autoptr(Db) db = writer_open_existing(error);

	if (!db || !source_remove(db, name, error))
		return FALSE;
	progress_say("Removed %s. What it fetched is kept.", name);
	return TRUE;
}

static const ToolParam source_remove_params[] = {
	{ .name = "name",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .help = "The source's name." },
	{ 0 }
};

const Command source_remove_command = {
	.name = "source remove",
	.summary = "Stop following a source, and keep what it fetched.",
	.params = source_remove_params,
	.run = source_remove_run,
};

static void
print_source(const json_t *source)
{
	const json_t *config = json_object_get(source, "config");
	const char *archive = json_get_text(config, "archive");
	const char *url = json_get_text(config, "url");
	const char *synced = json_get_text(source, "synced_at");

	if (!json_get_bool(source, "enabled"))
		synced = "removed";
	printf("%-20s %-12s %-20s %s\n", json_get_text(source, "name"),
	       archive ? archive : "repository", synced ? synced : "not synced",
	       url ? url : json_get_text(config, "git_dir"));
}

static gboolean
source_list_run(const json_t *args, GError **error)
{
	g_autoptr(Db) db = writer_open_existing(error);
	g_autoptr(json_t) sources = db ? sources_list(db, error) : NULL;
	g_autoptr(GString) text = g_string_new(NULL);

	if (!sources)
		return FALSE;
	if (json_get_bool(args, "json")) {
		json_write(text, sources, JSON_REPAIRED);
		puts(text->str);
		return TRUE;
	}
	for (gsize i = 0; i < json_array_size(sources); i++)
		print_source(json_array_get(sources, i));
	return TRUE;
}

static const ToolParam source_list_params[] = {
	{ .name = "json", .type = PARAM_BOOL, .help = "Print one JSON array." },
	{ 0 }
};

const Command source_list_command = {
	.name = "source list",
	.summary = "List the sources, and when each was last synced.",
	.params = source_list_params,
	.run = source_list_run,
};
