/*
 * indexer/mail/input/source.h - the readers of one file or one repository
 */
#pragma once

#include "common/span.h"
#include "indexer/mail/input/input.h"

/* A reader's own struct begins with this. */
typedef struct MailSource MailSource;

struct MailSource {
	MailItem *(*next)(MailSource *source); /* NULL after the last */
	void (*close)(MailSource *source);
};

/* Neither fails: what is wrong with the path becomes an item. */
MailSource *mbox_open(const char *path, gboolean in_maildir);
MailSource *inbox_open(const char *path, GHashTable *cursors);

/* Both take over "origin". */
MailItem *mail_item_new(MailItemKind kind, char *origin);
MailItem *mail_item_problem(MailItemKind kind, char *origin, const char *format,
			    ...) G_GNUC_PRINTF(3, 4);
