#include "common/model/chat.h"

#include "common/error.h"
#include "common/json/write.h"

#define TRIES 6

/* A server that cuts prompts has a context of at least this. */
#define SMALLEST_CONTEXT 1024

/* It may cut a prompt to so many tokens fewer than its context. */
#define CONTEXT_SLACK 4

void
answer_clear(Answer *answer)
{
	json_decref(answer->message);
	g_free(answer->text);
	json_decref(answer->object);
	*answer = (Answer){ 0 };
}

Endpoint *
chat_endpoint_new(const Project *project, GError **error)
{
	return endpoint_new(project, CHAT_SETTINGS, "chat/completions", error);
}

json_t *
chat_add_message(json_t *request, const char *role, const char *text)
{
	json_t *message = json_pack("{s:s}", "role", role);

	json_put_text(message, "content", text);
	json_append_to(request, "messages", message);
	return message;
}

/* Mistral's content can be a list of parts, of which some are reasoning. */
static char *
text_of(const json_t *message)
{
	GString *text = g_string_new(json_get_text(message, "content"));
	const json_t *part;
	gsize i;

	json_array_foreach(json_object_get(message, "content"), i, part)
		if (json_get_text(part, "text"))
			g_string_append(text, json_get_text(part, "text"));
	return g_string_free(text, FALSE);
}

/*
 * Models put reasoning, a sentence or a code fence around what was asked for.
 */
static void
read_answer(Answer *answer, const json_t *choice)
{
	answer->message = json_incref(json_object_get(choice, "message"));
	answer->text = text_of(answer->message);

	const char *thought = strstr(answer->text, "</think>");
	const char *start = strchr(thought ? thought : answer->text, '{');

	if (json_has_text(choice, "finish_reason", "length"))
		answer->problem =
			"the answer was cut off: give fewer and shorter items";
	else if (!start)
		answer->problem = "the answer has no JSON object";
	else if (!(answer->object =
			   json_loads(start, JSON_DISABLE_EOF_CHECK, NULL)))
		answer->problem = "the answer's JSON is cut off or malformed";
}

static gint64
count_words(const json_t *request)
{
	const json_t *message;
	gint64 words = 0;
	gsize i;

	json_array_foreach(json_object_get(request, "messages"), i, message) {
		Span text = json_span(json_object_get(message, "content"));

		while (text.size > 0 && span_take_word(&text).size > 0)
			words++;
	}
	return words;
}

/*
 * Ollama drops what does not fit its context, and only the count of tokens
 * tells. Every word is a token at least, and contexts are powers of two.
 */
static gboolean
was_cut(const json_t *request, gint64 guess, gint64 read)
{
	if (read < SMALLEST_CONTEXT - CONTEXT_SLACK)
		return FALSE;

	gint64 context = (gint64)1 << g_bit_storage((gulong)read - 1);

	return read < count_words(request) ||
	       (context - read <= CONTEXT_SLACK && guess > read * 3 / 2);
}

/* It is booked first, so that requests at once cannot all fit in one gap. */
static gboolean
book(Chat *chat, gint64 guess, GError **error)
{
	if (atomic_fetch_add(&chat->tokens, guess) + guess <=
		    chat->max_tokens ||
	    !chat->max_tokens)
		return TRUE;
	chat->tokens -= guess;
	chat->is_spent = TRUE;
	return fail(error, ANNALS_ERROR_LIMIT, "the token budget is spent");
}

static json_t *
ask_in_time(Chat *chat, json_t *request, GError **error)
{
	RetryPolicy retry = endpoint_retry_policy(TRIES);
	g_autoptr(GError) failure = NULL;
	json_t *reply = NULL;
	gint64 left_ms = (chat->deadline - g_get_monotonic_time()) /
			 G_TIME_SPAN_MILLISECOND;

	retry.cancelled = &chat->cancelled;
	if (chat->deadline)
		retry.total_ms = MIN(retry.total_ms, left_ms);
	if (retry.total_ms > 0 &&
	    (reply = endpoint_ask(chat->endpoint, request, &retry, &failure)))
		return reply;

	/* libcurl's clock rounds, so it may give up a little early. */
	if (chat->deadline &&
	    g_get_monotonic_time() + G_TIME_SPAN_SECOND / 100 > chat->deadline)
		return fail_null(error, ANNALS_ERROR_LIMIT,
				 "the time budget is spent");
	g_propagate_error(error, g_steal_pointer(&failure));
	return NULL;
}

gboolean
chat_ask(Chat *chat, json_t *request, Answer *answer, GError **error)
{
	gint64 guess = (gint64)json_size(request) / BYTES_PER_TOKEN;

	if (!book(chat, guess, error))
		return FALSE;

	g_autoptr(json_t) reply = ask_in_time(chat, request, error);
	const json_t *usage = json_object_get(reply, "usage");
	const json_t *choice =
		json_array_get(json_object_get(reply, "choices"), 0);
	gint64 read = json_get_int(usage, "prompt_tokens");

	if (!json_is_object(json_object_get(choice, "message"))) {
		chat->tokens -= guess;
		return reply &&
		       fail(error, ANNALS_ERROR_SYSTEM,
			    "the chat endpoint's answer has no \"choices\"\n"
			    "hint: Check that ANNALS_CHAT_URL is an OpenAI-compatible API.");
	}
	answer_clear(answer);
	read_answer(answer, choice);
	answer->tokens = MIN(json_get_int(usage, "total_tokens"), G_MAXINT);
	if (answer->tokens <= 0)
		answer->tokens = guess + (gint64)json_size(answer->message) /
						 BYTES_PER_TOKEN;
	chat->tokens += answer->tokens - guess;
	if (json_has_text(choice, "finish_reason", "content_filter"))
		return fail(error, ANNALS_ERROR_FORBIDDEN,
			    "the endpoint's content filter stopped the answer");
	if (read < G_MAXINT && was_cut(request, guess, read))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"the model read only %" G_GINT64_FORMAT
			" tokens of about %" G_GINT64_FORMAT
			"\n"
			"hint: Give it a larger context, as with OLLAMA_CONTEXT_LENGTH.",
			read, guess);
	return TRUE;
}
