/*
 * indexer/main.c - annals-index, the program that writes
 */
#include "common/cli/program.h"
#include "common/project/registry.h"
#include "indexer/progress.h"

/* In the help's order. Each is a Command, NAME_command, in indexer/commands. */
/* clang-format off */
#define COMMANDS(X) \
	X(init) \
	X(status) \
	X(history_build) \
	X(history_install) \
	X(history_sync) \
	X(history_verify) \
	X(history_regroup) \
	X(mail_import) \
	X(mail_rethread) \
	X(mail_reparse) \
	X(mail_forget) \
	X(mail_mailmap) \
	X(mail_addresses) \
	X(mail_fetch) \
	X(source_add) \
	X(source_remove) \
	X(source_list) \
	X(link) \
	X(series_set) \
	X(series_delegate) \
	X(series_join) \
	X(series_part) \
	X(series_reset) \
	X(series_list) \
	X(review_request) \
	X(review_cancel) \
	X(review_dismiss) \
	X(review_try) \
	X(review) \
	X(embed) \
	X(extract) \
	X(sync) \
	X(webhook_serve) \
	X(webhook_work) \
	X(publish_settle) \
	X(publish) \
	X(project_list) \
	X(project_remove) \
	X(call) \
	X(serve) \
	X(db_start) \
	X(db_run) \
	X(db_stop) \
	X(db_status) \
	X(db_url)
/* clang-format on */

#define DECLARE(name) extern const Command name##_command;
#define ADDRESS(name) &name##_command,

COMMANDS(DECLARE)

static const Command *const commands[] = { COMMANDS(ADDRESS) NULL };

static const ToolParam options[] = {
	PROJECT_OPTION(
		"The project to work on. Default: ANNALS_PROJECT, else \"default\"."),
	{ .name = "quiet",
	  .type = PARAM_BOOL,
	  .letter = 'q',
	  .help = "Print only failures." },
	{ 0 }
};

static gboolean
apply_options(const json_t *given, GError **error)
{
	const char *name = program_project(given);
	Project *project = project_load(name ? name : PROJECT_DEFAULT, error);

	if (json_get_bool(given, "quiet"))
		progress_set_quiet();
	if (project)
		project_use(project);
	return project != NULL;
}

static void
finish(GError *failure)
{
	progress_finish();
	if (failure && project_in_use())
		project_amend_hint(project_in_use(), failure);
}

int
main(G_GNUC_UNUSED int argc, char **argv)
{
	static const Program program = {
		.name = "annals-index",
		.summary =
			"Load a repository's history and its list's mail into the database that annals reads.",
		.sibling = "To ask questions, use annals.",
		.commands = commands,
		.options = options,
		.apply_options = apply_options,
		.finish = finish,
	};

	return program_main(&program, argv);
}
