/*
 * common/project/project.h - one project: its settings and its connections
 *
 * A project is one repository with its lists, in a database of its own, or else
 * any other PostgreSQL database. registry.h finds one by its name. A Project
 * lives as long as the process, and any thread may use it.
 */
#pragma once

#include "common/config/config.h"
#include "common/db/pool.h"

typedef struct Project Project;

/*
 * The one Project of that name with exactly those settings, which are as
 * config_read_project() gives them. It connects to nothing yet.
 */
Project *project_intern(const char *name, json_t *settings);

const char *project_name(const Project *project);
gboolean project_is_default(const Project *project);
json_t *project_settings(const Project *project);

/* As config_text() and config_int(). For NULL, they are those. */
const char *project_text(const Project *project, const char *setting);
gint64 project_int(const Project *project, const char *setting);

/* Where its clone and its downloads are kept, for the caller to free. */
char *project_folder(const Project *project);

/* The name that its database has in the embedded cluster. */
const char *project_database(const Project *project);

typedef enum {
	PROJECT_CORPUS, /* a database that annals-index fills */
	PROJECT_SQL,	/* any other, which is only ever read */
} ProjectKind;

/* Until a connection has shown it, this is a guess from the settings. */
ProjectKind project_kind(const Project *project);
gboolean project_kind_is_known(const Project *project);
const char *project_kind_name(const Project *project);

/*
 * Whoever connects to its database calls this first. It finds out the kind, and
 * marks the connection as the project's: see db_cache_scope().
 */
gboolean project_claim(Project *project, Db *db, GError **error);

/* Fails, saying which tools work on a project of kind "sql". */
gboolean project_fail_as_sql(const Project *project, GError **error);

/* Adds --project to each annals-index command that a text quotes. */
void project_amend_commands(const Project *project, GString *text);

/* The same for a failure's hint. */
void project_amend_hint(const Project *project, GError *failure);

typedef enum {
	POOL_TOOLS,
	POOL_QUERY, /* for callers' SQL */
	POOL_PROBE, /* one connection, for /readyz; it starts no database */
	POOL_MAIL,  /* as MAIL_ROLE */
	POOL_KINDS
} PoolKind;

/* The pools of all projects share one limit, ANNALS_MAX_CONNECTIONS. */
DbPool *project_pool(const Project *project, PoolKind kind);

/* Pools connect as the reader, unless this is called before their first use. */
void projects_connect_with(Db *(*open)(GError **error));

/* These are about the pools of every project together. */
DbPoolUsage projects_pool_usage(PoolKind kind);
void projects_close_idle(void);
