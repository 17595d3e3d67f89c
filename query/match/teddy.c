#include "query/match/teddy.h"

static void
teddy_portable(const Probe probes[PROBES], const guint8 *text, gsize blocks,
	       BlockBitmaps *bitmaps)
{
	for (; blocks > 0; blocks--, text += BLOCK_SIZE) {
		BlockBitmaps block = { 0 };

		for (guint i = 0; i < BLOCK_SIZE; i++) {
			block.candidates |=
				(guint64)(probes_buckets(probes, text + i) != 0)
				<< i;
			block.newlines |= (guint64)(text[i] == '\n') << i;
		}
		*bitmaps++ = block;
	}
}

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

/* Far enough ahead to hide the wait for main memory. */
#define PREFETCH_DISTANCE 1024

typedef struct {
	__m256i by_low, by_high;
	gsize offset;
} WideProbe;

static inline AVX2 WideProbe
widen(const Probe *probe)
{
	return (WideProbe){
		_mm256_broadcastsi128_si256(
			_mm_loadu_si128((const void *)probe->by_low)),
		_mm256_broadcastsi128_si256(
			_mm_loadu_si128((const void *)probe->by_high)),
		probe->offset,
	};
}

static inline AVX2 __m256i
allowed(WideProbe probe, const guint8 *text)
{
	__m256i half = _mm256_set1_epi8(0x0f);
	__m256i bytes = _mm256_loadu_si256((const void *)(text + probe.offset));

	return _mm256_shuffle_epi8(probe.by_low, bytes & half) &
	       _mm256_shuffle_epi8(probe.by_high,
				   _mm256_srli_epi16(bytes, 4) & half);
}

static inline AVX2 guint64
equal_bits(__m256i bytes, char value)
{
	return (guint32)_mm256_movemask_epi8(
		_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(value)));
}

static AVX2 void
teddy_avx2(const Probe probes[PROBES], const guint8 *text, gsize blocks,
	   BlockBitmaps *bitmaps)
{
	WideProbe a = widen(&probes[0]), b = widen(&probes[1]);
	WideProbe c = widen(&probes[2]);

	for (; blocks > 0; blocks--, text += BLOCK_SIZE, bitmaps++) {
		const guint8 *rest = text + BLOCK_SIZE / 2;
		__m256i low =
			allowed(a, text) & allowed(b, text) & allowed(c, text);
		__m256i high =
			allowed(a, rest) & allowed(b, rest) & allowed(c, rest);

		__builtin_prefetch(text + PREFETCH_DISTANCE);
		bitmaps->candidates =
			~(equal_bits(low, 0) | equal_bits(high, 0) << 32);
		bitmaps->newlines =
			equal_bits(_mm256_loadu_si256((const void *)text),
				   '\n') |
			equal_bits(_mm256_loadu_si256((const void *)rest), '\n')
				<< 32;
	}
}
#endif

TeddyFunc
teddy_best_function(void)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2") && !g_getenv("ANNALS_NO_SIMD"))
		return teddy_avx2;
#endif
	return teddy_portable;
}
