/*
 * common/cluster/create.c - making the embedded database's cluster
 */
#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cluster/cluster.h"
#include "common/cluster/place.h"
#include "common/config/config.h"
#include "common/error.h"
#include "common/remove.h"
#include "common/resource.h"

#define SYSTEM_FOLDER "/var/lib/annals"

/* PostgreSQL refuses to run as root. */
static gboolean
choose_account(Account *account, GError **error)
{
	const struct passwd *user = getpwnam("postgres");

	if (!user)
		user = getpwnam("nobody");
	if (!user)
		return fail(error, ANNALS_ERROR_SYSTEM,
			    "there is no user for PostgreSQL to run as\n"
			    "hint: Create the user \"postgres\".");
	*account = (Account){ user->pw_uid, user->pw_gid };
	return TRUE;
}

static gboolean
can_reach(Account account, const char *path)
{
	const char *argv[] = { "test", "-x", path, NULL };

	return pg_program_run(argv, account, NULL);
}

static gboolean
make_in_system_folder(const char *link, Account account, GError **error)
{
	char path[] = SYSTEM_FOLDER "/cluster-XXXXXX";

	/* The mode is set apart so that a strict umask cannot narrow it. */
	if (mkdir(SYSTEM_FOLDER, 0755) == 0)
		chmod(SYSTEM_FOLDER, 0755);
	if (!g_mkdtemp(path) || chown(path, account.uid, account.gid) != 0)
		return cluster_fail_errno(error, "create", path);
	return symlink(path, link) == 0 ||
	       cluster_fail_errno(error, "create", link);
}

static gboolean
make_folder(GError **error)
{
	g_autofree char *folder = cluster_folder();
	struct stat status;
	Account account;

	/* One that root still owns was left by a run killed just below. */
	if (lstat(folder, &status) == 0 &&
	    (!S_ISDIR(status.st_mode) || status.st_uid != 0 || rmdir(folder)))
		return TRUE;
	if (geteuid() != 0)
		return mkdir(folder, 0700) == 0 ||
		       cluster_fail_errno(error, "create", folder);

	if (!choose_account(&account, error))
		return FALSE;
	if (!can_reach(account, config_data_dir()))
		return make_in_system_folder(folder, account, error);
	return (mkdir(folder, 0700) == 0 &&
		chown(folder, account.uid, account.gid) == 0) ||
	       cluster_fail_errno(error, "create", folder);
}

static gboolean
append_settings(const char *data, GError **error)
{
	g_autofree char *path = g_build_filename(data, "postgresql.conf", NULL);
	FILE *file = fopen(path, "ae");

	if (!file)
		return cluster_fail_errno(error, "open", path);
	gboolean written =
		fputs(resource_find("data/postgresql.conf")->data, file) >= 0 &&
		fflush(file) == 0 && fsync(fileno(file)) == 0;
	return (fclose(file) == 0 && written) ||
	       cluster_fail_errno(error, "write", path);
}

/* The folder gets its name last, so a killed run leaves no half cluster. */
static gboolean
run_initdb(const char *initdb, GError **error)
{
	g_autofree char *folder = cluster_short_path(error);
	Account account;

	if (!folder || !cluster_owner(&account, error))
		return FALSE;

	g_autofree char *fresh = g_build_filename(folder, "data.new", NULL);
	g_autofree char *data = g_build_filename(folder, "data", NULL);
	const char *argv[] = { initdb,
			       "--pgdata",
			       fresh,
			       "--username",
			       CLUSTER_SUPERUSER,
			       "--auth=trust",
			       "--encoding=UTF8",
			       "--locale=C",
			       "--data-checksums",
			       NULL };

	return remove_tree(fresh, error) &&
	       pg_program_run(argv, account, error) &&
	       append_settings(fresh, error) &&
	       (rename(fresh, data) == 0 ||
		cluster_fail_errno(error, "create", data));
}

gboolean
cluster_create(GError **error)
{
	if (!config_make_data_dir(error))
		return FALSE;

	g_auto(ClusterLock) lock = cluster_lock(error);
	if (lock < 0)
		return FALSE;
	if (cluster_check_exists(NULL))
		return TRUE;

	g_autofree char *initdb = pg_program_find("initdb", 0, error);
	return initdb && make_folder(error) && run_initdb(initdb, error);
}
