/*
 * indexer/mail/input/input.h - raw messages, from wherever they are kept
 *
 * Reads mbox files of any dialect (plain or compressed), single messages
 * (.eml), maildirs, public-inbox repositories (v1 and v2) and folders of
 * these, in a fixed order. It holds one message at a time. One thread reads;
 * the items are its to hand to others.
 */
#pragma once

#include <glib.h>

/*
 * A folder in a public-inbox repository, with an empty file for each blob that
 * is missing on purpose. Those are passed over in silence.
 */
#define INBOX_FORGOTTEN_FOLDER "forgotten"

typedef enum {
	/* "raw" is a message, without its mbox separator and escapes. */
	MAIL_ITEM_MESSAGE,

	/* The archive withdrew the message "raw": see mail_message_id(). */
	MAIL_ITEM_DELETION,

	/* It has purged the message that "blob" was. */
	MAIL_ITEM_PURGE,

	/*
	 * The repository has another history than at the last checkpoint, and
	 * holds only "blobs" now. All of its messages follow.
	 */
	MAIL_ITEM_REWRITE,

	/*
	 * A message that cannot be had now, such as a blob that the clone
	 * lacks. Report "problem"; the next run tries it again.
	 */
	MAIL_ITEM_UNREADABLE,

	/*
	 * A file that is missing, cut short or not mail. Report "problem" and
	 * go on; the run should end as failed.
	 */
	MAIL_ITEM_BAD_FILE,

	/*
	 * Save "cursor" under the key "origin", for this list, once every
	 * earlier item is stored. To drop one costs only time.
	 */
	MAIL_ITEM_CHECKPOINT,
} MailItemKind;

typedef struct {
	MailItemKind kind;
	char *origin;	   /* for reports: "2004-03.mbox:1207", in UTF-8 */
	GBytes *raw;	   /* of a message or deletion */
	gint64 arrived_at; /* Unix seconds; 0 if unknown */
	char *problem;	   /* a whole error message, with the origin in it */
	char *cursor;	   /* opaque text */

	/* Only from public-inbox. A blob goes by 8 bytes of its id. */
	const char *repository; /* its path, interned; NULL in a problem or
				   checkpoint */
	gint64 blob;
	GArray *blobs;		  /* gint64 */
	guint emptied;		  /* how many of those a purge has left */
	gboolean ends_repository; /* its last checkpoint */
} MailItem;

void mail_item_free(MailItem *item);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(MailItem, mail_item_free)

typedef struct MailInput MailInput;

/*
 * "paths" ends with NULL. "cursors" maps the origins of saved checkpoints to
 * their cursors, so that reading goes on from there; it may be NULL, and must
 * outlive the reader. With "is_unescaped", a ">From " in an mbox is no escape.
 * Fails at once if a path does not exist.
 */
MailInput *mail_input_open(const char *const *paths, GHashTable *cursors,
			   gboolean is_unescaped, GError **error);
void mail_input_close(MailInput *input);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(MailInput, mail_input_close)

/* The next item, for the caller to free, or NULL after the last. */
MailItem *mail_input_next(MailInput *input);
