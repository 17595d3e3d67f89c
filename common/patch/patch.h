/*
 * common/patch/patch.h - the lines of a posted patch
 *
 * Walks unified and context diffs as people mail them: amid prose, from git,
 * CVS or diff(1), perhaps wrapped or edited by hand. Every line of the text is
 * yielded once, in order; what is no part of a diff, a quoted diff included,
 * is PATCH_TEXT. Nothing fails, and the time is linear.
 *
 *	g_auto(PatchReader) reader = patch_reader(text, NULL);
 *	PatchLine line;
 *
 *	while (patch_read(&reader, &line))
 *		...
 */
#pragma once

#include "common/span.h"

#define NO_BREAK_SPACE "\xc2\xa0"

/* A longer path names nothing, and would not fit in an index. */
#define PATCH_MAX_PATH_BYTES 1000

typedef enum {
	PATCH_TEXT,   /* outside any diff */
	PATCH_FILE,   /* the first line of a file's header */
	PATCH_HEADER, /* its other lines */
	PATCH_HUNK,   /* the first line of a hunk */
	PATCH_NOTE,   /* a range, "\ No newline", binary data, a wrapped tail */
	PATCH_CONTEXT,
	PATCH_ADDED,
	PATCH_REMOVED,
} PatchLineKind;

typedef struct {
	PatchLineKind kind;
	char sign;    /* '+', '-' or ' ' for the last three kinds, else NUL */
	Span whole;   /* without its line end */
	Span text;    /* the same, less the sign's columns */
	guint number; /* within the patch, from 1 */
	const char *next; /* where its line end ends */

	/*
	 * Where the line is in the old and in the new file, or 0. A context
	 * diff gives a hunk's old side and then its new, so a context line can
	 * come twice, with one number each time.
	 */
	guint old_line, new_line;

	/*
	 * The file, without "a/", "b/" or a checkout's folder, in UTF-8. It
	 * is the old name if the file is deleted, and old_path differs only
	 * for a rename or copy. Valid until the next PATCH_FILE; NULL in
	 * PATCH_TEXT.
	 */
	const char *path, *old_path;
} PatchLine;

typedef enum {
	PATCH_IN_TEXT,
	PATCH_IN_HEADER,
	PATCH_IN_BINARY,
	PATCH_IN_UNIFIED,
	PATCH_IN_OLD_SIDE,
	PATCH_IN_NEW_SIDE,
} PatchState;

/* Its members are private. */
typedef struct {
	Span rest;
	const char *const *tree_folders;
	PatchState state;
	const char *header_end;
	char *path, *old_path;
	guint number, old_line, new_line, old_left, new_left;
} PatchReader;

/*
 * Borrows its arguments. "tree_folders", which may be NULL, are the project's
 * top folders as its profile lists them; a path that git did not write is cut
 * down to the first of them in it.
 */
PatchReader patch_reader(Span text, const char *const *tree_folders);
void patch_reader_clear(PatchReader *reader);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PatchReader, patch_reader_clear)

/* FALSE after the last line. */
gboolean patch_read(PatchReader *reader, PatchLine *line);

/*
 * Takes off a number of a hunk's range. An absurd one is lowered, so that the
 * numbers of the lines that follow still fit an integer of SQL.
 */
gboolean patch_take_number(Span *text, guint *number);

/* The tail of "path" from its first folder that is one of these, or NULL. */
const char *patch_path_in_tree(Span path, const char *const *tree_folders);

/*
 * The one of a stored patch's "paths" that a path read from its text means, or
 * NULL. They may have lost a checkout's folders by rules of the indexer's.
 */
const char *patch_stored_path(const char *path, GStrv paths);
