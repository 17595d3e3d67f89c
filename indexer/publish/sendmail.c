/*
 * indexer/publish/sendmail.c - replies that are handed to a mail program
 *
 * Once the program has started, only its success proves anything: it may fail
 * after some recipients, or queue the message and report a delay.
 */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/error.h"
#include "common/file.h"
#include "indexer/publish/reply.h"

#define TIMEOUT_SECONDS 120

/* With a pipe, our death would have the program send half a message. */
static int
open_input(const char *content, GError **error)
{
	int fd = memfd_create("reply", MFD_CLOEXEC);

	if (fd < 0) {
		g_set_error(error, ANNALS_ERROR, ANNALS_ERROR_SYSTEM,
			    "could not keep the reply: %s", g_strerror(errno));
	} else if (!file_write(fd, "the reply", span_of(content), error)) {
		close(fd);
		fd = -1;
	}
	return fd;
}

/* The alarm outlasts exec. */
static void
set_up_child(gpointer input)
{
	dup2(*(int *)input, STDIN_FILENO);
	lseek(STDIN_FILENO, 0, SEEK_SET);
	alarm(TIMEOUT_SECONDS);
}

/* The settings hold keys, which are no business of the program. */
static GStrv
environment(void)
{
	g_autoptr(GStrvBuilder) kept = g_strv_builder_new();

	for (char **entry = environ; *entry; entry++)
		if (!g_str_has_prefix(*entry, "ANNALS_") &&
		    !g_str_has_prefix(*entry, "PG"))
			g_strv_builder_add(kept, *entry);
	return g_strv_builder_end(kept);
}

/* Without -t, the program reads no recipient from the message. */
static GStrv
command_line(const Publication *item)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_auto(GStrv) recipients = reply_recipients(item);

	g_strv_builder_add_many(words, item->policy->channels[CHANNEL_SENDMAIL],
				"-i", "-f", item->policy->from_address, "--",
				NULL);
	g_strv_builder_addv(words, (const char **)recipients);
	return g_strv_builder_end(words);
}

static Outcome
hand_over(Publication *item, GError **error)
{
	g_auto(GStrv) argv = command_line(item);
	g_auto(GStrv) envp = environment();
	int input = open_input(item->content, error);
	int status;

	if (input < 0)
		return OUTCOME_NOT_SENT;

	gboolean has_run =
		g_spawn_sync(NULL, argv, envp, G_SPAWN_DEFAULT, set_up_child,
			     &input, NULL, NULL, &status, error);

	close(input);
	if (!has_run)
		return OUTCOME_NOT_SENT;
	if (g_spawn_check_wait_status(status, error))
		return OUTCOME_SENT;
	g_prefix_error(error,
		       "%s failed on the Message-ID annals.%s: ", argv[0],
		       item->marker);
	return OUTCOME_UNCERTAIN;
}

static Outcome
look_up(Publication *item, GError **error)
{
	g_set_error(
		error, ANNALS_ERROR, ANNALS_ERROR_NOT_FOUND,
		"a run was stopped as it gave sendmail the Message-ID annals.%s",
		item->marker);
	return OUTCOME_UNCERTAIN;
}

const Channel sendmail_channel = { reply_compose, NULL, hand_over, look_up };
