/*
 * indexer/commands/sync.c - annals-index sync and mail fetch
 */
#include "common/cli/program.h"
#include "common/error.h"
#include "common/model/embeddings.h"
#include "indexer/db/writer.h"
#include "indexer/embed/embed.h"
#include "indexer/links/links.h"
#include "indexer/mail/store/upkeep.h"
#include "indexer/progress.h"
#include "indexer/publish/publish.h"
#include "indexer/reviewer/reviewer.h"
#include "indexer/sources/jobs.h"
#include "indexer/sync/run.h"
#include "indexer/webhooks/work.h"

#define SOURCE_PARAM                                                           \
	{                                                                      \
		.name = "source", .type = PARAM_TEXT, .positional = TRUE,      \
		.help = "Only this source."                                    \
	}

static gboolean
mail_fetch_run(const json_t *args, GError **error)
{
	const char *name = json_get_text(args, "source");
	g_autoptr(Db) db = writer_open_existing(error);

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

	if (!endpoint_is_configured(project_in_use(), EMBED_SETTINGS) ||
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

static gboolean
review_if_wanted(Db *db, GError **error)
{
	return !config_bool("ANNALS_REVIEW") ||
	       reviewer_run(db, config_int("ANNALS_REVIEW_DAYS"), error);
}

static void
warn_of(GError **failure)
{
	if (*failure)
		progress_warn("%s", (*failure)->message);
	g_clear_error(failure);
}

static gboolean
reparse(Db *db, GError **error)
{
	if (!writer_lock(db, WRITER_MAIL, error))
		return FALSE;

	gboolean ok = mail_reparse(db, error);

	return writer_unlock(db, WRITER_MAIL, ok ? error : NULL) && ok;
}

static gboolean
sync_project(const json_t *args, GError **error)
{
	g_autoptr(Db) db = writer_open(error);
	g_autoptr(GError) later = NULL;

	if (!db)
		return FALSE;

	/* Every step runs. The first failure is returned, the others shown. */
	gboolean ok =
		sources_run(db, json_get_text(args, "source"), TRUE, error);

	if (json_get_bool(args, "reparse"))
		ok = reparse(db, ok ? error : &later) && ok;
	warn_of(&later);
	if (config_text("ANNALS_GITHUB_REPOSITORY"))
		ok = webhooks_work(db, ok ? error : &later) && ok;
	warn_of(&later);
	ok = links_run(db, FALSE, ok ? error : &later) && ok;
	warn_of(&later);
	ok = embed_if_wanted(db, ok ? error : &later) && ok;
	warn_of(&later);
	ok = review_if_wanted(db, ok ? error : &later) && ok;
	warn_of(&later);
	ok = publish_run(db, NULL, ok ? error : &later) && ok;
	warn_of(&later);
	return ok;
}

/* Whether it went well. A project that is only read has nothing to sync. */
static gboolean
sync_among_others(Project *project, const json_t *args)
{
	g_autoptr(GError) failure = NULL;

	if (!project_is_embedded(project) &&
	    !project_text(project, "ANNALS_DATABASE_URL"))
		return TRUE;
	project_use(project);
	progress_say("Project %s:", project_name(project));
	if (sync_project(args, &failure))
		return TRUE;
	progress_finish();
	if (project_kind(project) == PROJECT_SQL) {
		progress_say("A plain SQL database has nothing to sync.");
		return TRUE;
	}
	project_amend_hint(project, failure);
	progress_warn("project %s: %s", project_name(project),
		      failure->message);
	return FALSE;
}

static gboolean
sync_all(const json_t *args, GError **error)
{
	g_autoptr(GPtrArray) faults =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
	g_autoptr(GPtrArray) projects =
		projects_list(&(ProjectAccess){ 0 }, faults);
	guint failed = faults->len;

	for (guint i = 0; i < faults->len; i++)
		progress_warn("%s", ((GError *)faults->pdata[i])->message);
	for (guint i = 0; i < projects->len; i++)
		failed += !sync_among_others(projects->pdata[i], args);
	return failed == 0 ||
	       fail(error, ANNALS_ERROR_SYSTEM,
		    "%u of %u projects failed\n"
		    "hint: The others are up to date. Sync one alone with --project.",
		    failed, faults->len + projects->len);
}

static gboolean
sync_run(const json_t *args, GError **error)
{
	return json_get_text(args, "source") || program_project(args) ||
			       projects_only_default() ?
		       sync_project(args, error) :
		       sync_all(args, error);
}

static const ToolParam sync_params[] = {
	SOURCE_PARAM,
	{ .name = "reparse",
	  .type = PARAM_BOOL,
	  .help = "Also parse the stored mail again, as \"mail reparse\" does. Use it once after an upgrade." },
	{ 0 }
};

const Command sync_command = {
	.name = "sync",
	.summary = "Bring the mail and the history up to date; meant for cron.",
	.description =
		"New mail and commits come first, then the backfill, then \"link\" and \"embed\". "
		"Where they are set up, it also runs \"webhook work\", \"review\" (if ANNALS_REVIEW is true) and \"publish\". "
		"Without --project or a source, it syncs every project. A source or a project that fails "
		"does not stop the others, but the exit status is then 1. Runs may overlap.",
	.example = "annals-index sync --quiet",
	.params = sync_params,
	.run = sync_run,
};
