/*
 * query/match/teddy.h - the inner loop of the prefilter
 *
 * It uses AVX2 where the processor has it, unless ANNALS_NO_SIMD is set.
 */
#pragma once

#include <glib.h>

#define BLOCK_SIZE 64
#define PROBES 3
#define MAX_PROBE_OFFSET 7

/*
 * Needles are dealt into eight buckets, one for each bit of these tables. A
 * position is marked if, for some bucket, every probe allows its byte.
 */
typedef struct {
	guint offset;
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

static inline guint8
probes_buckets(const Probe probes[PROBES], const guint8 *at)
{
	return probes[0].by_byte[at[probes[0].offset]] &
	       probes[1].by_byte[at[probes[1].offset]] &
	       probes[2].by_byte[at[probes[2].offset]];
}
