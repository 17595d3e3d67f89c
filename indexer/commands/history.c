/*
 * indexer/commands/history.c - annals-index history ...
 */
#include "indexer/history/history.h"

#include "common/cli/command.h"
#include "common/json/fields.h"
#include "indexer/db/writer.h"
#include "indexer/history/verify.h"

#define GIT_DIR_PARAM                                                                              \
	{                                                                                          \
		.name = "git_dir", .type = PARAM_TEXT, .placeholder = "DIR",                       \
		.help = "A bare repository, a .git or a work tree. By default, the one last used." \
	}
#define FETCH_PARAM                                                              \
	{                                                                        \
		.name = "fetch", .type = PARAM_BOOL,                             \
		.help = "First fetch into it, from the URL or else from origin." \
	}
#define MAIN_BRANCH_PARAM                                                                                                       \
	{                                                                                                                       \
		.name = "main_branch", .type = PARAM_TEXT,                                                                      \
		.placeholder = "NAME",                                                                                          \
		.help = "The branch that development happens on. Later builds and syncs remember it; an empty name forgets it." \
	}

static gboolean
build_run(const json_t *args, GError **error)
{
	g_auto(GStrv) paths = json_get_texts(args, "path");
	HistoryOptions options = { .git_dir = json_get_text(args, "git_dir"),
				   .url = json_get_text(args, "url"),
				   .fetch = json_get_bool(args, "fetch"),
				   .main_branch =
					   json_get_text(args, "main_branch"),
				   .paths = (const char *const *)paths,
				   .profile = json_get_text(args, "profile"),
				   .stage = json_get_bool(args, "stage") };
	g_autoptr(Db) db =
		writer_create(options.url ? NULL : options.git_dir, error);

	return db && history_build(db, &options, error);
}

static const ToolParam build_params[] = {
	GIT_DIR_PARAM,
	{ .name = "url",
	  .type = PARAM_TEXT,
	  .placeholder = "URL",
	  .help = "Where the repository is published. With --fetch, a missing DIR is cloned from it." },
	FETCH_PARAM,
	MAIN_BRANCH_PARAM,
	{ .name = "path",
	  .type = PARAM_TEXTS,
	  .placeholder = "FOLDER",
	  .help = "Keep only the files under this folder." },
	{ .name = "profile",
	  .type = PARAM_TEXT,
	  .placeholder = "NAME",
	  .help = "The project profile: postgresql or generic. By default, the one that fits." },
	{ .name = "stage",
	  .type = PARAM_BOOL,
	  .help = "Leave the swap to \"history install\"." },
	{ 0 }
};

const Command history_build_command = {
	.name = "history build",
	.summary = "Index every commit of every branch and tag.",
	.description =
		"Readers keep the old history until the new one is whole. If the repository shares no commit with the old one, it warns, and on a terminal asks first: another repository belongs in another --project.",
	.example = "annals-index history build --git-dir postgres.git",
	.params = build_params,
	.run = build_run,
};

static gboolean
install_run(const json_t *args G_GNUC_UNUSED, GError **error)
{
	g_autoptr(Db) db = writer_open_existing(error);

	return db && history_install(db, error);
}

const Command history_install_command = {
	.name = "history install",
	.summary = "Put the staged history in use.",
	.run = install_run,
};

static gboolean
sync_run(const json_t *args, GError **error)
{
	HistoryOptions options = { .git_dir = json_get_text(args, "git_dir"),
				   .fetch = json_get_bool(args, "fetch"),
				   .main_branch =
					   json_get_text(args, "main_branch") };
	g_autoptr(Db) db = writer_open_existing(error);

	return db && history_sync(db, &options, error);
}

static const ToolParam sync_params[] = {
	GIT_DIR_PARAM, FETCH_PARAM, MAIN_BRANCH_PARAM, { 0 }
};

const Command history_sync_command = {
	.name = "history sync",
	.summary = "Apply new, moved and deleted branches and tags.",
	.description =
		"If a replace ref or a graft has come or gone, it builds the history anew.",
	.params = sync_params,
	.run = sync_run,
};

static gboolean
verify_run(const json_t *args, GError **error)
{
	VerifyOptions options = {
		.git_dir = json_get_text(args, "git_dir"),
		.state = json_get_bool(args, "staged") ? STORE_STAGED :
							 STORE_LIVE,
		.sample = (guint)json_get_int(args, "sample"),
	};
	g_autoptr(Db) db = writer_open_existing(error);

	options.heads = json_get_bool(args, "heads") || options.sample == 0;
	return db && history_verify(db, &options, error);
}

static const ToolParam verify_params[] = {
	GIT_DIR_PARAM,
	{ .name = "heads",
	  .type = PARAM_BOOL,
	  .help = "Check the head of each branch, as is done without --sample." },
	{ .name = "sample",
	  .type = PARAM_INT,
	  .min = 0,
	  .max = G_MAXINT,
	  .strict = TRUE,
	  .help = "Check this many commits, drawn at random." },
	{ .name = "staged",
	  .type = PARAM_BOOL,
	  .help = "Check the staged history instead of the live one." },
	{ 0 }
};

const Command history_verify_command = {
	.name = "history verify",
	.summary =
		"Rebuild files from the database and compare them with git's.",
	.description = "The exit status is 1 if any differs.",
	.example = "annals-index history verify --heads --sample 40",
	.params = verify_params,
	.run = verify_run,
};

static gboolean
regroup_run(const json_t *args G_GNUC_UNUSED, GError **error)
{
	g_autoptr(Db) db = writer_open_existing(error);

	return db && history_regroup(db, error);
}

const Command history_regroup_command = {
	.name = "history regroup",
	.summary =
		"Refresh the back-patch groups and the links from commits to threads.",
	.run = regroup_run,
};
