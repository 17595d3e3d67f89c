/*
 * indexer/reviewer/conversation.h - a model at work, with tools that only read
 */
#pragma once

#include "common/model/chat.h"
#include "indexer/reviewer/target.h"

typedef struct {
	Chat *chat;
	const Target *target;
	const char *system, *prompt;
	const char *shape; /* of the answer: see ToolParam */

	/* As it nears either, the model must answer with what it has. */
	gint64 tokens, deadline;
} Conversation;

/*
 * Returns the model's last word, a new object of that shape. Fails as
 * chat_ask() does, or with ANNALS_ERROR_INVALID if no such answer comes.
 */
json_t *conversation_run(const Conversation *conversation, GError **error);
