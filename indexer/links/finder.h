/*
 * indexer/links/finder.h - which of many numbered diffs have a hash
 */
#pragma once

#include <glib.h>

typedef struct Finder Finder;

Finder *finder_new(void);
void finder_free(Finder *finder);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finder, finder_free)

/* Add numbers in ascending order, then seal it. Any thread may then search. */
void finder_add(Finder *finder, guint32 hash, guint32 number);
void finder_seal(Finder *finder);

typedef struct {
	guint32 hash, number;
} FinderEntry;

typedef struct {
	const FinderEntry *first, *end;
} FinderRange;

/* The entries of a hash with numbers from "from" and below "to", ascending. */
FinderRange finder_find(const Finder *finder, guint32 hash, guint32 from,
			guint32 to);
