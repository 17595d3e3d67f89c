/*
 * query/patch/patch.h - a diff, whether posted, committed or the caller's own
 */
#pragma once

#include "common/db/ids.h"
#include "common/patch/parsed.h"

typedef struct {
	guint32 id; /* patches.id; 0 unless it was posted */
	char *message_id, *filename, *subject; /* the first two may be NULL */
	GString *text;
	ParsedPatch *parsed;
	GString *bytes; /* as posted, if "text" differs: see encoding.h */
} Patch;

/* Takes over the text. */
Patch *patch_of_text(GString *text, const char *subject);
void patch_free(Patch *patch);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Patch, patch_free)

/*
 * Parses another spelling of a patch. Its files keep their names, which the
 * indexer may have shortened.
 */
ParsedPatch *patch_parse_like(const GString *text, const ParsedPatch *model);

/* Takes over such a text, and returns the one that the patch had. */
GString *patch_exchange_text(Patch *patch, GString *text);

/* An empty array that owns the Patches added to it. */
GPtrArray *patches_new(void);

/* The ids of those that were posted. */
Ids *patches_ids(const GPtrArray *patches);

/* Whether one of "paths" is its old or its new name. NULL stands for all. */
gboolean patch_file_is_among(const PatchFile *file, GStrv paths);

/* The digits of the blob ids in its "index" line; empty if it has none. */
typedef struct {
	Span old, new;
} BlobIds;

BlobIds patch_file_blobs(const PatchFile *file);

/* Whether a blob's id begins with those digits, of which there are some. */
gboolean blob_starts_with(const guint8 *blob, Span digits);

/* The mode that it gives its file, or 0 if it leaves that as it is. */
guint32 patch_file_new_mode(const PatchFile *file);

/* Appends the changes to those paths as they are, or with NULL all its text. */
void patch_append(GString *out, const Patch *patch, GStrv paths);

/* Whether a line says enough to be recognised by. */
gboolean line_is_distinctive(Span text);
