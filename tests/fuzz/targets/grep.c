/*
 * The input is a command line of the grep tool; then, after a line "=====", a
 * text. The first grep is only parsed, for it needs a history to search. The
 * text goes through the later stages, which must make the same of it whether
 * it comes whole or a byte at a time.
 */
#include "common/tool/call.h"
#include "query/grep/request.h"
#include "query/grep/shell.h"
#include "query/grep/stage.h"
#include "query/tools/table.h"
#include "tests/fuzz/fuzz.h"

#define STAGES_TIME (200 * G_TIME_SPAN_MILLISECOND)
#define MAX_OUTPUT 65536

static void
check_first_grep(const ShellCommand *command, const ToolCall *call)
{
	g_auto(GStrv) words = shell_plain_words(command);
	g_autoptr(GError) error = NULL;
	g_autoptr(GrepRequest) request =
		request_new(words, call->deadline, &error);

	g_assert_true(!request != !error);
	if (request)
		request_skips_path(request, "src/backend/main.c");
}

/* NULL if a stage is refused or fails. "commands" has the words of each. */
static GString *
run_stages(const GPtrArray *commands, const ToolCall *call, Span text,
	   gsize step)
{
	Flow flow = { .call = call };
	g_autoptr(GString) output = g_string_new(NULL);
	g_autoptr(Stage) first = stage_collector(output, MAX_OUTPUT, &flow);

	for (guint i = commands->len; i-- > 0;) {
		Stage *stage = stage_new(commands->pdata[i], &flow, NULL);

		if (!stage)
			return NULL;
		stage->next = first;
		first = stage;
	}
	for (; text.size; text = span_from(text, step))
		stage_write(first, span_head(text, step));
	stage_end(first);
	if (!flow.error)
		return g_steal_pointer(&output);
	g_error_free(flow.error);
	return NULL;
}

static void
check_stages(const GPtrArray *pipeline, const ToolCall *call, Span text)
{
	g_autoptr(GPtrArray) commands =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);

	for (guint i = 1; i < pipeline->len; i++)
		g_ptr_array_add(commands,
				shell_plain_words(pipeline->pdata[i]));

	g_autoptr(GString) whole = run_stages(commands, call, text, text.size);
	g_autoptr(GString) bytewise = run_stages(commands, call, text, 1);

	if (whole && bytewise)
		g_assert_cmpmem(whole->str, whole->len, bytewise->str,
				bytewise->len);
}

void
fuzz_target(Span input)
{
	g_autofree char *command = span_dup(take_until(&input, "\n=====\n"));
	g_autoptr(GError) error = NULL;
	g_autoptr(ShellLine) line = shell_parse(command, &error);
	g_autoptr(json_t) args = json_object();
	ToolCall call = { .tool = tool_find(query_tools, "grep", NULL),
			  .args = args,
			  .deadline = g_get_monotonic_time() + STAGES_TIME };

	g_assert_true(!line != !error);
	if (!line)
		return;
	check_first_grep(line->pipeline->pdata[0], &call);
	check_stages(line->pipeline, &call, input);
}
