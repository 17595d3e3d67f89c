/*
 * indexer/mail/threads/graph.h - which messages make one thread
 *
 * The rules are a function of the set of messages alone, so the order in which
 * mail arrives cannot matter. docs/mail.md states them.
 */
#pragma once

#include "common/disjoint.h"

typedef struct {
	guint32 id;
	guint32 thread_id;	/* as stored; 0 for a new message */
	guint32 next_thread_id; /* see thread_set_assign() */
	gboolean is_arriving;	/* its row is not stored yet */

	char *message_id;
	GStrv references; /* the parent last */
	GStrv lists;
	gint64 sent_at;
	char *subject_key;
	gint64 topic_hash; /* 0 unless the key is distinct */
	gboolean is_reply, has_version;
} ThreadNode;

void thread_node_free(ThreadNode *node);

/* A reply that names no message, and looks for its thread by subject. */
static inline gboolean
thread_node_is_headerless(const ThreadNode *node)
{
	return node->topic_hash && node->is_reply && !node->references[0];
}

/* A message that such a reply can join. */
static inline gboolean
thread_node_is_opener(const ThreadNode *node)
{
	return node->topic_hash && (!node->is_reply || !node->references[0]);
}

/*
 * Sorts the nodes, oldest first, and returns the groups of their positions. A
 * reference to a message that is not among them is one to missing mail.
 */
Disjoint *thread_graph_group(GPtrArray *nodes);
