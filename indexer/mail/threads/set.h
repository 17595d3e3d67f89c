/*
 * indexer/mail/threads/set.h - the messages that a change can rethread
 *
 * Add the arriving messages and the threads that lost some, complete the set,
 * group it, assign thread ids, store the arrivals' rows, and save. The cost is
 * in proportion to the threads concerned, not to the archive.
 */
#pragma once

#include "common/db/ids.h"
#include "indexer/mail/threads/graph.h"

typedef struct {
	GPtrArray *nodes;  /* ThreadNode */
	GHashTable *names; /* their Message-IDs */
	Ids *seeds;	   /* threads that changed in some other way */
} ThreadSet;

ThreadSet *thread_set_new(void);
void thread_set_free(ThreadSet *set);

/* Takes over the node. */
void thread_set_add(ThreadSet *set, ThreadNode *node);

/* Loads every stored thread that the rules could join to the set's. */
gboolean thread_set_complete(ThreadSet *set, Db *db, GError **error);

/* Loads all stored mail, in place of that. */
gboolean thread_set_load_all(ThreadSet *set, Db *db, GError **error);

/*
 * Sets each node's next_thread_id. A thread's id stays with its earliest
 * message, and where threads merge, the least id stays.
 */
gboolean thread_set_assign(ThreadSet *set, Disjoint *groups, Db *db,
			   GError **error);

/* Moves the messages, and renews all that depends on their threads. */
gboolean thread_set_save(ThreadSet *set, Db *db, GError **error);
