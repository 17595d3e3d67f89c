/*
 * query/code/pickaxe.h - the commits whose diffs add or remove matching lines
 *
 * git log -S and -G diff every commit. Here the lines are found first, and
 * their tags and removals name the commits.
 */
#pragma once

#include "query/code/scan.h"

typedef enum {
	PICKAXE_CHANGED_LINES, /* -G */
	PICKAXE_OCCURRENCES,   /* -S */
} PickaxeKind;

typedef struct Pickaxe Pickaxe;

/*
 * Takes out of "commits" those that it does not find. "paths" are sorted ids,
 * or NULL for all. Afterwards, scanner->cut_short says whether some may be
 * missing.
 */
Pickaxe *pickaxe_run(Scanner *scanner, const Matcher *matcher, PickaxeKind kind,
		     const Ids *paths, Bitset *commits, GError **error);
void pickaxe_free(Pickaxe *pickaxe);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pickaxe, pickaxe_free)

typedef struct {
	const char *path;
	gboolean is_removed;
	gsize size;
	char text[];
} PickaxeLine;

/* A commit's first PickaxeLines, up to "most". *total counts them all. */
GPtrArray *pickaxe_lines(const Pickaxe *pickaxe, CommitId commit, guint most,
			 guint *total, GError **error);
