/*
 * query/links/patches.h - diffs, whether posted, committed or the caller's own
 */
#pragma once

#include "common/patch/parsed.h"
#include "query/code/changes.h"
#include "query/mail/scope.h"

/* What is compared or applied in one call. */
#define MAX_DIFF_BYTES (8 << 20)

typedef struct {
	guint32 id; /* patches.id; 0 unless it was posted */
	char *message_id, *filename, *subject; /* the first two may be NULL */
	GString *text;
	ParsedPatch *parsed;
} Patch;

/* Takes over the text. */
Patch *patch_of_text(GString *text, const char *subject);
void patch_free(Patch *patch);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Patch, patch_free)

/* An empty array that owns the Patches added to it. */
GPtrArray *patches_new(void);

/* The Patches with these ids, in that order. */
GPtrArray *patches_load(Db *db, const Ids *ids, GError **error);

typedef enum {
	PATCHES_OWN,	  /* the message's; a cover letter's are its series' */
	PATCHES_PATCHSET, /* all that were sent with it */
} PatchChoice;

/*
 * The ids of a message's patches, in the order to apply them. "filename", if
 * given, picks one. Fails if there is none, and says where there is.
 */
Ids *patches_find(ToolCall *call, const MailScope *scope, guint32 message,
		  const char *filename, PatchChoice choice, GError **error);

/*
 * Finds them by a Message-ID, and loads them. Fails with ANNALS_ERROR_LIMIT if
 * they are over MAX_DIFF_BYTES together.
 */
GPtrArray *patches_of_post(ToolCall *call, const MailScope *scope,
			   const char *message_id, const char *filename,
			   PatchChoice choice, GError **error);

/* The ids of those that were posted. */
Ids *patches_ids(const GPtrArray *patches);

/* Whether a line says enough to be recognised by. */
gboolean line_is_telling(Span text);
