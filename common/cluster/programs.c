/*
 * common/cluster/programs.c - finding and spawning PostgreSQL's programs
 */
#include "common/cluster/programs.h"

#include <errno.h>
#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/config/config.h"
#include "common/error.h"

#define OLDEST_MAJOR 15
#define NEWEST_MAJOR 40

/* Debian's and Red Hat's packages keep these programs off the PATH. */
static char *
find_packaged(const char *name, int major)
{
	static const char *const prefixes[] = { "/usr/lib/postgresql/",
						"/usr/pgsql-" };

	for (gsize i = 0; i < G_N_ELEMENTS(prefixes); i++) {
		g_autofree char *path = g_strdup_printf(
			"%s%d/bin/%s", prefixes[i], major, name);

		if (access(path, X_OK) == 0)
			return g_steal_pointer(&path);
	}
	return NULL;
}

char *
pg_program_find(const char *name, int major, GError **error)
{
	const char *folder = config_text("ANNALS_POSTGRES_BIN");

	if (folder) {
		g_autofree char *given = g_build_filename(folder, name, NULL);

		if (access(given, X_OK) == 0)
			return g_canonicalize_filename(given, NULL);
		return fail_null(error, ANNALS_ERROR_SYSTEM,
				 "ANNALS_POSTGRES_BIN \"%s\" holds no \"%s\"",
				 folder, name);
	}

	char *path = find_packaged(name, major);
	for (int n = NEWEST_MAJOR; !path && n >= OLDEST_MAJOR; n--)
		path = find_packaged(name, n);
	if (!path)
		path = g_find_program_in_path(name);
	if (path)
		return path;
	return fail_null(
		error, ANNALS_ERROR_SYSTEM,
		"could not find \"%s\" of PostgreSQL %d%s\n"
		"hint: Install PostgreSQL's server, set ANNALS_POSTGRES_BIN to the folder of its programs, or set ANNALS_DATABASE_URL.",
		name, major ? major : OLDEST_MAJOR, major ? "" : " or later");
}

/* The caller's PG* variables and secrets are not the cluster's business. */
static GStrv
clean_environment(void)
{
	GStrv environment = g_environ_setenv(NULL, "LC_ALL", "C", TRUE);
	static const char *const kept[] = { "PATH", "LD_LIBRARY_PATH" };

	for (gsize i = 0; i < G_N_ELEMENTS(kept); i++)
		if (g_getenv(kept[i]))
			environment = g_environ_setenv(environment, kept[i],
						       g_getenv(kept[i]), TRUE);
	return g_environ_setenv(environment, "TZ", "UTC", TRUE);
}

int
pg_program_major(const char *path, GError **error)
{
	static const char label[] = "(PostgreSQL) ";
	const char *argv[] = { path, "--version", NULL };
	g_auto(GStrv) environment = clean_environment();
	g_autofree char *output = NULL;

	g_spawn_sync("/", (char **)argv, environment, G_SPAWN_DEFAULT, NULL,
		     NULL, &output, NULL, NULL, NULL);

	const char *found = output ? strstr(output, label) : NULL;
	int major = found ? (int)strtol(found + strlen(label), NULL, 10) : 0;
	if (major > 0)
		return major;
	return fail(error, ANNALS_ERROR_SYSTEM,
		    "\"%s --version\" names no version of PostgreSQL\n"
		    "hint: Install it again, or set ANNALS_POSTGRES_BIN.",
		    path);
}

/* These three run just before exec(). */

static void
become(const Account *account)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (geteuid() == 0 &&
	    (setgroups(0, NULL) != 0 || setgid(account->gid) != 0 ||
	     setuid(account->uid) != 0))
		_exit(126);
}

static void
set_up_child(gpointer account)
{
	become(account);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void
set_up_daemon(gpointer account)
{
	become(account);
	setsid();
}

gboolean
pg_program_run(const char *const *argv, Account account, GError **error)
{
	g_auto(GStrv) environment = clean_environment();
	g_autoptr(GError) failure = NULL;
	g_autofree char *output = NULL;
	int status;

	if (g_spawn_sync("/", (char **)argv, environment,
			 G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL,
			 set_up_child, &account, NULL, &output, &status,
			 &failure) &&
	    g_spawn_check_wait_status(status, &failure))
		return TRUE;
	return fail(error, ANNALS_ERROR_SYSTEM, "\"%s\" failed: %s", argv[0],
		    output && *output ? g_strchomp(output) : failure->message);
}

gboolean
pg_program_detach(const char *const *argv, Account account, int log_fd,
		  GPid *pid, GError **error)
{
	g_auto(GStrv) environment = clean_environment();
	g_autoptr(GError) failure = NULL;

	if (g_spawn_async_with_fds("/", (char **)argv, environment,
				   G_SPAWN_DEFAULT, set_up_daemon, &account,
				   pid, -1, log_fd, log_fd, &failure))
		return TRUE;
	return fail(error, ANNALS_ERROR_SYSTEM, "could not run \"%s\": %s",
		    argv[0], failure->message);
}

gboolean
pg_program_exec(const char *const *argv, Account account, GError **error)
{
	g_auto(GStrv) environment = clean_environment();
	const char *notify = g_getenv("NOTIFY_SOCKET");

	/* A unit that hears only its main process relies on PostgreSQL. */
	if (notify)
		environment = g_environ_setenv(environment, "NOTIFY_SOCKET",
					       notify, TRUE);
	if (chdir("/") == 0) {
		become(&account);
		execve(argv[0], (char **)argv, environment);
	}
	return fail(error, ANNALS_ERROR_SYSTEM, "could not run \"%s\": %s",
		    argv[0], g_strerror(errno));
}

gboolean
pg_program_is_alive(GPid pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
	g_autofree char *state = NULL;

	/* Many containers never reap, so a zombie must count as gone. */
	if (g_file_get_contents(path, &state, NULL, NULL))
		return strstr(state, ") Z ") == NULL;
	return kill(pid, 0) == 0;
}
