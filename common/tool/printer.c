/*
 * common/tool/printer.c - colour, the pager, and what a terminal must not get
 */
#include "common/tool/printer.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/config/config.h"
#include "common/text/utf8.h"

#define FLUSH_SIZE 65536

struct Printer {
	FILE *stream;
	GPid pager; /* or 0 */
	gboolean terminal, color;
	GString *pending, *asides;
};

/* As git and grep colour them. */
static const char *const colors[] = {
	[STYLE_PLAIN] = NULL,
	[STYLE_HEADING] = "\033[1m",
	[STYLE_FAINT] = "\033[2m",
	[STYLE_PATH] = "\033[35m",
	[STYLE_LINE_NUMBER] = "\033[32m",
	[STYLE_ID] = "\033[33m",
	[STYLE_MATCH] = "\033[1;31m",
	[STYLE_HUNK] = "\033[36m",
	[STYLE_ADDED] = "\033[32m",
	[STYLE_REMOVED] = "\033[31m",
};

/* Without a pager that runs, output goes straight to the terminal. */
static void
start_pager(Printer *out)
{
	const char *command = config_text("ANNALS_PAGER");
	g_auto(GStrv) argv = NULL;
	int fd;

	if (!command)
		command = g_getenv("PAGER");
	if (!g_shell_parse_argv(command ? command : "less", NULL, &argv, NULL))
		return;

	/* Quit if it fits on one screen, pass colour, keep the screen. */
	g_auto(GStrv) environment =
		g_environ_setenv(g_get_environ(), "LESS", "FRX", FALSE);
	if (g_spawn_async_with_pipes(
		    NULL, argv, environment,
		    G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
		    &out->pager, &fd, NULL, NULL, NULL))
		out->stream = fdopen(fd, "w");
}

static gboolean
terminal_wants_color(void)
{
	const char *no_color = g_getenv("NO_COLOR");

	return !(no_color && *no_color) &&
	       g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

Printer *
printer_open(const char *color, gboolean use_pager)
{
	Printer *out = g_new0(Printer, 1);

	out->stream = stdout;
	out->terminal = isatty(STDOUT_FILENO);
	out->color = g_str_equal(color, "auto") ?
			     out->terminal && terminal_wants_color() :
			     g_str_equal(color, "always");
	out->pending = g_string_new(NULL);
	out->asides = g_string_new(NULL);
	if (out->terminal && use_pager)
		start_pager(out);
	return out;
}

gboolean
printer_has_color(const Printer *out)
{
	return out->color;
}

static void
flush(Printer *out)
{
	fwrite(out->pending->str, 1, out->pending->len, out->stream);
	g_string_truncate(out->pending, 0);
}

void
printer_close(Printer *out)
{
	flush(out);
	fflush(out->stream);
	if (out->pager) {
		fclose(out->stream);
		waitpid(out->pager, NULL, 0);
	}
	fputs(out->asides->str, stderr);
	g_string_free(out->pending, TRUE);
	g_string_free(out->asides, TRUE);
	g_free(out);
}

static void
append(Printer *out, const char *bytes, gsize size)
{
	if (out->terminal)
		utf8_append_filtered(out->pending, bytes, size);
	else
		g_string_append_len(out->pending, bytes, (gssize)size);
}

/* A pager forgets the colour at each line's end, so each line gets its own. */
static void
append_colored(Printer *out, const char *color, const char *bytes, gsize size)
{
	for (const char *end = bytes + size; bytes < end;) {
		const char *newline = memchr(bytes, '\n', (gsize)(end - bytes));
		const char *stop = newline ? newline : end;

		if (stop > bytes) {
			g_string_append(out->pending, color);
			append(out, bytes, (gsize)(stop - bytes));
			g_string_append(out->pending, "\033[m");
		}
		if (!newline)
			break;
		g_string_append_c(out->pending, '\n');
		bytes = newline + 1;
	}
}

void
print_bytes(Printer *out, Style style, const char *bytes, gsize size)
{
	if (size == 0)
		return;
	if (out->color && colors[style])
		append_colored(out, colors[style], bytes, size);
	else
		append(out, bytes, size);
	if (out->pending->len >= FLUSH_SIZE)
		flush(out);
}

void
print_format(Printer *out, Style style, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	print_bytes(out, style, text, strlen(text));
}

void
print_field(Printer *out, Style style, const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	print_bytes(out, style, json_string_value(value),
		    json_string_length(value));
}

void
print_aside(Printer *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	g_strchomp(text);
	utf8_append_filtered(out->asides, text, strlen(text));
	g_string_append_c(out->asides, '\n');
}

gboolean
printer_is_terminal(const Printer *out)
{
	return out->terminal;
}
