/*
 * indexer/publish/maildir.c - replies for a person to read and send
 *
 * The file is in tmp/ before the intent is recorded, and sending is one rename.
 * So a file that is still there has not been sent.
 */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/error.h"
#include "common/file.h"
#include "indexer/publish/reply.h"

static char *
path_in(const Publication *item, const char *folder, gboolean of_file)
{
	return g_strconcat(item->policy->channels[CHANNEL_MAILDIR], "/", folder,
			   of_file ? "/annals." : NULL, item->marker, NULL);
}

static gboolean
flush(const char *path, GError **error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	gboolean ok =
		(fd >= 0 && fsync(fd) == 0) ||
		fail(error, ANNALS_ERROR_SYSTEM, "could not flush \"%s\": %s",
		     path, g_strerror(errno));

	if (fd >= 0)
		close(fd);
	return ok;
}

static gboolean
prepare(Publication *item, GError **error)
{
	static const char *const folders[] = { "new", "cur" };
	g_autofree char *draft = path_in(item, "tmp", TRUE);

	for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
		g_autofree char *folder = path_in(item, folders[i], FALSE);

		if (g_mkdir_with_parents(folder, 0700) < 0)
			return fail(error, ANNALS_ERROR_SYSTEM,
				    "could not create \"%s\": %s", folder,
				    g_strerror(errno));
	}
	return file_save(draft, span_of(item->content), error) &&
	       flush(draft, error);
}

static Outcome
deliver(Publication *item, GError **error)
{
	g_autofree char *draft = path_in(item, "tmp", TRUE);
	g_autofree char *path = path_in(item, "new", TRUE);
	g_autofree char *folder = path_in(item, "new", FALSE);

	if (!file_rename(draft, path, error))
		return OUTCOME_NOT_SENT;
	return flush(folder, error) ? OUTCOME_SENT : OUTCOME_UNKNOWN;
}

/* A mail reader adds flags to the name. */
static gboolean
is_in(const Publication *item, const char *name)
{
	g_autofree char *folder = path_in(item, name, FALSE);
	g_autoptr(GPtrArray) paths = file_list(folder);

	for (guint i = 0; i < paths->len; i++)
		if (strstr(paths->pdata[i], item->marker))
			return TRUE;
	return FALSE;
}

static Outcome
look_up(Publication *item, GError **error)
{
	if (is_in(item, "new") || is_in(item, "cur"))
		return OUTCOME_SENT;
	if (is_in(item, "tmp"))
		return OUTCOME_NOT_SENT;
	g_set_error(
		error, ANNALS_ERROR, ANNALS_ERROR_NOT_FOUND,
		"a run was stopped as it delivered annals.%s, which has since left the maildir",
		item->marker);
	return OUTCOME_UNCERTAIN;
}

const Channel maildir_channel = { reply_compose, prepare, deliver, look_up };
