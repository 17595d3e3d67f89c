/*
 * common/model/chat.h - asking the chat model, within a budget
 *
 * Any number of threads may share a Chat.
 */
#pragma once

#include "common/model/endpoint.h"

#define CHAT_SETTINGS "ANNALS_CHAT"

/*
 * Tokens are not counted before they are sent; code and mail have about this.
 */
#define BYTES_PER_TOKEN 3

typedef struct {
	Endpoint *endpoint;
	gint64 max_tokens; /* 0 for no limit */
	gint64 deadline;   /* as g_get_monotonic_time(); 0 for none */
	_Atomic gint64 tokens;
	atomic_bool is_spent;  /* a request was held back for the budget */
	atomic_bool cancelled; /* set it to end the requests under way */
} Chat;

typedef struct {
	json_t *message; /* as it came, to be sent back in the next request */
	char *text;
	json_t *object;	     /* NULL unless the text holds a whole one */
	const char *problem; /* then, why not */
	gint64 tokens;	     /* of the request and the answer together */
} Answer;

void answer_clear(Answer *answer);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)

/* The endpoint of a project's ANNALS_CHAT_ settings: see endpoint_new(). */
Endpoint *chat_endpoint_new(const Project *project, GError **error);

/* Appends to the "messages" of a request, and lends the new one. */
json_t *chat_add_message(json_t *request, const char *role, const char *text);

/*
 * "request" has "messages", and perhaps "tools". Fails as endpoint_ask() does,
 * or with ANNALS_ERROR_LIMIT past the tokens or the deadline. A prompt that the
 * server has cut to fit its context is ANNALS_ERROR_INVALID.
 */
gboolean chat_ask(Chat *chat, json_t *request, Answer *answer, GError **error);
