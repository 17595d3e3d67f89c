/*
 * indexer/mail/parse/message.h - what a raw message says
 *
 * Parsing is pure: the same bytes, arrival time and profile give the same
 * result, and any number of threads may parse with one MailRules.
 *
 * Every string is valid UTF-8 with LF line ends and no NUL. Addresses are
 * replaced by "[email]" everywhere but in from_address, in the lists named
 * "originals", which are as redacted_originals() gives them, and in
 * Message-IDs, which are spelt as common/mail/msgid.h says. No pointer is NULL
 * unless its comment allows it. A message owns all that it points to.
 */
#pragma once

#include <glib.h>

typedef struct Profile Profile;

/* The most that a message, or all that its attachments unpack to, may hold. */
#define MAIL_MAX_BYTES ((gsize)64 << 20)

/* What the [mail] group of a profile says. */
typedef struct MailRules MailRules;

MailRules *mail_rules_new(const Profile *profile);
void mail_rules_free(MailRules *rules);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(MailRules, mail_rules_free)

typedef struct {
	char *filename; /* "inline-1" for a diff in the body; unique here */
	char *version;	/* "3", "3.1", "20261003"; NULL if none */
	int part;	/* from the file name; -1 if none */

	/* series_from_thread() may know a better version for this name. */
	gboolean has_bare_number;

	GStrv paths; /* once each, in order; perhaps none */
	guint added, removed;
	char *content; /* common/patch/patch.h walks it */
	gsize size;
	GStrv originals;

	/*
	 * The same lines with the encoding and the CRs that they were sent
	 * with, so perhaps no UTF-8. NULL if "content" is that already.
	 */
	char *bytes;

	/* Where the same bytes stand in the body; -1 for an attachment. */
	gssize body_offset;
} MailPatch;

/* An attachment, or a member of an attached archive, that is no patch. */
typedef struct {
	char *filename; /* unique among this message's files and patches */
	char *content_type;
	char *text; /* NULL if it is binary */
	gsize size; /* of the text, else of the decoded file */
} MailAttachment;

/* The first two members are static strings. */
typedef struct {
	const char *kind;   /* file, commit, commitfest, release, bug, cve */
	const char *origin; /* subject, body, patch */
	char *value;	    /* hex in lower case, "17", "CVE-2024-1234" */
} MailAnchor;

/*
 * Bytes of body_clean, on character boundaries. There is always a first
 * chunk, perhaps of length 0; its content is the subject, a blank line and
 * this span.
 */
typedef struct {
	guint32 offset, length;
} MailChunk;

typedef struct {
	char *message_id; /* made from the content's hash if it had none */

	char *from_name;    /* never empty */
	char *from_address; /* lower case; NULL if none, or if the list's */

	char *subject;	   /* on one line; "" if none */
	char *subject_key; /* lower case, without prefixes and tags */
	gboolean is_reply; /* the subject says so */

	/* The key has the 3 words and 12 letters that can join a thread. */
	gboolean key_is_distinct;

	/* "3" for [PATCH v3], or for a word "v3"; NULL if none. */
	char *subject_version;
	int subject_part, subject_total; /* [PATCH 2/5]; both -1 if none */

	/* What a posting says of other postings; each NULL if nothing. */
	char *change_id;
	GStrv supersedes, based_on; /* Message-IDs */

	gint64 sent_at; /* Unix seconds; 0 if nothing tells */

	/*
	 * Only IDs that name other messages, once each, the oldest ancestor
	 * first and the parent last.
	 */
	GStrv references;

	char *list_id;	   /* "io-uring.vger.kernel.org"; NULL if none */
	char *archive_url; /* as its headers give it; NULL if they do not */

	char *body;
	char *body_clean; /* the sender's own words */
	gsize body_size, body_clean_size;

	GStrv subject_originals, body_originals;

	GArray *chunks;		/* MailChunk */
	GPtrArray *patches;	/* MailPatch, in message order */
	GPtrArray *attachments; /* MailAttachment, in message order */
	GArray *anchors;	/* MailAnchor, once each */

	/*
	 * What had to be left out, such as an archive past MAIL_MAX_BYTES:
	 * strings for the operator, nearly always none.
	 */
	GPtrArray *warnings;
} MailMessage;

/*
 * "arrived_at" is in Unix seconds, or 0 if unknown. Fails with
 * ANNALS_ERROR_INVALID if the bytes have no headers, and ANNALS_ERROR_LIMIT
 * past MAIL_MAX_BYTES; the caller then keeps them raw.
 */
MailMessage *mail_parse(const MailRules *rules, const char *raw, gsize size,
			gint64 arrived_at, GError **error);
void mail_message_free(MailMessage *message);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(MailMessage, mail_message_free)

/*
 * The message_id that mail_parse() gives these bytes, at a small part of its
 * cost. It never fails, so it also names what cannot be parsed.
 */
char *mail_message_id(const char *raw, gsize size);

/*
 * The body that mail_parse() gives these bytes, but with its addresses. A new
 * string, to check something by and never to store.
 */
char *mail_body_with_addresses(const MailRules *rules, const char *raw,
			       gsize size);

/*
 * Where people can read the message: the profile's archive for that list,
 * else the message's archive_url. A new string, or NULL.
 */
char *mail_archive_url(const MailRules *rules, const char *list,
		       const MailMessage *message);

/*
 * The MailAnchors of any UTF-8 text, such as a commit's message, but for
 * releases, which need a date. The caller unrefs the array.
 */
GArray *mail_anchors_in(const MailRules *rules, const char *text);

/*
 * The one series rule that needs the thread: "psql-dp-3" is version 3 if the
 * numbers of the thread's other "psql-dp" posts rise with it.
 *
 * Pass the filenames of a thread's patches that have has_bare_number, oldest
 * message first, and for each a number that tells its message from the others.
 * Sets versions[i] to a new string, which replaces that patch's version, or to
 * NULL, which leaves it as parsed.
 */
void series_from_thread(const char *const *filenames, const gint64 *messages,
			gsize count, char **versions);
