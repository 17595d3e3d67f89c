#include "query/grep/shell.h"

#include "common/error.h"
#include "common/span.h"
#include "query/grep/words.h"

#define MAX_COMMANDS 16

typedef struct {
	const char *at;
	guint commands;
	BraceTally tally;
} Reader;

static void
command_free(ShellCommand *command)
{
	if (!command)
		return;
	g_ptr_array_unref(command->words);
	g_free(command);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ShellCommand, command_free)

void
shell_line_free(ShellLine *line)
{
	command_free(line->cd);
	g_ptr_array_unref(line->pipeline);
	command_free(line->fallback);
	g_free(line);
}

char *
shell_unescape(const char *word)
{
	char *plain = g_strdup(word), *out = plain;

	for (; *word; word++) {
		if (word[0] == '\\' && word[1])
			word++;
		*out++ = *word;
	}
	*out = '\0';
	return plain;
}

GStrv
shell_plain_words(const ShellCommand *command)
{
	GStrv words = g_new0(char *, command->words->len + 1);

	for (guint i = 0; i < command->words->len; i++)
		words[i] = shell_unescape(command->words->pdata[i]);
	return words;
}

gboolean
shell_has_wildcard(const char *word)
{
	for (; *word; word++) {
		if (strchr("*?[", *word))
			return TRUE;
		word += word[0] == '\\' && word[1];
	}
	return FALSE;
}

static gboolean
accept(Reader *reader, const char *text)
{
	if (!g_str_has_prefix(reader->at, text))
		return FALSE;
	reader->at += strlen(text);
	return TRUE;
}

/* Steps over "blanks", comments and escaped newlines. */
static void
skip(Reader *reader, const char *blanks)
{
	do {
		reader->at += strspn(reader->at, blanks);
		if (*reader->at == '#')
			reader->at += strcspn(reader->at, "\n");
	} while (accept(reader, "\\\n") || byte_in(*reader->at, blanks));
}

static gboolean
at_redirection(const Reader *reader)
{
	const char *at = reader->at;

	return byte_in(*at, "<>") || (byte_in(*at, "12&") && at[1] == '>');
}

static gboolean
read_redirection(Reader *reader, ShellCommand *command, GError **error)
{
	if (*reader->at == '<')
		return shell_refuse(reader->at[1] == '<' ? "a here-document" :
							   "input from a file",
				    error);
	if (accept(reader, "2>&1")) {
		command->errors = command->output;
		return TRUE;
	}

	char which = *reader->at;

	reader->at += strspn(reader->at, "12&");
	reader->at += strspn(reader->at, ">");
	skip(reader, " \t");

	g_autofree char *word = word_read(&reader->at, error);
	g_autofree char *target = word ? shell_unescape(word) : NULL;

	if (!target)
		return FALSE;
	if (!g_str_equal(target, "/dev/null"))
		return shell_refuse("output to anything but /dev/null", error);
	if (which != '2')
		command->output = STREAM_NOWHERE;
	if (byte_in(which, "2&"))
		command->errors = STREAM_NOWHERE;
	return TRUE;
}

static gboolean
read_item(Reader *reader, ShellCommand *command, GError **error)
{
	if (at_redirection(reader))
		return read_redirection(reader, command, error);
	if (byte_in(*reader->at, "()"))
		return shell_refuse(
			"a subshell, or a parenthesis outside quotes,", error);

	g_autofree char *word = word_read(&reader->at, error);

	return word &&
	       word_expand_braces(word, &reader->tally, command->words, error);
}

static ShellCommand *
read_command(Reader *reader, GError **error)
{
	g_autoptr(ShellCommand) command = g_new(ShellCommand, 1);

	*command = (ShellCommand){ g_ptr_array_new_with_free_func(g_free),
				   STREAM_OUTPUT, STREAM_ERRORS };
	if (++reader->commands > MAX_COMMANDS)
		return fail_null(
			error, ANNALS_ERROR_LIMIT,
			"the line has more than the limit of %d commands\n"
			"hint: Join the patterns of several greps with -e.",
			MAX_COMMANDS);
	skip(reader, " \t\r\n");
	while (!strchr("|&;\n", *reader->at) || at_redirection(reader)) {
		if (!read_item(reader, command, error))
			return NULL;
		skip(reader, " \t\r");
	}
	if (command->words->len == 0)
		return fail_null(
			error, ANNALS_ERROR_INVALID,
			"a command is missing\n"
			"hint: Write a line such as grep -rn PATTERN src | head.");
	return g_steal_pointer(&command);
}

static gboolean
read_pipeline(Reader *reader, ShellLine *line, GError **error)
{
	for (;;) {
		ShellCommand *command = read_command(reader, error);

		if (!command)
			return FALSE;
		if (reader->commands == 1 &&
		    g_str_equal(command->words->pdata[0], "cd") &&
		    (accept(reader, "&&") || accept(reader, ";"))) {
			line->cd = command;
			continue;
		}
		g_ptr_array_add(line->pipeline, command);
		if (accept(reader, "|&"))
			command->errors = command->output;
		else if (g_str_has_prefix(reader->at, "||") ||
			 !accept(reader, "|"))
			return TRUE;
	}
}

static gboolean
read_line(Reader *reader, ShellLine *line, GError **error)
{
	if (!read_pipeline(reader, line, error))
		return FALSE;
	if (accept(reader, "||") &&
	    !(line->fallback = read_command(reader, error)))
		return FALSE;
	skip(reader, " \t\r\n;");
	if (reader->at[0] == '&' && reader->at[1] != '&')
		return shell_refuse("running in the background", error);
	return !*reader->at || shell_refuse("a second pipeline", error);
}

ShellLine *
shell_parse(const char *text, GError **error)
{
	g_autoptr(ShellLine) line = g_new0(ShellLine, 1);
	Reader reader = { .at = text };

	line->pipeline =
		g_ptr_array_new_with_free_func((GDestroyNotify)command_free);
	return read_line(&reader, line, error) ? g_steal_pointer(&line) : NULL;
}
