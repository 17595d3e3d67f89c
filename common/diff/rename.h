/*
 * common/diff/rename.h - which deleted file an added one was, as git decides
 *
 * libgit2 measures likeness its own way and so pairs other files than git.
 * Here, as in git, it is the share of bytes in lines that both files have.
 */
#pragma once

#include <glib.h>

#define BLOB_ID_SIZE 20
#define RENAME_NONE G_MAXUINT

/* Fill in the first four fields and zero the rest. */
typedef struct {
	const char *path;
	const guint8 *blob; /* its id */
	guint32 mode;
	gconstpointer data; /* the caller's */

	gsize size;
	GArray *chunks; /* hashes of its lines, made at first need, and kept */
} RenameFile;

/* An array of RenameFile that frees what they gather. */
GArray *rename_files_new(void);

/* Returns a file's content, or NULL if that is not to be had. */
typedef GBytes *(*RenameReadFunc)(const RenameFile *file, gpointer data);

/*
 * Pairs files as git show does, using each deleted one at most once. Both
 * lists are in path order. For each of the "count" added files, "sources" gets
 * an index into "deleted", or RENAME_NONE.
 *
 * git blame asks about one added file at a time, so it can follow several to
 * the same source: pass them singly to do as it does.
 */
void rename_detect(GArray *deleted, RenameFile *added, guint count,
		   guint *sources, RenameReadFunc read, gpointer data);

/* From 0 to 100, as in a diff's "similarity index". */
guint rename_similarity(RenameFile *old, RenameFile *new, RenameReadFunc read,
			gpointer data);
