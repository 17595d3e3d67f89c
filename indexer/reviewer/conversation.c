#include "indexer/reviewer/conversation.h"

#include "common/error.h"
#include "common/json/write.h"
#include "common/tool/shape.h"

#define MAX_TURNS 30
#define MAX_CALLS_PER_TURN 8
#define MAX_REPAIRS 2
#define MAX_RESULT_BYTES 16000

/* Every request repeats their descriptions, so they are few. */
static const char *const offered[] = {
	"search",      "read_file",	 "find_references", "why",
	"get_commit",  "search_commits", "search_threads",  "get_thread",
	"get_message", "search_patches", "get_patch",	    NULL
};

/* These are ours to set. */
static void
drop_own_arguments(json_t *object)
{
	json_object_del(object, "project");
	json_object_del(object, "max_bytes");
}

/* NULL unless the model is offered it. */
static const json_t *
find_tool(const Target *target, const char *name)
{
	const json_t *tool;
	gsize i;

	if (!name || !g_strv_contains(offered, name))
		return NULL;
	json_array_foreach(mcp_client_tools(target->server), i, tool)
		if (json_has_text(tool, "name", name))
			return tool;
	return NULL;
}

static void
offer_tools(json_t *request, const Target *target)
{
	for (const char *const *name = offered; *name; name++) {
		const json_t *tool = find_tool(target, *name);

		if (!tool)
			continue;

		json_t *schema =
			json_deep_copy(json_object_get(tool, "inputSchema"));

		drop_own_arguments(json_object_get(schema, "properties"));
		json_append_to(request, "tools",
			       json_pack("{s:s,s:{s:s,s:s,s:o}}", "type",
					 "function", "function", "name", *name,
					 "description",
					 json_get_text(tool, "description"),
					 "parameters", schema));
	}
}

/* Some servers give an object where the API has its text. */
static json_t *
arguments_of(const json_t *function)
{
	const json_t *given = json_object_get(function, "arguments");

	return json_is_string(given) ?
		       json_loads(json_string_value(given), 0, NULL) :
		       json_deep_copy(given);
}

static json_t *
call_tool(const Target *target, const json_t *function, GError **error)
{
	const char *name = json_get_text(function, "name");
	const json_t *tool = find_tool(target, name);
	const json_t *takes = json_object_get(
		json_object_get(tool, "inputSchema"), "properties");
	g_autoptr(json_t) arguments = arguments_of(function);

	if (!tool)
		return fail_null(error, ANNALS_ERROR_INVALID,
				 "there is no such tool");
	if (!json_is_object(arguments))
		return fail_null(error, ANNALS_ERROR_INVALID,
				 "the arguments are no JSON object");
	drop_own_arguments(arguments);
	json_put_int(arguments, "max_bytes", MAX_RESULT_BYTES);
	if (json_object_get(takes, "version") &&
	    !json_get_text(arguments, "version") &&
	    !json_get_text(arguments, "history"))
		json_put_text(arguments, "version", target->revision);
	return mcp_client_call(target->server, name,
			       g_steal_pointer(&arguments), error);
}

/* A call that the tool refuses is the model's to mend. */
static gboolean
answer_calls(json_t *request, const Target *target, const json_t *calls,
	     GError **error)
{
	const json_t *call;
	gsize i;

	json_array_foreach(calls, i, call) {
		g_autoptr(GError) failure = NULL;
		g_autoptr(GString) text = g_string_new(NULL);
		g_autoptr(json_t) result =
			i < MAX_CALLS_PER_TURN ?
				call_tool(target,
					  json_object_get(call, "function"),
					  &failure) :
				fail_null(&failure, ANNALS_ERROR_INVALID,
					  "too many calls at once");

		if (failure && failure->code != ANNALS_ERROR_INVALID) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return FALSE;
		}
		if (result)
			json_write(text, result, JSON_REPAIRED);
		else
			g_string_printf(text, "error: %s", failure->message);
		json_put_text(chat_add_message(request, "tool", text->str),
			      "tool_call_id", json_get_text(call, "id"));
	}
	return TRUE;
}

/* What is wrong with an answer, or NULL. */
static char *
problem_of(const Answer *answer, const char *shape)
{
	g_autoptr(json_t) problems = json_array();

	if (!answer->object)
		return g_strdup(answer->problem);
	shape_list_problems(shape, "answer", answer->object, problems);
	return g_strdup(json_string_value(json_array_get(problems, 0)));
}

/* Each request is longer than the last, and one must be left for the answer. */
static gboolean
must_conclude(const Conversation *conversation, guint turn, gint64 used,
	      const json_t *request)
{
	gint64 next = (gint64)json_size(request) / BYTES_PER_TOKEN;

	return turn + MAX_REPAIRS + 1 >= MAX_TURNS ||
	       used + 2 * next > conversation->tokens ||
	       g_get_monotonic_time() > conversation->deadline;
}

json_t *
conversation_run(const Conversation *conversation, GError **error)
{
	g_autoptr(json_t) request = json_object();
	g_auto(Answer) answer = { 0 };
	gint64 used = 0;

	chat_add_message(request, "system", conversation->system);
	chat_add_message(request, "user", conversation->prompt);
	offer_tools(request, conversation->target);
	for (guint turn = 0, repairs = 0;; turn++) {
		gboolean concludes =
			must_conclude(conversation, turn, used, request);

		if (concludes)
			json_put_text(request, "tool_choice", "none");
		if (!chat_ask(conversation->chat, request, &answer, error))
			return NULL;
		used += answer.tokens;

		const json_t *calls =
			json_object_get(answer.message, "tool_calls");

		if (json_array_size(calls) > 0 && !concludes) {
			/* Some want their reasoning back with the results. */
			json_append_to(request, "messages",
				       json_incref(answer.message));
			if (!answer_calls(request, conversation->target, calls,
					  error))
				return NULL;
			continue;
		}

		g_autofree char *problem =
			problem_of(&answer, conversation->shape);

		if (!problem)
			return json_incref(answer.object);
		if (repairs++ == MAX_REPAIRS)
			return fail_null(
				error, ANNALS_ERROR_INVALID,
				"the model's answer was refused %d times, last as %.300s",
				MAX_REPAIRS + 1, problem);

		g_autofree char *repair = g_strconcat(
			"Give your final JSON answer now, in full. This was refused: ",
			problem, NULL);

		chat_add_message(request, "assistant",
				 *answer.text ? answer.text : "...");
		chat_add_message(request, "user", repair);
	}
}
