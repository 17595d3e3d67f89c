/*
 * indexer/mail/input/reader.h - the readers of one file or one repository
 */
#pragma once

#include "common/span.h"
#include "indexer/mail/input/input.h"

/* A reader's own struct begins with this. */
typedef struct ItemReader ItemReader;

struct ItemReader {
	MailItem *(*next)(ItemReader *reader); /* NULL after the last */
	void (*close)(ItemReader *reader);
};

/* Neither fails: what is wrong with the path becomes an item. */
ItemReader *mbox_open(const char *path, gboolean in_maildir,
		      gboolean is_unescaped);
ItemReader *inbox_open(const char *path, GHashTable *cursors);

/* Both take over "origin". */
MailItem *mail_item_new(MailItemKind kind, char *origin);
MailItem *mail_item_problem(MailItemKind kind, char *origin, const char *format,
			    ...) G_GNUC_PRINTF(3, 4);
