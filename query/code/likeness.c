/*
 * query/code/likeness.c - the guess that git blame makes for an ignored commit
 *
 * Lines are alike by how many pairs of adjacent bytes they share. Within a
 * hunk, the new line with the clearest best match is settled first, which
 * parts the hunk in two, so that lines keep their order. A line left over
 * takes the likest line of the whole file, if that is like enough.
 *
 * The numbers are git's: with others, the answers would differ from its.
 */
#include "query/code/likeness.h"

#include "common/diff/diff.h"

#define MAX_DISTANCE 10
#define DISTANCE_SCALE 1000
#define MIN_FILE_WIDE_LIKENESS 10

/* A line's pairs of bytes, sorted, with repeats. */
typedef struct {
	guint16 *pairs;
	guint32 count;
} Fingerprint;

typedef struct {
	const Lines *lines;
	Fingerprint *fingerprints; /* each made at first need */
} Fingerprints;

typedef struct {
	enum {
		UNWEIGHED,
		HOPELESS,
		WEIGHED
	} state;
	gint64 certainty;
	guint32 best, runner_up;
} Guess;

typedef struct {
	Fingerprints old, new;
	Hunk hunk;
	guint32 distance; /* how far from its own place a line may look */
	Guess *guesses;	  /* by new line */
} Guessing;

static int
compare_pairs(const void *a, const void *b)
{
	return *(const guint16 *)a - *(const guint16 *)b;
}

/* White space, and the line's two ends, count as one blank. */
static Fingerprint *
fingerprint_of(const Fingerprints *fingerprints, guint32 index)
{
	Fingerprint *fingerprint = &fingerprints->fingerprints[index];
	Span line = lines_span(fingerprints->lines, index);
	guint16 pair = 0;

	if (fingerprint->pairs)
		return fingerprint;
	fingerprint->pairs = g_new(guint16, line.size + 1);
	for (gsize i = 0; i <= line.size; i++) {
		char byte = span_at(line, i);

		pair = (guint16)(pair << 8 |
				 (g_ascii_isspace(byte) ?
					  0 :
					  (guint8)g_ascii_tolower(byte)));
		if (pair)
			fingerprint->pairs[fingerprint->count++] = pair;
	}
	qsort(fingerprint->pairs, fingerprint->count, sizeof pair,
	      compare_pairs);
	return fingerprint;
}

static void
fingerprints_clear(Fingerprints *fingerprints)
{
	for (guint32 i = 0; i < fingerprints->lines->count; i++)
		g_free(fingerprints->fingerprints[i].pairs);
	g_free(fingerprints->fingerprints);
}

static guint32
likeness(const Fingerprint *a, const Fingerprint *b)
{
	guint32 shared = 0;

	for (guint32 i = 0, j = 0; i < a->count && j < b->count;) {
		guint16 left = a->pairs[i], right = b->pairs[j];

		shared += left == right;
		i += left <= right;
		j += right <= left;
	}
	return shared;
}

/* What one new line has taken of an old line, another cannot have. */
static void
use_up(Fingerprint *old, const Fingerprint *taken)
{
	guint32 kept = 0;

	for (guint32 i = 0, j = 0; i < old->count; i++) {
		while (j < taken->count && taken->pairs[j] < old->pairs[i])
			j++;
		if (j < taken->count && taken->pairs[j] == old->pairs[i])
			j++;
		else
			old->pairs[kept++] = old->pairs[i];
	}
	old->count = kept;
}

/* Finds the two likest old lines of "part", near the new line's own place. */
static void
weigh(const Guessing *g, Hunk part, guint32 line)
{
	gint64 place = g->hunk.old_start +
		       ((gint64)(line - g->hunk.new_start) * 2 + 1) *
			       g->hunk.old_count /
			       ((gint64)g->hunk.new_count * 2);
	gint64 end = MIN(place + g->distance + 1,
			 (gint64)part.old_start + part.old_count);
	Guess guess = { HOPELESS, 0, part.old_start, part.old_start };
	gint64 best = 0, runner_up = 0;

	for (gint64 i = MAX(place - g->distance, (gint64)part.old_start);
	     i < end; i++) {
		gint64 score = likeness(fingerprint_of(&g->new, line),
					fingerprint_of(&g->old, i)) *
			       (DISTANCE_SCALE - ABS(i - place));

		if (score > best) {
			guess = (Guess){ WEIGHED, 0, i, guess.best };
			runner_up = best;
			best = score;
		} else if (score > runner_up) {
			guess.runner_up = i;
			runner_up = score;
		}
	}
	guess.certainty = 2 * best - runner_up;
	g->guesses[line] = guess;
}

/* The new line of "part" that is surest of its source, or NO_SOURCE. */
static guint32
surest_line(const Guessing *g, Hunk part)
{
	guint32 surest = NO_SOURCE;

	for (guint32 line = part.new_start;
	     line < part.new_start + part.new_count; line++) {
		if (g->guesses[line].state == UNWEIGHED)
			weigh(g, part, line);
		if (g->guesses[line].state == WEIGHED &&
		    (surest == NO_SOURCE ||
		     g->guesses[line].certainty > g->guesses[surest].certainty))
			surest = line;
	}
	return surest;
}

/*
 * Nearby guesses that would cross the settled one, or share its line, are void.
 */
static void
settle(const Guessing *g, Hunk part, guint32 settled)
{
	guint32 source = g->guesses[settled].best;
	guint32 reach =
		((guint64)(2 * g->distance + 1) * g->hunk.new_count - 1) /
		g->hunk.old_count;
	guint32 end = MIN(settled + reach + 1, part.new_start + part.new_count);

	use_up(fingerprint_of(&g->old, source),
	       fingerprint_of(&g->new, settled));
	for (guint32 line = settled - MIN(reach, settled - part.new_start);
	     line < end; line++) {
		Guess *guess = &g->guesses[line];
		gboolean crosses =
			line < settled ?
				MAX(guess->best, guess->runner_up) >= source :
				MIN(guess->best, guess->runner_up) <= source;

		if (line != settled && guess->state == WEIGHED && crosses)
			guess->state = UNWEIGHED;
	}
}

static void
guess_hunk(Guessing *g, Hunk hunk)
{
	g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(Hunk));

	g->hunk = hunk;
	g->distance = MIN(MAX_DISTANCE, hunk.old_count - 1);
	for (g_array_append_val(parts, hunk); parts->len > 0;) {
		Hunk part = g_array_index(parts, Hunk, parts->len - 1);
		guint32 line = surest_line(g, part);

		g_array_set_size(parts, parts->len - 1);
		if (line == NO_SOURCE)
			continue;
		settle(g, part, line);

		/* Both halves may draw on the settled line's source. */
		guint32 source = g->guesses[line].best;
		Hunk halves[] = {
			{ source, part.old_start + part.old_count - source,
			  line + 1,
			  part.new_start + part.new_count - line - 1 },
			{ part.old_start, source + 1 - part.old_start,
			  part.new_start, line - part.new_start }
		};
		g_array_append_vals(parts, halves, G_N_ELEMENTS(halves));
	}
}

/* Of equally like lines, the nearest. */
static guint32
guess_file_wide(const Guessing *g, guint32 line)
{
	const Fingerprint *fingerprint = fingerprint_of(&g->new, line);
	guint32 best = NO_SOURCE, best_likeness = MIN_FILE_WIDE_LIKENESS;

	for (guint32 i = 0;
	     fingerprint->count >= best_likeness && i < g->old.lines->count;
	     i++) {
		guint32 shared =
			likeness(fingerprint, fingerprint_of(&g->old, i));

		if (shared > best_likeness ||
		    (shared == best_likeness &&
		     ABS((gint64)i - line) <= ABS((gint64)best - line))) {
			best = i;
			best_likeness = shared;
		}
	}
	return best;
}

gboolean
trace_likeness(const Lines *old, const Lines *new, const Bitset *wanted,
	       guint32 *sources, GError **error)
{
	g_autoptr(GArray) hunks = diff_lines(old, new, DIFF_AS_BLAME, error);

	if (!hunks)
		return FALSE;

	g_autofree Guess *guesses = g_new0(Guess, new->count + 1);
	Guessing g = { .old = { old, g_new0(Fingerprint, old->count + 1) },
		       .new = { new, g_new0(Fingerprint, new->count + 1) },
		       .guesses = guesses };
	for (guint i = 0; i < hunks->len; i++) {
		Hunk hunk = g_array_index(hunks, Hunk, i);

		if (hunk.old_count > 0 && hunk.new_count > 0)
			guess_hunk(&g, hunk);
		for (guint32 line = hunk.new_start;
		     line < hunk.new_start + hunk.new_count; line++)
			if (bitset_has(wanted, line) &&
			    sources[line] == NO_SOURCE)
				sources[line] =
					guesses[line].state == WEIGHED ?
						guesses[line].best :
						guess_file_wide(&g, line);
	}
	fingerprints_clear(&g.old);
	fingerprints_clear(&g.new);
	return TRUE;
}
