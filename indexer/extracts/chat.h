/*
 * indexer/extracts/chat.h - asking the chat model, within a budget
 */
#pragma once

#include "common/model/endpoint.h"

/*
 * Tokens are not counted before they are sent; code and mail have about this.
 */
#define BYTES_PER_TOKEN 3

typedef struct {
	Endpoint *endpoint;
	gint64 max_tokens; /* 0 for no limit */
	_Atomic gint64 tokens;
	atomic_bool is_spent; /* a request was held back for the budget */
} Chat;

typedef struct {
	char *text;
	json_t *object;	     /* NULL unless the text holds a whole one */
	const char *problem; /* then, why not */
} Answer;

void answer_clear(Answer *answer);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)

/*
 * "turns" are the texts of the user and the model in turn, and end with NULL.
 * Fails as endpoint_ask() does, or with ANNALS_ERROR_LIMIT over the budget.
 */
gboolean chat_ask(Chat *chat, const char *const *turns, Answer *answer,
		  GError **error);
