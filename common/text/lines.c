#include "common/text/lines.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define STRIDE 16

/* A bit for each newline. Source lines are too short for memchr() to pay. */
static inline guint
newlines_in(const char *bytes, gsize size)
{
	guint found = 0;

#ifdef __SSE2__
	if (size >= STRIDE)
		return (guint)_mm_movemask_epi8(
			_mm_cmpeq_epi8(_mm_loadu_si128((const void *)bytes),
				       _mm_set1_epi8('\n')));
#endif
	for (guint i = 0; i < MIN(size, STRIDE); i++)
		found |= (guint)(bytes[i] == '\n') << i;
	return found;
}

void
lines_init(Lines *lines, const char *text, gsize size)
{
	gsize capacity = size / 32 + STRIDE + 2;
	guint32 *starts = g_new(guint32, capacity);
	guint32 count = 0;

	starts[0] = 0;
	for (gsize at = 0; at < size; at += STRIDE) {
		if (count + STRIDE + 2 > capacity) {
			capacity *= 2;
			starts = g_renew(guint32, starts, capacity);
		}
		for (guint found = newlines_in(text + at, size - at); found;
		     found &= found - 1)
			starts[++count] =
				(guint32)at + (guint)__builtin_ctz(found) + 1;
	}
	if (starts[count] < size)
		starts[++count] = (guint32)size;
	*lines = (Lines){ text, size, count, starts };
}

void
lines_clear(Lines *lines)
{
	g_free(lines->starts);
	*lines = (Lines){ 0 };
}
