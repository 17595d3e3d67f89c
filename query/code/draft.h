/*
 * query/code/draft.h - a stored tree, as patches change it
 *
 * As git am -3 does it: where a file's hunks do not apply, they are applied to
 * the version that they were written for, and that is merged. Every state that
 * a file has been in stays until the draft is freed. It borrows the patches.
 */
#pragma once

#include "query/patch/apply.h"

/* All the states of all the files together. */
#define MAX_DRAFT_BYTES (256 << 20)

/* One state of one path. */
typedef struct DraftFile DraftFile;
struct DraftFile {
	char *path;
	guint32 mode; /* 0 if no file is there */
	Content content;
	GBytes *text; /* empty unless the content is text */

	/* How many patches it took to make it: 0 for the stored tree's. */
	guint step;
	const TreeEntry *entry;	   /* the stored tree's, if it is that */
	const PatchFile *change;   /* otherwise what made it */
	const DraftFile *source;   /* and from what, unless it is new */
	const DraftFile *replaced; /* what was at its path before */
};

static inline Span
draft_file_text(const DraftFile *file)
{
	gsize size;
	const char *data = g_bytes_get_data(file->text, &size);

	return (Span){ size ? data : "", size };
}

/* The stored file that it was first made from, or NULL if a patch added it. */
static inline const TreeEntry *
draft_file_origin(const DraftFile *file)
{
	while (file->source)
		file = file->source;
	return file->entry;
}

typedef struct Draft {
	const ToolCall *call;
	Store *store;
	CommitId base;
	Tree *tree;
	Tree *posted;	    /* the branch when the patches were posted */
	GPtrArray *patches; /* those applied so far */
	GHashTable *files;  /* by path, the newest DraftFile */
	GPtrArray *merged;  /* the paths that took a merge */

	GPtrArray *states; /* owns every DraftFile */
	gsize bytes;
} Draft;

/* "posted" may be 0. */
Draft *draft_new(const ToolCall *call, Store *store, CommitId base,
		 CommitId posted, GError **error);
void draft_free(Draft *draft);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

/* A change that neither applies nor merges. "file" is NULL if there is none. */
typedef struct {
	const Patch *patch;
	const PatchFile *file;
	const PatchHunk *hunk; /* NULL if the file has none */
	HunkStatus status;
} Conflict;

/*
 * Stops at a conflict, after which the draft is of no more use. Fails with
 * ANNALS_ERROR_INVALID for a path that no tree may have. Files outside the
 * folders that the store keeps are left out.
 */
gboolean draft_apply(Draft *draft, const Patch *patch, Conflict *conflict,
		     GError **error);

/* The same for several. Such a path is only one more way not to apply. */
gboolean draft_try(Draft *draft, const GPtrArray *patches, gboolean *applies,
		   GError **error);

/* Lends a path's state after the first "steps" patches. */
const DraftFile *draft_file(Draft *draft, const char *path, guint steps,
			    GError **error);
