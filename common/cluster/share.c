/*
 * common/cluster/share.c - letting one other user read the embedded database
 *
 * A private cluster trusts whoever reaches its socket. A second socket, in a
 * folder that others can enter, needs the kernel's word for who is calling.
 * The rules for that are written at each start and named on the server's
 * command line, so no edit of the cluster's own files can open it to all.
 */
#include "common/cluster/share.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cluster/place.h"
#include "common/db/db.h"
#include "common/error.h"

#define HEADER "# \"annals-index db run\" writes this file at each start.\n"

static char *
map_users(const char *reader, GError **error)
{
	if (!getpwnam(reader))
		return fail_null(error, ANNALS_ERROR_INVALID,
				 "there is no user \"%s\" on this machine",
				 reader);

	const struct passwd *self = getpwuid(geteuid());
	if (!self)
		return fail_null(
			error, ANNALS_ERROR_SYSTEM,
			"user %u has no name, which PostgreSQL needs to let it in",
			geteuid());
	return g_strdup_printf(HEADER "annals \"%s\" " CLUSTER_SUPERUSER
				      "\n"
				      "annals \"%s\" " READER_ROLE
				      "\n"
				      "annals \"%s\" " MAIL_ROLE
				      "\n"
				      "annals \"%s\" " READER_ROLE
				      "\n"
				      "annals \"%s\" " MAIL_ROLE "\n",
			       self->pw_name, self->pw_name, self->pw_name,
			       reader, reader);
}

/* Under root, the server is another user, who must be able to read it. */
static gboolean
add_file(GStrvBuilder *options, const char *setting, const char *name,
	 const char *text, GError **error)
{
	g_autofree char *folder = cluster_place();
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autofree char *option = g_strdup_printf("--%s=%s", setting, path);

	if (!g_file_set_contents(path, text, -1, NULL) || chmod(path, 0644))
		return cluster_fail_errno(error, "write", path);
	g_strv_builder_add(options, option);
	return TRUE;
}

static gboolean
add_socket(GStrvBuilder *options, const char *socket_dir, GError **error)
{
	g_autofree char *path = g_canonicalize_filename(socket_dir, NULL);
	g_autoptr(GString) quoted = g_string_new(path);

	if (!g_file_test(path, G_FILE_TEST_IS_DIR))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"there is no folder \"%s\" for the socket\n"
			"hint: Make one that the database's user can write and the reader can enter.",
			path);
	g_string_replace(quoted, "\"", "\"\"", 0);
	g_string_prepend(quoted, "--unix_socket_directories=..,\"");
	g_string_append_c(quoted, '"');
	g_strv_builder_add(options, quoted->str);
	return TRUE;
}

gboolean
cluster_share_options(const ClusterShare *share, GStrvBuilder *options,
		      GError **error)
{
	g_autofree char *map = map_users(share->reader, error);

	return map && add_socket(options, share->socket_dir, error) &&
	       add_file(options, "ident_file", "shared_ident.conf", map,
			error) &&
	       add_file(options, "hba_file", "shared_hba.conf",
			HEADER "local all all peer map=annals\n", error);
}
