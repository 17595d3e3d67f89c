/*
 * indexer/mail/parse/files.h - a message's patches and other attachments
 */
#pragma once

#include "indexer/mail/parse/rules.h"

/* A decoded attachment. Its name and charset may be NULL. */
typedef struct {
	const char *name, *type, *charset;
	Span bytes;
} File;

/* Fills in a message's patches, attachments and warnings. */
typedef struct Files Files;

/* The message's sent_at must be set. */
Files *files_new(const MailRules *rules, MailMessage *message);
void files_free(Files *files);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Files, files_free)

/* Whether the bytes begin like an archive, an image or the like. */
gboolean file_has_binary_format(Span bytes);

/* Adds the file, or what it unpacks to, as patches or attachments. */
void files_add(Files *files, const File *file);

/* Makes plain attachments of the patches that were added so far. */
void files_demote_patches(Files *files);

/* Notes the posted_bytes() of a part of the body, for files_add_inline(). */
void files_add_posted(Files *files, const GString *bytes);

/* Adds the diffs of message->body, ahead of the attached ones. */
void files_add_inline(Files *files);

/* A warning is kept once, however often it is given. */
void files_warn(Files *files, const char *format, ...) G_GNUC_PRINTF(2, 3);
