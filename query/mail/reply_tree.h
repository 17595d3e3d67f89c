/*
 * query/mail/reply_tree.h - a thread, with each reply after what it answers
 */
#pragma once

#include "common/db/ids.h"

typedef struct {
	Ids *messages; /* depth first; replies to one message are by date */
	Ids *depths;   /* of each; 0 if its parent is not stored */
} ReplyTree;

gboolean reply_tree_load(ReplyTree *tree, Db *db, gint64 until, guint32 thread,
			 GError **error);
void reply_tree_clear(ReplyTree *tree);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReplyTree, reply_tree_clear)
