/*
 * query/sql/names.c - what a read-only transaction would not stop
 *
 * schema/roles.sql takes the same functions from the reader, and a test holds
 * the two lists together. Go through pg_proc for each new major version.
 */
#include "query/sql/names.h"

#include <fnmatch.h>

#include "common/error.h"

#define NAMES(...)                                                             \
	(const char *const[])                                                  \
	{                                                                      \
		__VA_ARGS__, NULL                                              \
	}

#define OTHERS_SQL "shows other callers' statements"

typedef struct {
	const char *reason;
	const char *const *patterns;
} Family;

static const Family functions[] = {
	{ "changes a setting\n"
	  "hint: Read one with SHOW or current_setting().",
	  NAMES("set_config", "set_limit") },
	{ "changes the session",
	  NAMES("setseed", "pg_notify", "pg_export_snapshot") },
	{ "holds a connection to no purpose", NAMES("pg_sleep*") },
	{ "takes or releases locks",
	  NAMES("pg_advisory_*", "pg_try_advisory_*") },
	{ "advances a counter", NAMES("nextval", "setval", "pg_nextoid",
				      "txid_current", "pg_current_xact_id") },
	{ "controls the server",
	  NAMES("pg_cancel_backend", "pg_terminate_backend", "pg_reload_conf",
		"pg_rotate_logfile*", "pg_promote", "pg_log_*",
		"pg_import_system_collations", "pg_stop_making_pinned_objects",
		"pg_extension_config_dump", "binary_upgrade_*", "pg_prewarm",
		"autoprewarm_*", "pg_buffercache_evict*") },
	{ "acts on the WAL, backups or replication",
	  NAMES("pg_switch_wal", "pg_backup_*", "pg_start_backup",
		"pg_stop_backup", "pg_wal_replay_*", "pg_logical_*",
		"pg_replication_*", "pg_create_*", "pg_copy_*", "pg_drop_*",
		"pg_sync_*") },
	{ "changes statistics",
	  NAMES("pg_stat_reset*", "pg_stat_clear_snapshot",
		"pg_stat_force_next_flush", "pg_restore_*_stats",
		"pg_clear_*_stats") },
	{ "reaches the server's files",
	  NAMES("pg_read_*", "pg_ls_*", "pg_stat_file", "pg_file_*",
		"pg_logdir_ls", "pg_current_logfile") },
	/* Spelt out, since "lo_*" would match columns such as t.lo_bound. */
	{ "acts on large objects",
	  NAMES("loread", "lowrite", "lo_creat", "lo_create", "lo_open",
		"lo_close", "lo_get", "lo_put", "lo_from_bytea", "lo_import",
		"lo_export", "lo_unlink", "lo_lseek*", "lo_tell*",
		"lo_truncate*") },
	{ "connects to other servers", NAMES("dblink*", "postgres_fdw_*") },
	{ "changes an index or a table",
	  NAMES("brin_*summarize_*", "gin_clean_pending_list",
		"pg_truncate_visibility_map", "heap_force_*", "history_add_*",
		"history_drop_retired") },
	{ "runs SQL, or reads a relation, that is given as text\n"
	  "hint: Write that read as SQL.",
	  NAMES("*_to_xml*", "ts_stat", "ts_rewrite", "crosstab*", "connectby",
		"xpath_table") },
	{ OTHERS_SQL, NAMES("pg_stat_get_activity", "pg_stat_statements*",
			    "pg_stat_get_backend_activity") },
	{ 0 }
};

static const Family relations[] = {
	{ OTHERS_SQL, NAMES("pg_stat_activity", "pg_stat_statements*") }, { 0 }
};

static gboolean
check(const Family *family, const char *what, const char *name, GError **error)
{
	for (; name && family->reason; family++)
		for (const char *const *at = family->patterns; *at; at++)
			if (fnmatch(*at, name, 0) == 0)
				return fail(error, ANNALS_ERROR_INVALID,
					    "%s %s is not allowed: it %s", what,
					    name, family->reason);
	return TRUE;
}

gboolean
sql_check_function(const char *name, GError **error)
{
	return check(functions, "function", name, error);
}

gboolean
sql_check_relation(const char *name, GError **error)
{
	return check(relations, "relation", name, error);
}
