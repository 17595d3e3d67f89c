/*
 * indexer/progress.c - progress lines
 *
 * A thread of its own draws them, so advancing costs one atomic addition and
 * a step that is stuck in one statement still shows its clock.
 */
#include "indexer/progress.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "common/project/registry.h"
#include "common/text/utf8.h"

#define LIVE_INTERVAL (G_USEC_PER_SEC / 5)
#define LOG_INTERVAL (10 * G_TIME_SPAN_SECOND)

static gboolean quiet;
static _Atomic guint64 advanced;

/* The lock guards the rest, and the order of what is printed. */
static GMutex lock;
static GCond finished;
static GThread *ticker;
static char *step_name;
static guint64 step_total;
static gint64 step_started;
static gboolean line_is_open;

void
progress_set_quiet(void)
{
	quiet = TRUE;
}

static void
erase_line(void)
{
	if (line_is_open)
		fputs("\r\033[K", stderr);
	line_is_open = FALSE;
}

static void
draw(gboolean live)
{
	g_autoptr(GString) line = g_string_new(step_name);
	guint64 done = advanced;

	if (done > 0 || step_total > 0)
		g_string_append_printf(line, ": %" G_GUINT64_FORMAT, done);
	if (step_total > 0)
		g_string_append_printf(
			line, " of %" G_GUINT64_FORMAT " (%d%%)", step_total,
			(int)(MIN(done, step_total) * 100 / step_total));
	erase_line();
	fprintf(stderr, "%s, %d s%s", line->str,
		(int)((g_get_monotonic_time() - step_started) / G_USEC_PER_SEC),
		live ? "" : "\n");
	line_is_open = live;
}

static gpointer
tick(G_GNUC_UNUSED gpointer data)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	gboolean live = isatty(STDERR_FILENO);
	gint64 interval = live ? LIVE_INTERVAL : LOG_INTERVAL;

	while (step_name)
		if (!g_cond_wait_until(&finished, &lock,
				       g_get_monotonic_time() + interval) &&
		    step_name)
			draw(live);
	erase_line();
	return NULL;
}

void
progress_start(const char *step, guint64 total)
{
	progress_finish();
	if (quiet)
		return;
	advanced = 0;
	step_name = g_strdup(step);
	step_total = total;
	step_started = g_get_monotonic_time();
	ticker = g_thread_new("progress", tick, NULL);
}

void
progress_advance(guint64 done)
{
	atomic_fetch_add_explicit(&advanced, done, memory_order_relaxed);
}

void
progress_finish(void)
{
	if (!ticker)
		return;
	g_mutex_lock(&lock);
	g_clear_pointer(&step_name, g_free);
	g_cond_signal(&finished);
	g_mutex_unlock(&lock);
	g_thread_join(g_steal_pointer(&ticker));
}

/* Filtered, since a line may quote a subject or a file name from anyone. */
G_GNUC_PRINTF(3, 0)
static void
print_line(FILE *stream, const char *prefix, const char *format, va_list args)
{
	g_autofree char *text = g_strdup_vprintf(format, args);
	g_autoptr(GString) line = g_string_new(prefix);
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	utf8_append_filtered(line, text, strlen(text));
	if (project_in_use())
		project_amend_commands(project_in_use(), line);
	erase_line();
	fprintf(stream, "%s\n", line->str);
	fflush(stream);
}

void
progress_say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!quiet)
		print_line(stdout, "", format, args);
	va_end(args);
}

void
progress_warn(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(stderr, "annals-index: warning: ", format, args);
	va_end(args);
}

/* That it is caught is enough to end a read. */
static void
on_interrupt(G_GNUC_UNUSED int signal_number)
{
}

gboolean
progress_confirm(const char *format, ...)
{
	struct sigaction previous;
	char answer[16];
	va_list args;

	if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
		return TRUE;
	progress_finish();

	/* Ctrl-C is a no too, so that the caller can undo what it has begun. */
	sigaction(SIGINT, &(struct sigaction){ .sa_handler = on_interrupt },
		  &previous);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputs(" [y/N] ", stderr);
	gboolean is_answered = fgets(answer, sizeof answer, stdin) != NULL;
	sigaction(SIGINT, &previous, NULL);

	if (!is_answered)
		fputc('\n', stderr);
	return is_answered &&
	       g_regex_match_simple("^\\s*y(es)?\\s*$", answer,
				    G_REGEX_CASELESS | G_REGEX_RAW, 0);
}
