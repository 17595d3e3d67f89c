/*
 * query/tools/grep.c - the grep tool
 */
#include "common/text/utf8.h"
#include "query/grep/pipeline.h"
#include "query/tools/grep/print.h"
#include "query/tools/shared/commit.h"

#define MAX_OUTPUT_MIB 1
#define MAX_OWN_OUTPUT_MIB 1024

/* Ends the text at a line within the limit, and says so. */
static void
cut_to_limit(GString *text, gsize limit)
{
	if (text->len <= limit)
		return;

	g_autofree char *notice = g_strdup_printf(
		"grep: output cut at the limit of %zu MiB; narrow the pattern or the paths, or use -c, -l, -o, | head or | tail -n +N\n",
		limit >> 20);
	gsize room = limit - strlen(notice) - 1;
	const char *newline = memrchr(text->str, '\n', room);

	g_string_truncate(
		text, newline ? (gsize)(newline - text->str) :
				utf8_prefix_bytes(text->str, text->len, room));
	g_string_append_c(text, '\n');
	g_string_append(text, notice);
}

/* A person gets the complaints on standard error. */
static void
add_errors(ToolCall *call, GString *output, const GString *errors)
{
	Span rest = span_of_string(errors);

	while (call_is_unlimited(call) && rest.size > 0) {
		Span line = span_take_line(&rest);

		tool_note(call, "%.*s", (int)line.size, line.data);
	}
	g_string_append_len(output, rest.data, (gssize)rest.size);
}

static json_t *
grep_run(ToolCall *call, GError **error)
{
	g_autoptr(ShellLine) line =
		shell_parse(tool_arg_text(call, "command"), error);
	g_autoptr(Store) store =
		line ? store_open_with_series(call, error) : NULL;
	g_auto(Workspace) workspace = { call, store,
					tool_arg_text(call, "version"), NULL };
	g_autoptr(GString) output = g_string_new(NULL);
	g_autoptr(GString) errors = g_string_new(NULL);
	gsize limit =
		call_is_unlimited(call) ? MAX_OWN_OUTPUT_MIB : MAX_OUTPUT_MIB;
	Outcome outcome = { output, errors, limit << 20 };

	if (!store || !pipeline_run(&workspace, line, &outcome, error))
		return NULL;
	add_errors(call, output, errors);
	cut_to_limit(output, outcome.limit);
	return json_stringn_nocheck(output->str, output->len);
}

static char *
grep_end_early(const ToolCall *call G_GNUC_UNUSED, json_t *result G_GNUC_UNUSED,
	       gint64 kept)
{
	return g_strdup_printf("\"| tail -n +%" G_GINT64_FORMAT
			       "\" at the end of the pipeline",
			       kept + 1);
}

static const ToolParam params[] = {
	{ .name = "command",
	  .type = PARAM_TEXT,
	  .max_bytes = 8 << 10,
	  .required = TRUE,
	  .positional = TRUE,
	  .command_line = "grep",
	  .help = "A command line that starts with grep or cd. At a shell, grep's own options and operands will do." },
	{ .name = "version",
	  .type = PARAM_TEXT,
	  .placeholder = "REV",
	  .help = "The tree to search, as for the search tool." },
	TOOL_BUDGET_PARAM,
	{ 0 }
};

const Tool grep_tool = {
	.name = "grep",
	.summary =
		"Run a GNU grep command line on any revision, or on history.",
	.description =
		"Use it as you would grep in a checkout. The form is [cd DIR &&] grep ... [| STAGE]... [|| true], "
		"where a stage is head, tail, wc, sort, uniq, cut, cat or grep; there is no xargs, sed or awk. "
		"Quotes, braces and wildcards work as in bash. No operand means the whole tree. "
		"/branch/NAME/, /tag/NAME/ and /commit/SHA/ start a path in another tree. "
		"/history/PATH and /history/A..B/PATH search every commit, and print each line once, under the first commit that has it. "
		"No match is an empty result. Output is cut at 1 MiB. For exact totals and paging, use search.",
	.example = "annals grep -rn -A2 'XLogInsert(' src/backend --version 16",
	.params = params,
	.paging = { .end_early = grep_end_early },
	.run = grep_run,
	.print = grep_print,
};
