/*
 * common/mail/msgid.h - the one spelling of a Message-ID
 *
 * The indexer stores, and every lookup asks for, the form made here: what
 * stands between the angle brackets, without white space or control
 * characters, case kept, valid UTF-8. Changing that form means importing
 * afresh, since a reparse keeps the stored IDs. No I/O and no state, so any
 * thread may call these.
 */
#pragma once

#include <glib.h>

/* A longer ID is cut and ends in a hash of the whole, so that it fits a key. */
#define MSGID_MAX_BYTES 500

/*
 * Takes an ID with or without its brackets. Returns a new string, or NULL
 * with ANNALS_ERROR_INVALID if the text holds no ID.
 */
char *msgid_normalize(const char *text, GError **error);

/*
 * The ID in an archive's URL, which has "://": all that follows one of "marks"
 * (which may be NULL), else the part of the path that has an "@". Returns a new
 * string that is yet to be normalized, or NULL.
 */
char *msgid_in_url(const char *url, const char *const *marks);

/* The ID as one segment of an archive's URL. The caller frees it. */
char *msgid_escape(const char *id);
