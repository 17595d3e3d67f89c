/*
 * common/project/project.c - a project's settings, kind and pools
 */
#include "common/project/project.h"

#include <stdatomic.h>

#include "common/error.h"
#include "common/project/reader.h"

#define MAX_PROBE_WAIT (2 * G_TIME_SPAN_SECOND)

/* A call holds such a connection for only one statement at a time. */
#define MAIL_POOL_SIZE 4

struct Project {
	char *name, *database;
	json_t *settings;
	_Atomic ProjectKind kind;
	atomic_bool kind_is_known;
	DbPool *pools[POOL_KINDS];
};

static const struct {
	const char *size, *wait_seconds;
} pool_settings[] = {
	[POOL_TOOLS] = { "ANNALS_MCP_POOL", "ANNALS_MCP_POOL_WAIT_SECONDS" },
	[POOL_QUERY] = { "ANNALS_QUERY_POOL",
			 "ANNALS_QUERY_POOL_WAIT_SECONDS" },
};

static GMutex lock;
static GQueue projects;
static DbQuota *quota;
static Db *(*opener)(GError **error);

void
projects_connect_with(Db *(*open)(GError **error))
{
	opener = open;
}

static Db *
open_for_call(gpointer project, GError **error)
{
	return opener ? opener(error) : reader_open(project, error);
}

static Db *
open_for_probe(gpointer project, GError **error)
{
	return reader_open_if_running(project, error);
}

static Db *
open_for_mail(gpointer project, GError **error)
{
	return reader_open_mail(project, error);
}

/* At twice its pools, the quota never holds back a project that is alone. */
static int
max_connections(void)
{
	gint64 given = config_int("ANNALS_MAX_CONNECTIONS");

	return (int)(given ? given :
			     2 * (config_int("ANNALS_MCP_POOL") +
				  config_int("ANNALS_QUERY_POOL")));
}

/* Only a database that a project's own file names can be someone else's. */
static void
guess_kind(Project *project)
{
	gboolean writes = project_text(project, "ANNALS_DATABASE_URL") != NULL;
	gboolean reads =
		project_text(project, "ANNALS_READER_DATABASE_URL") != NULL;

	project->kind_is_known =
		project_is_default(project) || (!writes && !reads);
	project->kind =
		project->kind_is_known || writes ? PROJECT_CORPUS : PROJECT_SQL;
}

static Project *
project_new(const char *name, json_t *own_settings)
{
	Project *project = g_new0(Project, 1);

	project->name = g_strdup(name);
	project->database = project_is_default(project) ?
				    g_strdup("annals") :
				    g_strconcat("annals_", name, NULL);
	project->settings = json_incref(own_settings);
	guess_kind(project);

	for (gsize i = 0; i < G_N_ELEMENTS(pool_settings); i++)
		project->pools[i] = db_pool_new(
			quota, open_for_call, project,
			(int)project_int(project, pool_settings[i].size),
			project_int(project, pool_settings[i].wait_seconds) *
				G_TIME_SPAN_SECOND);
	project->pools[POOL_PROBE] =
		db_pool_new(quota, open_for_probe, project, 1, MAX_PROBE_WAIT);
	project->pools[POOL_MAIL] = db_pool_new(
		quota, open_for_mail, project, MAIL_POOL_SIZE,
		project_int(project, "ANNALS_MCP_POOL_WAIT_SECONDS") *
			G_TIME_SPAN_SECOND);
	return project;
}

Project *
project_intern(const char *name, json_t *own_settings)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	for (GList *link = projects.head; link; link = link->next) {
		Project *project = link->data;

		if (g_str_equal(project->name, name) &&
		    json_equal(project->settings, own_settings))
			return project;
	}
	if (!quota)
		quota = db_quota_new(max_connections());
	g_queue_push_tail(&projects, project_new(name, own_settings));
	return projects.tail->data;
}

const char *
project_name(const Project *project)
{
	return project->name;
}

gboolean
project_is_default(const Project *project)
{
	return g_str_equal(project->name, PROJECT_DEFAULT);
}

json_t *
project_settings(const Project *project)
{
	return project->settings;
}

const char *
project_text(const Project *project, const char *setting)
{
	return project ? config_text_with(project->settings, setting) :
			 config_text(setting);
}

gint64
project_int(const Project *project, const char *setting)
{
	return g_ascii_strtoll(project_text(project, setting), NULL, 10);
}

char *
project_folder(const Project *project)
{
	if (project_is_default(project))
		return g_strdup(config_data_dir());
	return g_build_filename(config_data_dir(), CONFIG_PROJECTS_FOLDER,
				project->name, NULL);
}

const char *
project_database(const Project *project)
{
	return project->database;
}

ProjectKind
project_kind(const Project *project)
{
	return project->kind;
}

gboolean
project_kind_is_known(const Project *project)
{
	return project->kind_is_known;
}

const char *
project_kind_name(const Project *project)
{
	return project->kind == PROJECT_SQL ? "sql" : "corpus";
}

gboolean
project_claim(Project *project, Db *db, GError **error)
{
	static const char sql[] =
		"SELECT to_regnamespace('annals_store') IS NOT NULL, EXISTS ("
		" SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
		"  WHERE " SQL_IS_USER_SCHEMA
		"    AND relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT EXISTS ("
		"        SELECT FROM pg_depend WHERE objid = c.oid AND deptype = 'e'))";

	db_set_owner(db, project);
	if (project->kind_is_known)
		return TRUE;

	g_autoptr(PGresult) row = db_query(db, sql, NULL, error);
	if (!row)
		return FALSE;

	/* An empty database may yet become either. */
	gboolean has_schema = db_get_bool(row, 0, 0);
	if (has_schema || db_get_bool(row, 0, 1)) {
		project->kind = has_schema ? PROJECT_CORPUS : PROJECT_SQL;
		project->kind_is_known = TRUE;
	}
	return TRUE;
}

gboolean
project_fail_as_sql(const Project *project, GError **error)
{
	return fail(
		error, ANNALS_ERROR_INVALID,
		"project \"%s\" is a plain SQL database, which holds no code or mail and is only ever read\n"
		"hint: The tools that work there are query, describe_table, explain_query and get_ontology.",
		project->name);
}

void
project_amend_commands(const Project *project, GString *text)
{
	if (project_is_default(project) || strstr(text->str, "--project"))
		return;

	g_autofree char *command =
		g_strdup_printf("\"annals-index --project %s ", project->name);

	g_string_replace(text, "\"annals-index ", command, 0);
}

void
project_amend_hint(const Project *project, GError *failure)
{
	const char *hint = g_strrstr(failure->message, "\nhint: ");

	if (!hint)
		return;

	GString *amended = g_string_new(hint);

	project_amend_commands(project, amended);
	g_string_prepend_len(amended, failure->message,
			     hint - failure->message);
	g_free(failure->message);
	failure->message = g_string_free(amended, FALSE);
}

DbPool *
project_pool(const Project *project, PoolKind kind)
{
	return project->pools[kind];
}

DbPoolUsage
projects_pool_usage(PoolKind kind)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	DbPoolUsage total = { 0 };

	for (GList *link = projects.head; link; link = link->next) {
		DbPoolUsage usage =
			db_pool_usage(project_pool(link->data, kind));

		total.size = MIN(total.size + usage.size, max_connections());
		total.busy += usage.busy;
		total.idle += usage.idle;
		total.waiting += usage.waiting;
	}
	return total;
}

void
projects_close_idle(void)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	for (GList *link = projects.head; link; link = link->next)
		for (PoolKind kind = 0; kind < POOL_KINDS; kind++)
			db_pool_close_idle(project_pool(link->data, kind));
}
