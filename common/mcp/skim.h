/*
 * common/mcp/skim.h - what can be learnt of a message without parsing it
 *
 * A message that is too large to parse, or to keep, is still refused under its
 * own id: a client waits for that. Some clients write the id last, so all of
 * the text is read, in pieces of any size and in constant memory.
 */
#pragma once

#include "common/json/fields.h"

/* Starts as zeros. */
typedef struct {
	gsize size;
	gsize values; /* about as many as it has */
	gint64 depth, deepest;
	gboolean in_string, escaped;

	/* The members of the outermost object, with their own left out. */
	char outline[1024];
	gsize outline_size;
} Skim;

void skim_read(Skim *skim, const char *text, gsize size);

/* A new string or number; NULL if the message has no id that can be read. */
json_t *skim_id(const Skim *skim);
