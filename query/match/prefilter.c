#include "query/match/prefilter.h"

#include "common/span.h"
#include "query/match/teddy.h"

#define BUCKETS 8
#define BATCH_BLOCKS 64

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define WITH_POPCOUNT __attribute__((target_clones("popcnt", "default")))
#else
#define WITH_POPCOUNT
#endif

/* A needle as the inner loop wants it. */
typedef struct {
	const ByteSet *bytes;
	guint length;
	guint anchor; /* the offset in it of the first probe */
	const Needle *needle;
} Placed;

struct Prefilter {
	GPtrArray *needles;
	Placed placed[MAX_NEEDLES]; /* needle n is in bucket n % BUCKETS */
	Probe probes[PROBES];
	TeddyFunc teddy;
	gboolean any_decisive;
	gboolean teddy_is_exact; /* a mark is a match, with no need to look */
};

static guint
best_anchor(const Placed *placed, const Probe probes[PROBES])
{
	double frequency[64], least = 2;
	guint length = MIN(placed->length, G_N_ELEMENTS(frequency)), best = 0;

	for (guint i = 0; i < length; i++)
		frequency[i] = byteset_frequency(&placed->bytes[i]);
	for (guint i = 0; i + probes[PROBES - 1].offset < length; i++) {
		double product = 1;

		for (guint p = 0; p < PROBES; p++)
			product *= frequency[i + probes[p].offset];
		if (product < least) {
			least = product;
			best = i;
		}
	}
	return best;
}

static void
probe_allow(Probe *probe, const Placed *placed, guint8 bucket)
{
	static const ByteSet any = { { G_MAXUINT64, G_MAXUINT64, G_MAXUINT64,
				       G_MAXUINT64 } };
	guint at = placed->anchor + probe->offset;
	const ByteSet *set = at < placed->length ? &placed->bytes[at] : &any;

	for (guint word = 0; word < 4; word++) {
		for (guint64 bits = set->bits[word]; bits; bits &= bits - 1) {
			guint byte = word * 64 + __builtin_ctzll(bits);

			probe->by_byte[byte] |= bucket;
			probe->by_low[byte % 16] |= bucket;
			probe->by_high[byte / 16] |= bucket;
		}
	}
}

static gboolean
teddy_is_exact(const Prefilter *prefilter)
{
	if (prefilter->needles->len > BUCKETS)
		return FALSE;
	for (guint i = 0; i < prefilter->needles->len; i++) {
		const Needle *needle = prefilter->placed[i].needle;

		if (!needle->decisive || needle->checks->len > 0 ||
		    needle->bytes->len > PROBES)
			return FALSE;
	}
	for (const Probe *p = prefilter->probes; p < prefilter->probes + PROBES;
	     p++)
		for (guint byte = 0; byte < 256; byte++)
			if (p->by_byte[byte] !=
			    (p->by_low[byte % 16] & p->by_high[byte / 16]))
				return FALSE;
	return TRUE;
}

Prefilter *
prefilter_new(GPtrArray *needles)
{
	Prefilter *prefilter = g_new0(Prefilter, 1);
	guint span = MAX_PROBE_OFFSET;

	prefilter->needles = needles;
	prefilter->teddy = teddy_best_function();
	for (guint i = 0; i < needles->len; i++) {
		const Needle *needle = g_ptr_array_index(needles, i);

		prefilter->placed[i] = (Placed){
			.bytes = &g_array_index(needle->bytes, ByteSet, 0),
			.length = needle->bytes->len,
			.needle = needle,
		};
		prefilter->any_decisive |= needle->decisive;
		if (!needle->is_stand_in)
			span = MIN(span, needle->bytes->len - 1);
	}

	/* Bytes far apart say more together than neighbours do. */
	span = MAX(span, PROBES - 1);
	prefilter->probes[1].offset = span / 2;
	prefilter->probes[2].offset = span;
	for (guint i = 0; i < needles->len; i++) {
		Placed *placed = &prefilter->placed[i];

		placed->anchor = best_anchor(placed, prefilter->probes);
		for (guint p = 0; p < PROBES; p++)
			probe_allow(&prefilter->probes[p], placed,
				    1 << i % BUCKETS);
	}
	prefilter->teddy_is_exact = teddy_is_exact(prefilter);
	return prefilter;
}

void
prefilter_free(Prefilter *prefilter)
{
	g_ptr_array_unref(prefilter->needles);
	g_free(prefilter);
}

typedef enum {
	FOUND_NOTHING,
	FOUND_MAYBE,
	FOUND_MATCH,
} Finding;

typedef struct {
	const Prefilter *prefilter;
	const guint8 *text;
	gsize size;
	LineTest test;
	gconstpointer data;
	HitCollector *collector;

	/* The line that is open where the next block starts. */
	gsize line_start;
	guint32 line_index;
	gboolean line_matches, line_may_match;
} Scan;

static inline Finding
check_assertion(Assertion assertion, guint8 before, guint8 after)
{
	gboolean behind = is_name_byte((char)before),
		 ahead = is_name_byte((char)after);
	const gboolean holds[] = {
		[AT_LINE_START] = before == '\n',
		[AT_LINE_END] = after == '\n',
		[AT_WORD_EDGE] = behind != ahead,
		[AT_NO_WORD_EDGE] = behind == ahead,
		[AT_WORD_START] = !behind && ahead,
		[AT_WORD_END] = behind && !ahead,
		[AT_NO_WORD_BEFORE] = !behind,
		[AT_NO_WORD_AFTER] = !ahead,
	};

	if (assertion > AT_LINE_END && (before | after) > LAST_ASCII)
		return FOUND_MAYBE;
	return holds[assertion] ? FOUND_MATCH : FOUND_NOTHING;
}

static inline Finding
find_needle(const Scan *scan, const Placed *placed, gsize position)
{
	gsize start = position - placed->anchor;

	if (position < placed->anchor || start + placed->length > scan->size)
		return FOUND_NOTHING;
	for (guint i = 0; i < placed->length; i++)
		if (!byteset_has(&placed->bytes[i], scan->text[start + i]))
			return FOUND_NOTHING;

	const GArray *checks = placed->needle->checks;
	Finding finding = placed->needle->decisive ? FOUND_MATCH : FOUND_MAYBE;

	for (guint i = 0; i < checks->len && finding; i++) {
		NeedleCheck check = g_array_index(checks, NeedleCheck, i);
		gsize at = start + check.offset;
		Finding checked = check_assertion(
			check.assertion, at > 0 ? scan->text[at - 1] : '\n',
			at < scan->size ? scan->text[at] : '\n');

		finding = MIN(finding, checked);
	}
	return finding;
}

static inline Finding
find_needles(const Scan *scan, guint buckets, gsize position)
{
	const Prefilter *prefilter = scan->prefilter;
	Finding best = FOUND_NOTHING;

	for (; buckets && best != FOUND_MATCH; buckets &= buckets - 1) {
		for (guint i = __builtin_ctz(buckets);
		     i < prefilter->needles->len; i += BUCKETS) {
			Finding finding = find_needle(
				scan, &prefilter->placed[i], position);

			best = MAX(best, finding);
		}
	}
	return best;
}

/* The bits from the lowest of "newlines" up. */
static inline guint64
from_first(guint64 newlines)
{
	return newlines | -newlines;
}

/* Sorts a block's candidates into matches and possible matches. */
static inline void
examine(const Scan *scan, const guint8 *block, gsize offset,
	BlockBitmaps bitmaps, guint64 *matches, guint64 *maybes)
{
	guint64 left = bitmaps.candidates;

	if (scan->line_matches)
		left &= from_first(bitmaps.newlines);
	while (left) {
		guint i = __builtin_ctzll(left);
		guint64 bit = left & -left;
		Finding finding = find_needles(
			scan,
			probes_buckets(scan->prefilter->probes, block + i),
			offset + i);

		left -= bit;
		if (finding == FOUND_NOTHING)
			continue;
		*(finding == FOUND_MATCH ? matches : maybes) |= bit;
		if (finding == FOUND_MATCH || !scan->prefilter->any_decisive)
			left &= from_first(bitmaps.newlines & -bit);
	}
}

/*
 * The newlines that end a line with one of "bits". Adding a bit to a line's
 * run of ones carries into the zero that stands for its newline, or else out
 * of the block and into the next.
 */
static inline guint64
line_ends(guint64 bits, guint64 newlines, gboolean *carry)
{
	guint64 sum;
	gboolean over = __builtin_add_overflow(~newlines, bits, &sum);

	*carry = over | __builtin_add_overflow(sum, (guint64)*carry, &sum);
	return sum & newlines;
}

static inline gsize
after_last(guint64 newlines, gsize offset, gsize otherwise)
{
	return newlines ? offset + BLOCK_SIZE - __builtin_clzll(newlines) :
			  otherwise;
}

/* Takes the lines that end at "sure", and those at "unsure" that pass. */
static inline gboolean
take_lines(Scan *scan, gsize offset, guint64 newlines, guint64 sure,
	   guint64 unsure, GError **error)
{
	HitCollector *collector = scan->collector;

	if (!collector->hits) {
		collector->count += __builtin_popcountll(sure);
		sure = 0;
	}
	for (guint64 ends = sure | unsure; ends; ends &= ends - 1) {
		guint64 bit = ends & -ends, earlier = newlines & (bit - 1);
		gsize start = after_last(earlier, offset, scan->line_start);
		LineHit hit = {
			scan->line_index + __builtin_popcountll(earlier),
			start,
			offset + __builtin_ctzll(bit) - start,
		};
		Verdict verdict =
			sure & bit ?
				VERDICT_YES :
				scan->test(scan->data,
					   (const char *)scan->text + start,
					   hit.length, error);

		if (verdict == VERDICT_FAILED)
			return FALSE;
		if (verdict == VERDICT_YES)
			collector_add(collector, hit);
	}
	return TRUE;
}

/* "blocks" holds the text from "offset" on, or a padded copy of it. */
static WITH_POPCOUNT gboolean
scan_batch(Scan *outer, const guint8 *blocks, gsize count, gsize offset,
	   GError **error)
{
	Scan scan = *outer; /* a copy can stay in registers */
	BlockBitmaps bitmaps[BATCH_BLOCKS];

	scan.prefilter->teddy(scan.prefilter->probes, blocks, count, bitmaps);
	for (gsize i = 0; i < count; i++, offset += BLOCK_SIZE) {
		guint64 newlines = bitmaps[i].newlines, matches = 0, maybes = 0;

		if (scan.prefilter->teddy_is_exact)
			matches = bitmaps[i].candidates;
		else if (bitmaps[i].candidates)
			examine(&scan, blocks + i * BLOCK_SIZE, offset,
				bitmaps[i], &matches, &maybes);
		if (matches || maybes || scan.line_matches ||
		    scan.line_may_match) {
			guint64 sure = line_ends(matches, newlines,
						 &scan.line_matches);
			guint64 unsure = line_ends(maybes, newlines,
						   &scan.line_may_match);

			if (!take_lines(&scan, offset, newlines, sure,
					unsure & ~sure, error))
				return FALSE;
		}
		scan.line_start = after_last(newlines, offset, scan.line_start);
		scan.line_index += __builtin_popcountll(newlines);
	}
	*outer = scan;
	return TRUE;
}

gboolean
prefilter_scan(const Prefilter *prefilter, const char *text, gsize size,
	       LineTest test, gconstpointer data, HitCollector *collector,
	       GError **error)
{
	Scan scan = { .prefilter = prefilter,
		      .text = (const guint8 *)text,
		      .size = size,
		      .test = test,
		      .data = data,
		      .collector = collector };
	gsize offset = 0;

	while (size - offset >= BLOCK_SIZE + MAX_PROBE_OFFSET) {
		gsize count =
			MIN((size - offset - MAX_PROBE_OFFSET) / BLOCK_SIZE,
			    BATCH_BLOCKS);

		if (!scan_batch(&scan, scan.text + offset, count, offset,
				error))
			return FALSE;
		offset += count * BLOCK_SIZE;
	}

	/* No needle holds a newline, and the first ends an unfinished line. */
	guint8 tail[2 * BLOCK_SIZE + MAX_PROBE_OFFSET];

	memset(tail, '\n', sizeof tail);
	if (size > offset)
		memcpy(tail, text + offset, size - offset);
	return scan_batch(&scan, tail, (size - offset) / BLOCK_SIZE + 1, offset,
			  error);
}
