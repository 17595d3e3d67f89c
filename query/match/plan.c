#include "query/match/plan.h"

/* Past these, more trigrams cost more to look up than they save. */
#define MAX_SPELLINGS 16
#define MAX_WINDOWS 48

/* The characters of a set, with ASCII letters in lower case. */
typedef struct {
	guint count; /* 0 if there are too many */
	gunichar chars[MAX_SPELLINGS];
} Spellings;

TrigramQuery *
plan_new(void)
{
	TrigramQuery *plan = g_new(TrigramQuery, 1);

	plan->op = TRIGRAM_ANYTHING;
	plan->trigrams = g_array_new(FALSE, FALSE, sizeof(Trigram));
	plan->children = g_ptr_array_new();
	return plan;
}

void
plan_free(TrigramQuery *plan)
{
	for (guint i = 0; i < plan->children->len; i++)
		plan_free(g_ptr_array_index(plan->children, i));
	g_ptr_array_unref(plan->children);
	g_array_unref(plan->trigrams);
	g_free(plan);
}

static void
add_trigram(TrigramQuery *plan, Trigram trigram)
{
	for (guint i = 0; i < plan->trigrams->len; i++)
		if (g_array_index(plan->trigrams, Trigram, i) == trigram)
			return;
	g_array_append_val(plan->trigrams, trigram);
}

/* Makes "term", which asks for something, one of the terms of "plan". */
static void
add_term(TrigramQuery *plan, TrigramQuery *term)
{
	if (term->op != plan->op &&
	    term->trigrams->len + term->children->len > 1) {
		g_ptr_array_add(plan->children, term);
		return;
	}
	for (guint i = 0; i < term->trigrams->len; i++)
		add_trigram(plan, g_array_index(term->trigrams, Trigram, i));
	for (guint i = 0; i < term->children->len; i++)
		add_term(plan, g_ptr_array_index(term->children, i));
	g_ptr_array_set_size(term->children, 0);
	plan_free(term);
}

/* Consumes "choice", which is dropped if one of its terms asks for nothing. */
static void
require_choice(TrigramQuery *plan, GPtrArray *choice)
{
	TrigramQuery *one_of = plan_new();
	gboolean useful = choice->len > 0;

	one_of->op = TRIGRAM_ONE_OF;
	for (guint i = 0; i < choice->len; i++) {
		TrigramQuery *term = g_ptr_array_index(choice, i);

		useful &= term->op != TRIGRAM_ANYTHING;
		add_term(one_of, term);
	}
	g_ptr_array_unref(choice);
	if (useful) {
		plan->op = TRIGRAM_ALL_OF;
		add_term(plan, one_of);
	} else {
		plan_free(one_of);
	}
}

static Spellings
spellings_of(const CharSet *set)
{
	const guint64 upper = (((guint64)1 << 26) - 1) << ('A' - 64);
	guint64 folded[] = { set->ascii[0], (set->ascii[1] & ~upper) |
						    (set->ascii[1] & upper)
							    << ('a' - 'A') };
	Spellings spellings = { 0 };

	if (charset_count_wide(set) + __builtin_popcountll(folded[0]) +
		    __builtin_popcountll(folded[1]) >
	    MAX_SPELLINGS)
		return spellings;
	for (guint half = 0; half < 2; half++)
		for (guint64 bits = folded[half]; bits; bits &= bits - 1)
			spellings.chars[spellings.count++] =
				half * 64 + __builtin_ctzll(bits);
	for (guint i = 0; set->ranges && i < set->ranges->len; i++) {
		CharRange range = g_array_index(set->ranges, CharRange, i);

		for (gunichar c = range.first; c <= range.last; c++)
			spellings.chars[spellings.count++] = c;
	}
	return spellings;
}

/* Requires the trigrams of one way, of those there are, to spell a window. */
static void
require_spelling(TrigramQuery *plan, const Spellings *window, guint width,
		 guint way)
{
	char text[3 * 6];
	guint length = 0;
	Trigram trigram = 0;

	for (guint i = 0; i < width; way /= window[i++].count)
		length += g_unichar_to_utf8(
			window[i].chars[way % window[i].count], text + length);
	for (guint i = 0; i < length; i++) {
		trigram = trigram_shift(trigram, text[i]);
		if (i >= 2) {
			plan->op = TRIGRAM_ALL_OF;
			add_trigram(plan, trigram);
		}
	}
}

/* A window is up to three characters in a row. */
static void
require_window(TrigramQuery *plan, const Spellings *window, guint most)
{
	guint width = 0, ways = 1;

	while (width < MIN(most, 3) && window[width].count > 0 &&
	       ways * window[width].count <= MAX_SPELLINGS)
		ways *= window[width++].count;
	if (ways == 1) {
		require_spelling(plan, window, width, 0);
		return;
	}

	GPtrArray *choice = g_ptr_array_new();

	for (guint way = 0; way < ways; way++) {
		TrigramQuery *term = plan_new();

		require_spelling(term, window, width, way);
		g_ptr_array_add(choice, term);
	}
	require_choice(plan, choice);
}

static void
require_fragment(TrigramQuery *plan, const GPtrArray *nodes)
{
	Spellings chars[MAX_WINDOWS];
	guint count = 0;

	for (guint i = 0; i < nodes->len && count < MAX_WINDOWS; i++) {
		const Node *node = g_ptr_array_index(nodes, i);

		if (node->type == NODE_CHAR)
			chars[count++] = spellings_of(&node->set);
	}
	for (guint i = 0; i < count; i++)
		require_window(plan, chars + i, count - i);
}

void
plan_require(TrigramQuery *plan, const Requirement *required)
{
	if (required->type == REQUIRE_FRAGMENT) {
		require_fragment(plan, required->parts);
	} else if (required->type == REQUIRE_ALL_OF ||
		   required->parts->len == 1) {
		for (guint i = 0; i < required->parts->len; i++)
			plan_require(plan,
				     g_ptr_array_index(required->parts, i));
	} else {
		GPtrArray *choice = g_ptr_array_new();

		for (guint i = 0; i < required->parts->len; i++) {
			TrigramQuery *term = plan_new();

			plan_require(term,
				     g_ptr_array_index(required->parts, i));
			g_ptr_array_add(choice, term);
		}
		require_choice(plan, choice);
	}
}
