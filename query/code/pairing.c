#include "query/code/pairing.h"

/*
 * Likenesses, in percent. Renaming the function of "f(x);" leaves 40, and
 * unrelated statements of one shape, such as two error reports, reach 60.
 */
#define ALIKE_IN_PLACE 55
#define ALIKE_BETWEEN_SAME_NEIGHBOURS 20
#define ALIKE_IN_A_MOVED_RUN 60
#define ALIKE_AT_A_RUNS_END 40
#define ALIKE_MOVED_ALONE 85
#define SAME_NEIGHBOURS 50

/*
 * Weights. A lighter statement than the first, such as "break;", is anywhere.
 */
#define TELLING_WEIGHT 14
#define MOVED_WITHIN_WEIGHT 24
#define MOVED_ACROSS_WEIGHT 40

#define MOVED_RUN 3 /* statements */
#define MAX_RUN_EACH_WAY 5
#define MAX_RIVALS_EACH_WAY 20

static void
mark_lines(Pairing *pairing)
{
	const FileDiff *diff = &pairing->diff;

	pairing->removed = bitset_new(diff->old.count);
	pairing->added = bitset_new(diff->new.count);
	pairing->places = g_new0(Hunk, diff->new.count + 1);
	if (diff->is_binary || diff->is_unreadable)
		return;
	for (guint i = 0; i <= diff->hunks->len; i++) {
		Hunk same =
			diff_stretch_before(diff->hunks, i, diff->old.count);
		Hunk hunk = i < diff->hunks->len ?
				    g_array_index(diff->hunks, Hunk, i) :
				    (Hunk){ 0 };

		for (guint32 n = 0; n < same.new_count; n++)
			pairing->places[same.new_start + n] =
				(Hunk){ same.old_start + n, 1,
					same.new_start + n, 1 };
		for (guint32 n = 0; n < hunk.old_count; n++)
			bitset_add(pairing->removed, hunk.old_start + n);
		for (guint32 n = 0; n < hunk.new_count; n++) {
			bitset_add(pairing->added, hunk.new_start + n);
			pairing->places[hunk.new_start + n] = hunk;
		}
	}
}

Pairing *
pairing_load(Store *store, VersionId old, VersionId new, const char *path,
	     GError **error)
{
	g_autoptr(Pairing) pairing = g_new0(Pairing, 1);

	if (!file_diff_load(&pairing->diff, store, old, new, DIFF_AS_BLAME,
			    error))
		return NULL;
	pairing->old_version = old;
	statements_init(&pairing->old, &pairing->diff.old, path);
	statements_init(&pairing->new, &pairing->diff.new, path);
	mark_lines(pairing);
	return g_steal_pointer(&pairing);
}

void
pairing_free(Pairing *pairing)
{
	statements_clear(&pairing->old);
	statements_clear(&pairing->new);
	file_diff_clear(&pairing->diff);
	g_free(pairing->removed);
	g_free(pairing->added);
	g_free(pairing->places);
	g_free(pairing);
}

static gboolean
has_any(const Bitset *lines, const Statements *statements, guint32 index)
{
	if (index >= statements->all->len)
		return FALSE;

	const Statement *it = statements_peek(statements, index);
	return bitset_next(lines, it->start, it->end) < it->end;
}

gboolean
pairing_changes(const Pairing *pairing, guint32 index)
{
	return has_any(pairing->added, &pairing->new, index);
}

/* The lines on both sides of all the hunks that a new statement lies in. */
static Hunk
place_of(const Pairing *pairing, guint32 index)
{
	const Statement *it = statements_peek(&pairing->new, index);
	Hunk first = pairing->places[it->start],
	     last = pairing->places[it->end - 1];

	return (Hunk){ first.old_start,
		       last.old_start + last.old_count - first.old_start,
		       first.new_start,
		       last.new_start + last.new_count - first.new_start };
}

Span
pairing_old_text(const Pairing *pairing, guint32 index)
{
	Hunk place = place_of(pairing, index);
	const Lines *old = &pairing->diff.old;

	if (place.old_count == 0)
		return span_of("");
	return span_between(lines_at(old, place.old_start),
			    lines_at(old, place.old_start + place.old_count));
}

static guint
likeness(const Pairing *from, guint32 old, const Pairing *to, guint32 new)
{
	return statement_likeness(statements_get(&from->old, old),
				  statements_get(&to->new, new));
}

static guint
neighbours_likeness(const Pairing *pairing, guint32 old, guint32 new)
{
	return (likeness(pairing, old - 1, pairing, new - 1) +
		likeness(pairing, old + 1, pairing, new + 1)) /
	       2;
}

/* Whether a hunk replaced line for line, and these two are in step. */
static gboolean
is_in_step(const Pairing *pairing, guint32 old, guint32 new)
{
	Hunk place = place_of(pairing, new);

	return place.old_count == place.new_count &&
	       statements_peek(&pairing->old, old)->start - place.old_start ==
		       statements_peek(&pairing->new, new)->start -
			       place.new_start;
}

/* 0 if they are too unlike. */
static guint
score_in_place(const Pairing *pairing, guint32 old, guint32 new)
{
	const Statement *before = statements_get(&pairing->old, old),
			*after = statements_get(&pairing->new, new);
	Hunk place = place_of(pairing, new);

	/* Then there is no other candidate, however little the two share. */
	gboolean is_line_for_line =
		place.old_count == 1 && place.new_count == 1;

	if ((before->is_prose != after->is_prose && !is_line_for_line) ||
	    before->end <= place.old_start ||
	    before->start >= place.old_start + place.old_count)
		return 0;

	guint alike = statement_likeness(before, after);
	gboolean in_step = is_in_step(pairing, old, new);

	/* A name that has a line to itself keeps nothing when it is changed. */
	if (alike < ALIKE_BETWEEN_SAME_NEIGHBOURS && !is_line_for_line &&
	    !(in_step && before->count == after->count))
		return 0;

	guint around = neighbours_likeness(pairing, old, new);

	/* A rewrapped line of prose is made of two old ones. */
	if (around >= SAME_NEIGHBOURS || in_step || after->is_prose ||
	    (alike >= ALIKE_IN_PLACE && after->weight >= TELLING_WEIGHT))
		return 4 * alike + around + (in_step ? SAME_NEIGHBOURS : 0);
	return 0;
}

/* A statement that was added beside a like one has no past of its own. */
static gboolean
has_better_rival(const Pairing *pairing, Match match, guint32 new)
{
	for (guint32 rival = new - MIN(new, MAX_RIVALS_EACH_WAY);
	     rival <= new + MAX_RIVALS_EACH_WAY &&rival < pairing->new.all->len;
	     rival++)
		if (score_in_place(pairing, match.index, rival) > match.score)
			return TRUE;
	return FALSE;
}

Match
pairing_match_in_place(const Pairing *pairing, guint32 index)
{
	Hunk place = place_of(pairing, index);
	Match none = { NO_STATEMENT, 0 }, best = none;
	guint32 last = NO_STATEMENT;

	for (guint32 i = 0; i < place.old_count; i++) {
		guint32 old = pairing->old.of_line[place.old_start + i];

		if (old == last || old == NO_STATEMENT)
			continue;
		last = old;

		guint score = score_in_place(pairing, old, index);
		if (score > best.score)
			best = (Match){ old, score };
	}
	if (best.score > 0 &&
	    !statements_peek(&pairing->new, index)->is_prose &&
	    has_better_rival(pairing, best, index))
		return none;
	return best;
}

/* What moved along with a pair of statements, going one way from it. */
typedef struct {
	guint count, weight;
} MovedRun;

static void
extend_run(MovedRun *run, const Pairing *from, guint32 old, const Pairing *to,
	   guint32 new, int step)
{
	for (guint i = 0; i < MAX_RUN_EACH_WAY; i++) {
		old += (guint32)step;
		new += (guint32)step;
		if (!has_any(from->removed, &from->old, old) ||
		    !pairing_changes(to, new))
			return;

		guint alike = likeness(from, old, to, new);
		if (alike < ALIKE_IN_A_MOVED_RUN)
			return;
		run->count++;
		run->weight +=
			statements_get(&to->new, new)->weight * alike / 100;
	}
}

static guint
score_moved(const Pairing *from, guint32 old, const Pairing *to, guint32 new)
{
	const Statement *before = statements_get(&from->old, old),
			*after = statements_get(&to->new, new);

	/* This settles most pairs, at little cost. */
	if (after->words && !(before->words & after->words))
		return 0;

	guint alike = statement_likeness(before, after);
	MovedRun run = { 1, after->weight * alike / 100 };

	if (alike < ALIKE_BETWEEN_SAME_NEIGHBOURS)
		return 0;
	extend_run(&run, from, old, to, new, 1);

	guint below = run.count - 1;

	extend_run(&run, from, old, to, new, -1);

	/* Amid a run, a short statement may have changed most of its words. */
	gboolean is_amid = below > 0 && run.count > below + 1;
	gboolean is_alike = alike >= ALIKE_MOVED_ALONE ||
			    (run.count >= MOVED_RUN &&
			     (alike >= ALIKE_AT_A_RUNS_END || is_amid));

	if (!is_alike || run.weight < (from == to ? MOVED_WITHIN_WEIGHT :
						    MOVED_ACROSS_WEIGHT))
		return 0;
	return 4 * alike + 10 * run.count;
}

Match
pairing_match_moved(const Pairing *from, const Pairing *to, guint32 index)
{
	Match best = { NO_STATEMENT, 0 };
	guint32 end = from->diff.old.count, last = NO_STATEMENT;

	bitset_foreach(line, from->removed, end) {
		guint32 old = from->old.of_line[line];

		if (old == last || old == NO_STATEMENT)
			continue;
		last = old;

		guint score = score_moved(from, old, to, index);
		if (score > best.score)
			best = (Match){ old, score };
	}
	return best;
}
