/*
 * query/grep/batch.h - files that are searched together and reported in order
 *
 * A batch shares its trips to the database and is scanned on every core, yet
 * is small enough for "| head" to spare the rest of the tree.
 */
#pragma once

#include "query/grep/search.h"

typedef struct {
	char *name; /* as it is printed */
	Tree *tree;
	const TreeEntry *entry; /* NULL with a problem */
	gboolean named;		/* an operand, rather than found in a folder */
	gboolean several;	/* as for report_open() */

	const char *problem;
	gboolean is_folder; /* a problem, which is still reported as empty */
} GrepTarget;

typedef struct Batch Batch;

Batch *batch_new(GrepSearch *search, GError **error);
void batch_free(Batch *batch);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

/* Takes the name, and a reference of its own to the tree. May flush. */
gboolean batch_add(Batch *batch, GrepTarget target, GError **error);
gboolean batch_flush(Batch *batch, GError **error);
