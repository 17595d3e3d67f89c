/*
 * indexer/links/predecessors.h - which patchset is a new version of which
 *
 * All posts of the patchsets must be loaded, and their previous versions too.
 */
#pragma once

#include "indexer/links/posts.h"

/* The latest earlier patchset that shares each kind of key, or NULL. */
typedef struct {
	Patchset *by_title, *by_alias, *by_thread;
	Patchset *by_correction; /* it has the alias in "follows" */
} Namesakes;

/* The version before a patchset, or NULL. All earlier ones must be tied. */
Patchset *predecessor_of(const Posts *posts, const Patchset *patchset,
			 Namesakes namesakes);

/*
 * Whether a version stands for all of an earlier one, even for parts it drops.
 */
gboolean patchset_replaces(const Posts *posts, const Patchset *later,
			   const Patchset *earlier);
