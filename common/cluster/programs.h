/*
 * common/cluster/programs.h - running the system's PostgreSQL programs
 *
 * They are never run through a shell, as pg_ctl would, so a folder's name may
 * hold any character.
 */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* Whom root runs a program as. Anyone else runs it as themselves. */
typedef struct {
	uid_t uid;
	gid_t gid;
} Account;

/*
 * The path of "initdb" or "postgres": of that major version if it is installed,
 * else of the newest. The caller frees it.
 */
char *pg_program_find(const char *name, int major, GError **error);

/* Asks the program for its major version. Returns 0 on failure. */
int pg_program_major(const char *path, GError **error);

/* Waits for the program. A failure quotes what it printed. */
gboolean pg_program_run(const char *const *argv, Account account,
			GError **error);

/* Starts a program that outlives us, with its output in "log_fd". */
gboolean pg_program_detach(const char *const *argv, Account account, int log_fd,
			   GPid *pid, GError **error);

/* Replaces this process with the program. Returns only on failure. */
gboolean pg_program_exec(const char *const *argv, Account account,
			 GError **error);

/* Whether the process has not exited. */
gboolean pg_program_is_alive(GPid pid);
