/*
 * indexer/reviews/kinds.h - what a reply does to the patch that it is about
 *
 * It goes by the sender's own words, and reads only English. Any thread may
 * call these.
 */
#pragma once

#include "common/span.h"

typedef enum {
	REPLY_COMMENT,	  /* it wants an answer from the author */
	REPLY_APPROVAL,	  /* a tag, praise or thanks, which wants none */
	REPLY_ACCEPTANCE, /* "Applied, thanks." */
	REPLY_WITHDRAWAL, /* the author's "Please ignore this series." */
	REPLY_ANSWER,	  /* anything else from the author */
	REPLY_NOTICE,	  /* anything else from a robot; it is not stored */
} ReplyKind;

typedef struct {
	Span body, sender;
	gboolean has_patch;
	gboolean is_from_author;
	gboolean is_direct;  /* it answers the post, and not another reply */
	gboolean is_on_part; /* the post is one message of several */
} ReplyText;

ReplyKind reply_kind(const ReplyText *reply);

/* As in the table post_replies. */
const char *reply_kind_name(ReplyKind kind);
