/*
 * common/cli/help.c - help, from the declarations
 */
#include "common/cli/help.h"

#include <stdio.h>

#include "common/json/write.h"
#include "common/tool/params.h"

#define WIDTH 79
#define SECOND_COLUMN 26

/* Prints from "column" on, starting further lines at "indent". */
static void
print_wrapped(const char *text, int column, int indent)
{
	gboolean line_is_empty = TRUE;

	while (*text) {
		int length = (int)strcspn(text, " \n");

		if (!line_is_empty && column + 1 + length > WIDTH) {
			column = printf("\n%*s", indent, "") - 1;
			line_is_empty = TRUE;
		}
		column += printf("%s%.*s", line_is_empty ? "" : " ", length,
				 text);
		line_is_empty = FALSE;
		text += length;
		if (*text == '\n') {
			column = printf("\n%*s", indent, "") - 1;
			line_is_empty = TRUE;
		}
		text += *text != '\0';
	}
	putchar('\n');
}

static void
print_row(const char *term, const char *text)
{
	int column = printf("  %s", term);

	if (column + 2 > SECOND_COLUMN)
		column = printf("\n") - 1;
	printf("%*s", SECOND_COLUMN - column, "");
	print_wrapped(text, SECOND_COLUMN, SECOND_COLUMN);
}

static char *
describe_value(const ToolParam *param)
{
	if (param->type == PARAM_CHOICE)
		return g_strjoinv("|", (char **)param->choices);
	if (param->placeholder)
		return g_strdup(param->placeholder);
	if (param->type == PARAM_INT || param->type == PARAM_REAL)
		return g_strdup("N");
	return g_strdup(param->type == PARAM_JSON ? "JSON" : "TEXT");
}

static char *
describe_flag(const ToolParam *param)
{
	if (param->positional)
		return param_operand(param);

	g_autofree char *flag = param_flag(param);
	g_autofree char *value = describe_value(param);
	GString *term = g_string_new(NULL);

	if (param->letter)
		g_string_printf(term, "-%c, ", param->letter);
	if (param->type != PARAM_BOOL)
		g_string_append_printf(term, "%s %s", flag, value);
	else if (param->fallback || param->no_fallback)
		g_string_append_printf(term, "--[no-]%s", flag + 2);
	else
		g_string_append(term, flag);
	return g_string_free(term, FALSE);
}

/* Leaves out those that "elsewhere" explains. */
static void
print_params(const char *heading, const ToolParam *params,
	     const ToolParam *elsewhere)
{
	for (const ToolParam *param = params; param && param->name; param++) {
		if (params_find(elsewhere, param->name))
			continue;
		if (heading)
			printf("\n%s:\n", g_steal_pointer(&heading));

		g_autofree char *term = describe_flag(param);
		g_autoptr(GString) text = g_string_new(param->help);
		g_autoptr(json_t) fallback = param_default(param);

		if (param->off_letter)
			g_string_append_printf(text, " -%c turns it off.",
					       param->off_letter);
		if (param->type == PARAM_TEXTS && !param->positional)
			g_string_append(text, " May be repeated.");
		if (param->from_file)
			g_string_append(
				text,
				" Name a file that holds it, or send it to standard input.");
		if (param->shape)
			g_string_append_printf(text, " Shape: %s.",
					       param->shape);
		if (param->type == PARAM_INT && param->max > 0 &&
		    param->max < G_MAXINT32)
			g_string_append_printf(text, " At most %d.",
					       (int)param->max);
		if (fallback && !json_is_false(fallback)) {
			g_string_append(text, " Default: ");
			json_write(text, fallback, JSON_REPAIRED);
			g_string_append_c(text, '.');
		}
		print_row(term, text->str);
	}
}

char *
help_synopsis(const Program *program, const Command *subcommand)
{
	GString *line = g_string_new(NULL);

	g_string_printf(line, "%s %s [OPTION]...", program->name,
			subcommand->name);
	for (const ToolParam *p = subcommand->params; p && p->name; p++) {
		g_autofree char *term =
			p->positional ?
				param_operand(p) :
				describe_flag(&(ToolParam){
					.name = p->name,
					.type = p->type,
					.choices = p->choices,
					.placeholder = p->placeholder });

		if (p->positional || p->required)
			g_string_append_printf(
				line, p->required ? " %s%s" : " [%s]%s", term,
				p->type == PARAM_TEXTS ? "..." : "");
	}
	return g_string_free(line, FALSE);
}

void
help_subcommand(const Program *program, const Command *subcommand)
{
	g_autofree char *synopsis = help_synopsis(program, subcommand);

	printf("usage: %s\n\n", synopsis);
	print_wrapped(subcommand->summary, 0, 0);
	if (subcommand->description) {
		putchar('\n');
		print_wrapped(subcommand->description, 0, 0);
	}
	print_params("Arguments", subcommand->params, program->options);
	print_params("Options of every command", program->options, NULL);
	if (subcommand->example)
		printf("\nExample:\n  %s\n", subcommand->example);
}

void
help_list(const Program *program, const Command *subcommands, const char *group)
{
	g_autofree char *prefix = g_strconcat(group, " ", NULL);

	printf("usage: %s [OPTION]... COMMAND [ARGUMENT]...\n\n",
	       program->name);
	print_wrapped(program->summary, 0, 0);
	printf("\nCommands:\n");
	for (; subcommands->name; subcommands++)
		if (!group || g_str_has_prefix(subcommands->name, prefix))
			print_row(subcommands->name, subcommands->summary);
	print_params("Options", program->options, NULL);
	print_row("-h, --help",
		  "Explain the program, or the command before it.");
	print_row("--version", "Print the version.");
	printf("\nSee also \"man %s\".\n", program->name);
}
