/*
 * indexer/mail/store/edit.h - one change to the stored mail
 *
 * Inside mail_transaction(): erase and cross-post what you like, then store
 * once, with no arrivals if there are none. Only then do the threads, authors
 * and indexes agree with the messages again.
 */
#pragma once

#include "indexer/mail/store/arrival.h"
#include "indexer/mail/threads/set.h"

typedef struct {
	Db *db;

	/*
	 * Every message is being made anew from its raw copy, which stays. The
	 * caller has emptied the indexes, and will rethread and recount the
	 * senders at the end.
	 */
	gboolean rebuilding;

	/* Private. */
	ThreadSet *threads;
	Ids *senders;		 /* of each erased message */
	GHashTable *old_threads; /* by the id of an erased message */
	GHashTable *patch_ids;	 /* see rows.h */
} MailEdit;

MailEdit mail_edit(Db *db);
void mail_edit_clear(MailEdit *edit);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MailEdit, mail_edit_clear)

/* Sorts the ids. */
gboolean mail_edit_erase(MailEdit *edit, Ids *messages, GError **error);

gboolean mail_edit_cross_post(MailEdit *edit, const Ids *messages,
			      const char *list, GError **error);

/* The reverse, for messages that have another list. */
gboolean mail_edit_leave_list(MailEdit *edit, const Ids *messages,
			      const char *list, GError **error);

/*
 * Stores the prepared arrivals that are new or replace a message. "arrivals"
 * may be NULL.
 */
gboolean mail_edit_store(MailEdit *edit, const GPtrArray *arrivals,
			 GError **error);

/* While rebuilding, indexes a message whose rows are to stay as they are. */
gboolean mail_reindex(Db *db, Arrival *arrival, GError **error);
