/*
 * indexer/mail/store/import.h - from files of mail to the database
 *
 * Mail is stored in batches, each in one transaction with its threads, authors
 * and indexes: a killed import leaves whole batches, and the next one skips
 * what is there. Problems with single messages go to progress_warn().
 */
#pragma once

#include "common/db/db.h"
#include "common/profile.h"

/* Where mail comes from. All but the list may be 0 or NULL. */
typedef struct {
	const char *list;
	gint64 source_id;
	const char *archive_month; /* "2024-06" */

	/* A message's URL is this, then its escaped Message-ID. */
	const char *archive_base;

	/* By default the one that claims the list, else the history's. */
	const Profile *profile;

	gboolean is_unescaped; /* see mail_input_open() */
} MailSource;

typedef struct {
	guint64 added; /* of which "unparsed" are only kept raw */
	guint64 unparsed;
	guint64 completed;    /* stored copies that had been cut short */
	guint64 cross_posted; /* stored before, but not for this list */
	guint64 known;	      /* stored before, or forgotten */
	guint64 withdrawn;    /* erased, since the archive deleted them */
	guint64 unreadable;   /* the next run tries them again */
	guint64 set_aside;    /* likewise: the database refused them */
} MailTally;

/*
 * Imports what indexer/mail/input/input.h reads at "paths", and adds to the
 * tally. It holds the mail's writer lock while it runs; "db" must not be in a
 * transaction. If a file is cut short or is not mail, the rest is imported and
 * then it fails with ANNALS_ERROR_INVALID.
 */
gboolean mail_import(Db *db, const MailSource *source, const char *const *paths,
		     MailTally *tally, GError **error);
