/*
 * query/am/tags.h - the tags that replies gave, as trailers with their
 * addresses
 */
#pragma once

#include "query/mail/raw.h"

typedef struct {
	char *trailer; /* "Reviewed-by: Ann <ann@example.org>" */
	char *reply;   /* its Message-ID */
	gboolean is_conditional;
	Ids *patches; /* that it counts for, sorted */
} GivenTag;

/* The GivenTags of some patches by date, but those carried over come last. */
GPtrArray *given_tags_load(ToolCall *call, const Ids *patches, GError **error);

/*
 * The trailer that a reply's body has for a row of review_tags, for the caller
 * to free. Where it has no address, that is the sender's, which may be NULL.
 */
char *tag_trailer(Span body, const char *key, const char *name,
		  const char *sender);
