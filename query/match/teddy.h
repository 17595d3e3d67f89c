/*
 * query/match/teddy.h - the vectorised inner loop of the prefilter
 *
 * This is Teddy, the algorithm of Hyperscan and ripgrep. It finds the places
 * where one of several needles may be, by testing only three bytes of each.
 *
 * The needles are dealt into eight buckets, one for each bit of a byte. A probe
 * is a table from a byte of the text to the buckets that allow it there. With
 * "cat" in bucket 0 and "cow" in bucket 1, the three probes are:
 *
 *	offset 0:  c -> 11
 *	offset 1:  a -> 01, o -> 10
 *	offset 2:  t -> 01, w -> 10
 *
 * A place is a candidate if the AND of its three lookups is not 0. That gives
 * 10 at "cow", but 00 at "cot". One AVX2 shuffle looks 32 bytes up in a table
 * of 16 entries, so each half of a byte has such a table. AVX2 is used where
 * the processor has it, unless ANNALS_NO_SIMD is set.
 */
#pragma once

#include <glib.h>

#define BLOCK_SIZE 64
#define PROBES 3
#define MAX_PROBE_OFFSET 7

typedef struct {
	guint offset; /* from the place that is tested */
	guint8 by_byte[256];

	/* The same by halves of a byte, which may allow more. */
	guint8 by_low[16], by_high[16];
} Probe;

/* Bit n stands for byte n of a block. */
typedef struct {
	guint64 candidates, newlines;
} BlockBitmaps;

/* Reads up to MAX_PROBE_OFFSET bytes past the last block. */
typedef void (*TeddyFunc)(const Probe probes[PROBES], const guint8 *text,
			  gsize blocks, BlockBitmaps *bitmaps);

TeddyFunc teddy_best_function(void);

/* The buckets whose needles may be at one place. */
static inline guint8
probes_buckets(const Probe probes[PROBES], const guint8 *at)
{
	return probes[0].by_byte[at[probes[0].offset]] &
	       probes[1].by_byte[at[probes[1].offset]] &
	       probes[2].by_byte[at[probes[2].offset]];
}
