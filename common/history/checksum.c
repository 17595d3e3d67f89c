#include "common/history/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Odd, so that a change to any one number changes the seed. */
#define MULTIPLIER G_GUINT64_CONSTANT(0x9e3779b97f4a7c15)

gint64
row_checksum(const void *packed, gsize size, const guint64 *numbers,
	     gsize count)
{
	guint64 seed = 0;

	/*
	 * Not their bytes: a dump may go to a machine of the other byte order.
	 */
	for (gsize i = 0; i < count; i++)
		seed = seed * MULTIPLIER + numbers[i];
	return (gint64)XXH3_64bits_withSeed(packed, size, seed);
}
