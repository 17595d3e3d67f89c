#include "indexer/extracts/chat.h"

#include "common/error.h"
#include "common/resource.h"

#define TRIES 6

void
answer_clear(Answer *answer)
{
	g_free(answer->text);
	json_decref(answer->object);
	*answer = (Answer){ 0 };
}

/*
 * Models put reasoning, a sentence or a code fence around what was asked for.
 */
static void
read_answer(Answer *answer, const json_t *choice)
{
	const char *text =
		json_get_text(json_object_get(choice, "message"), "content");

	answer->text = g_strdup(text ? text : "");

	const char *thought = strstr(answer->text, "</think>");
	const char *start = strchr(thought ? thought : answer->text, '{');

	if (g_strcmp0(json_get_text(choice, "finish_reason"), "length") == 0)
		answer->problem =
			"the answer was cut off: give fewer and shorter items";
	else if (!start)
		answer->problem = "the answer has no JSON object";
	else if (!(answer->object =
			   json_loads(start, JSON_DISABLE_EOF_CHECK, NULL)))
		answer->problem = "the answer's JSON is cut off or malformed";
}

gboolean
chat_ask(Chat *chat, const char *const *turns, Answer *answer, GError **error)
{
	const Resource *prompt = resource_find("data/prompts/extract.md");
	RetryPolicy retry = endpoint_retry_policy(TRIES);
	g_autoptr(json_t) request =
		json_pack("{s:[{s:s,s:s}]}", "messages", "role", "system",
			  "content", prompt->data);
	gsize bytes = prompt->size;

	for (gsize i = 0; turns[i]; i++) {
		json_t *turn =
			json_push_object(json_object_get(request, "messages"));

		json_put_text(turn, "role", i % 2 ? "assistant" : "user");
		json_put_text(turn, "content", turns[i]);
		bytes += strlen(turns[i]);
	}

	/*
	 * It is booked first, so that requests at once cannot all fit in one
	 * gap.
	 */
	gint64 guess = (gint64)bytes / BYTES_PER_TOKEN;

	if (atomic_fetch_add(&chat->tokens, guess) + guess > chat->max_tokens &&
	    chat->max_tokens) {
		chat->tokens -= guess;
		chat->is_spent = TRUE;
		return fail(error, ANNALS_ERROR_LIMIT,
			    "the token budget is spent");
	}

	g_autoptr(json_t) reply =
		endpoint_ask(chat->endpoint, request, &retry, error);
	const json_t *choice =
		json_array_get(json_object_get(reply, "choices"), 0);
	gint64 used =
		json_get_int(json_object_get(reply, "usage"), "total_tokens");

	if (!choice) {
		chat->tokens -= guess;
		return reply &&
		       fail(error, ANNALS_ERROR_SYSTEM,
			    "the chat endpoint's answer has no \"choices\"\n"
			    "hint: Check that ANNALS_CHAT_URL is an OpenAI-compatible API.");
	}
	answer_clear(answer);
	read_answer(answer, choice);
	chat->tokens += used > 0 ?
				used - guess :
				(gint64)strlen(answer->text) / BYTES_PER_TOKEN;
	return TRUE;
}
