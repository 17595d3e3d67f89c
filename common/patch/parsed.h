/*
 * common/patch/parsed.h - a patch as files, hunks and lines
 *
 * Whatever was posted reads as a unified diff: a context diff's two sides are
 * merged, CRs are set apart, lines that a mailer wrapped are joined again, and
 * a hunk's counts are those of the lines that it has. Nothing fails; a text
 * without a diff has no files. Compare lines with common/patch/equal.h.
 *
 *	g_autoptr(ParsedPatch) patch = patch_parse(text, NULL);
 *
 *	for (guint f = 0; f < patch->file_count; f++)
 *		for (guint h = 0; h < patch->files[f].hunk_count; h++)
 *			... patch->files[f].hunks[h].lines ...
 */
#pragma once

#include "common/span.h"

typedef struct {
	Span text;		  /* without its sign and its line end */
	guint number;		  /* within the patch's text, from 1 */
	guint old_line, new_line; /* from 1; 0 on the side that lacks it */
	char sign;		  /* '+', '-' or ' ' */
	gboolean has_cr;	  /* its line end is CRLF */
	gboolean lacks_newline;	  /* "\ No newline at end of file" follows */
} HunkLine;

typedef struct {
	/* As in "@@ -1,2 +3,4 @@": an empty side starts at the line before. */
	guint old_start, old_count, new_start, new_count;
	Span heading; /* after the range: often names a function */
	const HunkLine *lines;
	guint line_count;
} PatchHunk;

typedef enum {
	PATCH_MODIFIES,
	PATCH_CREATES,
	PATCH_DELETES,
	PATCH_RENAMES,
	PATCH_COPIES,
} PatchAction;

/* A file comes once for each header, so twice if a series is in one text. */
typedef struct {
	const char *path, *old_path; /* as in PatchLine; never NULL */
	PatchAction action;
	gboolean is_binary;
	Span header; /* its lines before the first hunk */
	Span text;   /* the header and the hunks, as they were posted */
	guint added, removed;
	const PatchHunk *hunks;
	guint hunk_count;
} PatchFile;

/* Each array is in order; a file's hunks and a hunk's lines are slices. */
typedef struct {
	PatchFile *files;
	PatchHunk *hunks;
	HunkLine *lines;
	guint file_count, hunk_count, line_count;
	gboolean is_context; /* some hunk was a context diff's */
	gboolean is_mended;  /* a mailer or an editor had damaged some hunk */
	GStringChunk *strings;
} ParsedPatch;

/* Borrows the text. "tree_folders" are as for patch_reader(). */
ParsedPatch *patch_parse(Span text, const char *const *tree_folders);

/* The same for a row of annals.patches: files are named as in its "paths". */
ParsedPatch *patch_parse_stored(Span content, GStrv paths);

void parsed_patch_free(ParsedPatch *patch);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ParsedPatch, parsed_patch_free)
