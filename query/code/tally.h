/*
 * query/code/tally.h - how often each text was seen
 */
#pragma once

#include "common/span.h"

typedef struct {
	Span text;
	guint64 count;
} TallyItem;

typedef struct Tally Tally;

Tally *tally_new(void);
void tally_free(Tally *tally);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

/*
 * Each worker of parallel_for() counts apart from the others, without a lock.
 * Returns the memory that it took.
 */
gsize tally_add(Tally *tally, guint worker, Span text);

/* Lends every TallyItem, the commonest first and then by text. Call it once. */
const GPtrArray *tally_sorted(Tally *tally);
