/*
 * query/am/post.h - a message that carries patches, as it was sent
 */
#pragma once

#include "query/mail/raw.h"

typedef struct {
	guint32 id;
	char *message_id, *archive_url; /* the second may be NULL */
	char *from, *date;		/* as in a mail's header */
	GString *subject, *body;
	gint64 sent_at;
	gboolean is_reply;
} Post;

Post *post_load(ToolCall *call, guint32 id, GError **error);
void post_free(Post *post);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Post, post_free)
