/*
 * query/mail/meaning.h - searching by meaning, and the argument "mode"
 */
#pragma once

#include "common/db/ids.h"
#include "query/mail/scope.h"

/* The k of reciprocal rank fusion. */
#define FUSION_RANK 60

/* How a call can search, which may be less than it asked for. */
typedef struct {
	const char *name;
	gboolean by_words;
	const char *vector;   /* the query's; NULL unless it goes by meaning */
	const char *farthest; /* a text at a greater distance is no match */
} Mode;

#define FULLTEXT_MODE ((Mode){ "fulltext", TRUE, NULL, NULL })

/* Falls back to full text with a note, but fails if semantic is not set up. */
gboolean mode_settle(Mode *mode, ToolCall *call, GError **error);

enum {
	NEAREST_MESSAGE,
	NEAREST_START,
	NEAREST_MATCHES
};

/*
 * The messages whose chunks are nearest, the nearest first: each one's id, at
 * which character of its own words that chunk starts, and whether it is near
 * enough to match. "author" may be 0.
 */
PGresult *nearest_messages(Db *db, const MailScope *scope, guint32 author,
			   const Mode *mode, GError **error);
