/*
 * query/patch/original.h - a hunk's old lines, as the repository has them
 *
 * Stored mail has "[email]" in place of addresses, and mailers drop CRs. A line
 * that git must match is therefore looked up in the file that it came from.
 */
#pragma once

#include "common/history/file.h"
#include "common/history/tree.h"
#include "common/patch/parsed.h"

/* Where to look. Without a history, the pointers are NULL. */
typedef struct {
	Store *store;
	Tree *posted; /* the main branch when the patch was posted */
	Tree *latest; /* the same just before "until" */
	gint64 until; /* no later commit counts */
} Origins;

/* The versions of one file, the best guess first. */
typedef enum {
	ORIGINAL_NAMED, /* by the blob id in the diff's "index" line */
	ORIGINAL_POSTED,
	ORIGINAL_LATEST,
	ORIGINAL_VERSIONS,
} OriginalVersion;

typedef struct {
	File *files[ORIGINAL_VERSIONS]; /* NULL for one that is not stored */
	Lines lines[ORIGINAL_VERSIONS];
} Original;

gboolean original_load(Original *original, const Origins *origins,
		       const PatchFile *file, GError **error);
void original_clear(Original *original);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Original, original_clear)

/* Whether the best guess at the file has CRLFs. */
gboolean original_has_crs(const Original *original);

/*
 * What hunk->lines[index] stands for in that version, with any CR but without
 * its LF. Its data is NULL if the version has no such line.
 */
Span original_line_in(const Original *original, OriginalVersion version,
		      const PatchHunk *hunk, guint index);

/* The same from the first version that has it. */
Span original_line(const Original *original, const PatchHunk *hunk,
		   guint index);
