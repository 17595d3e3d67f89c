/*
 * indexer/mail/store/batch.h - the mail that an import stores in one
 * transaction
 *
 * batch_read.c fills a batch from the input, and batch_commit.c stores it.
 */
#pragma once

#include "indexer/mail/store/import.h"
#include "indexer/mail/store/withdraw.h"

/* Together these fit in a key of mail_cursors. */
#define MAX_LIST_BYTES 200
#define MAX_CURSOR_ORIGIN_BYTES 2000

/* What the batches of one import share. */
typedef struct {
	const char *list;
	Provenance *provenance;
	const MailRules *rules;
	MailTally *tally;
	GHashTable *refused; /* the SHA-256 of each that was reported */

	/* The reading thread's. */
	MailInput *input; /* NULL once it has ended */
	char *first_problem;
} Import;

typedef struct {
	Import *import;
	GPtrArray *arrivals;
	GHashTable *by_name;	/* the same, by Message-ID */
	GPtrArray *withdrawals; /* of mail in earlier batches, as Arrivals */
	InboxLog *log;
	GHashTable *cursors;
	gsize bytes;
	gboolean is_retry; /* of mail that was set aside */
	guint twins, unreadable;
} MailBatch;

MailBatch *mail_batch_new(Import *import);
void mail_batch_free(MailBatch *batch);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(MailBatch, mail_batch_free)

/*
 * A GThreadFunc: the next MailBatch of an Import, or NULL at the end of its
 * input.
 */
gpointer mail_batch_read(gpointer data);

/* Stores it with its cursors, and then reports each of its changes. */
gboolean mail_batch_commit(Db *db, MailBatch *batch, GError **error);

/* Adds what became of one message to the tally, and warns of its problems. */
void import_report(Import *import, const Arrival *change);
