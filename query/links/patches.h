/*
 * query/links/patches.h - the Patches of posts and of commits
 */
#pragma once

#include "common/history/commit.h"
#include "query/mail/scope.h"
#include "query/patch/patch.h"

/* What is compared or applied in one call. */
#define MAX_DIFF_BYTES (8 << 20)

/* Sets *bytes to the size of their texts, without reading them. */
gboolean patches_measure(Db *db, const Ids *ids, gint64 *bytes, GError **error);

/* The Patches with these ids, in that order. */
GPtrArray *patches_load(Db *db, const Ids *ids, GError **error);

/*
 * Puts the addresses back into Patches that patches_load() gave. It fails
 * unless addresses_are_shown(): see query/mail/raw.h.
 */
gboolean patches_unredact(ToolCall *call, GPtrArray *patches, GError **error);

typedef enum {
	PATCHES_OWN,	  /* the message's; a cover letter's are its series' */
	PATCHES_PATCHSET, /* all of its version, with what a reroll carries over
			   */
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

/* A commit's diff of the files "paths", or of all if that is NULL. */
Patch *patch_of_commit(ToolCall *call, Store *store, const Commit *commit,
		       const char *const *paths, GError **error);
