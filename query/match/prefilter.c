/*
 * query/match/prefilter.c - the fast scan for the lines that hold a needle
 *
 * The text is taken in blocks of 64 bytes, so that a set of places in a block
 * is one 64-bit word. A block goes through three steps. Here they are for the
 * whole word "cat", with "$" for a newline and the lowest bit on the left:
 *
 *	text		a cat$scatter$cat cat$
 *	newlines	.....1.......1.......1
 *	1. candidates	..1....1......1...1...
 *	2. matches	..1...........1.......
 *	3. line ends	.....1...............1
 *
 * 1. Teddy (teddy.h) finds the newlines, and the places where three chosen
 *    bytes of some needle occur.
 * 2. verify_block() compares each such place with the whole needle, and checks
 *    its assertions. Once a line matches, the rest of it is skipped.
 * 3. line_ends() moves each match to the end of its line, and collect_lines()
 *    reports those lines.
 *
 * No step looks at the text line by line. A line's number is a count of the
 * bits in "newlines".
 */
#include "query/match/prefilter.h"

#include "common/span.h"
#include "query/match/teddy.h"

#define BUCKETS 8

/* How many blocks Teddy is given at once. */
#define BATCH_BLOCKS 64

/* Not every x86-64 has an instruction to count bits, so build for both. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define WITH_POPCOUNT __attribute__((target_clones("popcnt", "default")))
#else
#define WITH_POPCOUNT
#endif

/* A needle, with what the inner loop needs of it close at hand. */
typedef struct {
	const ByteSet *bytes;
	guint length;
	guint anchor; /* which of its bytes the first probe tests */
	const Needle *needle;
} Target;

struct Prefilter {
	GPtrArray *needles;
	Target targets[MAX_NEEDLES]; /* needle n is in bucket n % BUCKETS */
	Probe probes[PROBES];
	TeddyFunc teddy;
	gboolean any_decisive;
	gboolean teddy_is_exact; /* every candidate is a match */
};

/* Where in the needle the probes test the rarest bytes. */
static guint
rarest_anchor(const Target *target, const Probe probes[PROBES])
{
	double frequency[64], least = 2;
	guint length = MIN(target->length, G_N_ELEMENTS(frequency)), best = 0;

	for (guint i = 0; i < length; i++)
		frequency[i] = byteset_frequency(&target->bytes[i]);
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

/* Enters the needle in a probe's tables. Past its end, any byte will do. */
static void
probe_allow(Probe *probe, const Target *target, guint8 bucket)
{
	static const ByteSet any = { { G_MAXUINT64, G_MAXUINT64, G_MAXUINT64,
				       G_MAXUINT64 } };
	guint at = target->anchor + probe->offset;
	const ByteSet *set = at < target->length ? &target->bytes[at] : &any;

	for (guint word = 0; word < 4; word++) {
		for (guint64 bits = set->bits[word]; bits; bits &= bits - 1) {
			guint byte = word * 64 + __builtin_ctzll(bits);

			probe->by_byte[byte] |= bucket;
			probe->by_low[byte % 16] |= bucket;
			probe->by_high[byte / 16] |= bucket;
		}
	}
}

/*
 * Whether step 2 can be skipped. That takes needles that the probes test whole,
 * each alone in its bucket, and tables by halves that allow no extra bytes.
 */
static gboolean
teddy_is_exact(const Prefilter *prefilter)
{
	if (prefilter->needles->len > BUCKETS)
		return FALSE;
	for (guint i = 0; i < prefilter->needles->len; i++) {
		const Needle *needle = prefilter->targets[i].needle;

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

		prefilter->targets[i] = (Target){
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
		Target *target = &prefilter->targets[i];

		target->anchor = rarest_anchor(target, prefilter->probes);
		for (guint p = 0; p < PROBES; p++)
			probe_allow(&prefilter->probes[p], target,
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

/* In this order, so that MIN() is "and", and MAX() is "or". */
typedef enum {
	NO_MATCH,
	MAYBE_MATCH, /* only the line test can tell */
	SURE_MATCH,
} Certainty;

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

static inline Certainty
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

	/* One byte cannot tell if a character beyond ASCII is a letter. */
	if (assertion > AT_LINE_END && (before | after) > LAST_ASCII)
		return MAYBE_MATCH;
	return holds[assertion] ? SURE_MATCH : NO_MATCH;
}

/* Whether the needle is in the text, with its anchor at "position". */
static inline Certainty
verify_needle(const Scan *scan, const Target *target, gsize position)
{
	gsize start = position - target->anchor;

	if (position < target->anchor || start + target->length > scan->size)
		return NO_MATCH;
	for (guint i = 0; i < target->length; i++)
		if (!byteset_has(&target->bytes[i], scan->text[start + i]))
			return NO_MATCH;

	const GArray *checks = target->needle->checks;
	Certainty certainty =
		target->needle->decisive ? SURE_MATCH : MAYBE_MATCH;

	for (guint i = 0; i < checks->len && certainty != NO_MATCH; i++) {
		NeedleCheck check = g_array_index(checks, NeedleCheck, i);
		gsize at = start + check.offset;
		Certainty checked = check_assertion(
			check.assertion, at > 0 ? scan->text[at - 1] : '\n',
			at < scan->size ? scan->text[at] : '\n');

		certainty = MIN(certainty, checked);
	}
	return certainty;
}

/* The same for all needles of the buckets, which are a set of bits. */
static inline Certainty
verify_buckets(const Scan *scan, guint buckets, gsize position)
{
	const Prefilter *prefilter = scan->prefilter;
	Certainty best = NO_MATCH;

	for (; buckets && best != SURE_MATCH; buckets &= buckets - 1) {
		for (guint i = __builtin_ctz(buckets);
		     i < prefilter->needles->len; i += BUCKETS) {
			Certainty certainty = verify_needle(
				scan, &prefilter->targets[i], position);

			best = MAX(best, certainty);
		}
	}
	return best;
}

/* A mask that leaves out the places before the first of "newlines". */
static inline guint64
from_first_newline(guint64 newlines)
{
	return newlines | -newlines;
}

/* Step 2: sorts a block's candidates into sure matches and possible ones. */
static inline void
verify_block(const Scan *scan, const guint8 *block, gsize offset,
	     BlockBitmaps bitmaps, guint64 *matches, guint64 *maybes)
{
	guint64 left = bitmaps.candidates;

	/* The line that began in an earlier block may be settled already. */
	if (scan->line_matches)
		left &= from_first_newline(bitmaps.newlines);
	while (left) {
		guint i = __builtin_ctzll(left);
		guint64 bit = left & -left;
		Certainty certainty = verify_buckets(
			scan,
			probes_buckets(scan->prefilter->probes, block + i),
			offset + i);

		left -= bit;
		if (certainty == NO_MATCH)
			continue;
		*(certainty == SURE_MATCH ? matches : maybes) |= bit;

		/* Skip the rest of the line, unless it could tell us more. */
		if (certainty == SURE_MATCH || !scan->prefilter->any_decisive)
			left &= from_first_newline(bitmaps.newlines & -bit);
	}
}

/*
 * Step 3: the newlines that end a line with one of "bits". In ~newlines, a line
 * is a run of ones and its newline a zero. Adding a bit anywhere in the run
 * carries into that zero. With the lowest bit on the left:
 *
 *	~newlines	11111.111.
 *	bits		..1.......
 *	sum		11...1111.
 *	sum & newlines	.....1....
 *
 * If the line goes on in the next block, *carry takes the bit there.
 */
static inline guint64
line_ends(guint64 bits, guint64 newlines, gboolean *carry)
{
	guint64 sum;
	gboolean over = __builtin_add_overflow(~newlines, bits, &sum);

	*carry = over | __builtin_add_overflow(sum, (guint64)*carry, &sum);
	return sum & newlines;
}

/* Where the line after "newlines" starts, in the block at "offset". */
static inline gsize
after_last_newline(guint64 newlines, gsize offset, gsize otherwise)
{
	return newlines ? offset + BLOCK_SIZE - __builtin_clzll(newlines) :
			  otherwise;
}

/* Collects the lines that end at "sure", and those at "unsure" that pass. */
static inline gboolean
collect_lines(Scan *scan, gsize offset, guint64 newlines, guint64 sure,
	      guint64 unsure, GError **error)
{
	HitCollector *collector = scan->collector;

	/* To count sure lines, there is no need to find where they start. */
	if (!collector->hits) {
		collector->count += __builtin_popcountll(sure);
		sure = 0;
	}
	for (guint64 ends = sure | unsure; ends; ends &= ends - 1) {
		guint64 bit = ends & -ends, earlier = newlines & (bit - 1);
		gsize start =
			after_last_newline(earlier, offset, scan->line_start);
		LineHit hit = {
			.index = scan->line_index +
				 __builtin_popcountll(earlier),
			.offset = start,
			.length = offset + __builtin_ctzll(bit) - start,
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
			verify_block(&scan, blocks + i * BLOCK_SIZE, offset,
				     bitmaps[i], &matches, &maybes);
		if (matches || maybes || scan.line_matches ||
		    scan.line_may_match) {
			guint64 sure = line_ends(matches, newlines,
						 &scan.line_matches);
			guint64 unsure = line_ends(maybes, newlines,
						   &scan.line_may_match);

			if (!collect_lines(&scan, offset, newlines, sure,
					   unsure & ~sure, error))
				return FALSE;
		}
		scan.line_start =
			after_last_newline(newlines, offset, scan.line_start);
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

	/*
	 * Teddy reads past its last block, so the rest of the text is copied
	 * and padded. Newlines make good padding: no needle holds one, and the
	 * first ends a last line that lacks its own.
	 */
	guint8 tail[2 * BLOCK_SIZE + MAX_PROBE_OFFSET];

	memset(tail, '\n', sizeof tail);
	if (size > offset)
		memcpy(tail, text + offset, size - offset);
	return scan_batch(&scan, tail, (size - offset) / BLOCK_SIZE + 1, offset,
			  error);
}
