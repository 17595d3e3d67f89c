/*
 * query/grep/shell.h - the small part of the shell's language that grep takes
 *
 *	[cd DIR &&] grep ... [| stage]... [|| true | : | echo ...]
 *
 * Nothing here runs anything. Words are kept "escaped": what was quoted has a
 * backslash before it, so that braces and wildcards can still be told apart.
 */
#pragma once

#include <glib.h>

typedef enum {
	STREAM_OUTPUT,
	STREAM_ERRORS,
	STREAM_NOWHERE,
} Stream;

typedef struct {
	GPtrArray *words; /* escaped, with braces expanded; never empty */
	Stream output, errors;
} ShellCommand;

typedef struct {
	ShellCommand *cd;	/* or NULL */
	GPtrArray *pipeline;	/* of ShellCommand; never empty */
	ShellCommand *fallback; /* what follows "||", or NULL */
} ShellLine;

ShellLine *shell_parse(const char *text, GError **error);
void shell_line_free(ShellLine *line);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ShellLine, shell_line_free)

/* For the caller to g_free(). */
char *shell_unescape(const char *word);

/* A command's words with no wildcard expanded, for g_strfreev(). */
GStrv shell_plain_words(const ShellCommand *command);

gboolean shell_has_wildcard(const char *word);
