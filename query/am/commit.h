/*
 * query/am/commit.h - a commit as a mail, read and written as git does
 *
 * These are pure functions of text.
 */
#pragma once

#include "common/span.h"

typedef struct {
	/* As in a mail's header, so perhaps with encoded words; or NULL. */
	char *from, *date, *subject;

	GString *log; /* what follows the subject; each line ends with LF */
	GString *diff;
} MailCommit;

MailCommit mail_commit_new(void);
void mail_commit_clear(MailCommit *commit);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MailCommit, mail_commit_clear)

/*
 * Sets the log from the text that leads up to a diff, and also those of "from",
 * "date" and "subject" that the text gives. Of a reply, the log leaves out what
 * is quoted.
 */
void mail_commit_read(MailCommit *commit, Span text, gboolean is_reply);

/* Adds "Key: value" to the log, unless that has the same key and person. */
gboolean mail_commit_add_trailer(MailCommit *commit, const char *trailer);

/* Adds a Signed-off-by, unless the log ends with that one. */
void mail_commit_sign_off(MailCommit *commit, const char *signer);

/* Appends it to an mbox. It must have all its fields. */
void mail_commit_write(const MailCommit *commit, const char *message_id,
		       GString *mbox);
