/*
 * Seeded patterns on seeded text. PCRE2 alone, given the same pattern, says
 * which lines match; the matcher must find just those, with and without SIMD,
 * and its trigram query must let each of them through.
 */
#include "query/match/matcher.h"
#include "query/match/pcre.h"
#include "tests/trigrams.h"

#define PATTERNS 1500
#define LINES 120

#define PICK(rand, table)                                                      \
	(table)[g_rand_int_range(rand, 0, G_N_ELEMENTS(table))]

static const char *const words[] = { "abc", "bca", "ab",  "a",
				     "b",   "ABC", "ask", "aſ\u212a",
				     "é",   "Éab", "жж",  "12",
				     "_",   " ",   " ",	  "-" };

static void add_choice(GString *out, GRand *rand, int depth);

static void
add_piece(GString *out, GRand *rand, int depth)
{
	static const char *const sets[] = { ".",   "\\w",   "\\W",  "\\d",
					    "\\s", "[a-c]", "[^a]", "[bé]" };
	static const char *const edges[] = { "^",     "$",     "\\b",	"\\B",
					     "(?=a)", "(?!b)", "(?<=c)" };
	static const char *const counts[] = { "?",   "*",    "+",     "+?",
					      "{2}", "{2,}", "{1,3}", "{0,2}" };
	int kind = g_rand_int_range(rand, 0, depth > 0 ? 10 : 8);

	if (kind == 0) {
		g_string_append(out, PICK(rand, edges));
		return;
	}
	if (kind < 8) {
		g_string_append(out, kind < 3 ? PICK(rand, sets) :
						PICK(rand, words));
	} else {
		g_string_append_c(out, '(');
		add_choice(out, rand, depth - 1);
		g_string_append_c(out, ')');
	}
	if (g_rand_int_range(rand, 0, 4) == 0)
		g_string_append(out, PICK(rand, counts));
}

static void
add_choice(GString *out, GRand *rand, int depth)
{
	for (;; g_string_append_c(out, '|')) {
		for (int n = g_rand_int_range(rand, 1, 5); n > 0; n--)
			add_piece(out, rand, depth);
		if (g_rand_int_range(rand, 0, 4) > 0)
			return;
	}
}

static GString *
random_text(GRand *rand)
{
	GString *text = g_string_new(NULL);

	for (int i = 0; i < LINES; i++) {
		for (int n = g_rand_int_range(rand, 0, i % 20 ? 8 : 70); n > 0;
		     n--)
			g_string_append(text, PICK(rand, words));
		g_string_append_c(text, '\n');
	}
	return text;
}

/* NULL if the pattern is too much for PCRE2. */
static GArray *
expected_hits(const MatchSpec *spec, const GString *text)
{
	g_autofree char *pattern = g_strdup_printf(
		spec->whole_word ? "(?<!\\w)(?:%s)(?!\\w)" : "%s",
		spec->any[0]);
	int status;
	PCRE2_SIZE offset;
	g_autoptr(pcre2_code) code =
		pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
			      PCRE2_UTF | PCRE2_UCP | PCRE2_NO_AUTO_POSSESS |
				      PCRE2_NO_START_OPTIMIZE |
				      (spec->ignore_case ? PCRE2_CASELESS : 0),
			      &status, &offset, NULL);
	g_autoptr(pcre2_match_data) match = pcre2_match_data_create(1, NULL);
	g_autoptr(GArray) hits = g_array_new(FALSE, FALSE, sizeof(LineHit));

	g_assert_nonnull(code);
	for (LineHit hit = { 0 }; hit.index < LINES; hit.index++) {
		const char *line = text->str + hit.offset;

		hit.length = strcspn(line, "\n");
		status = pcre2_match(code, (PCRE2_SPTR)line, hit.length, 0, 0,
				     match, NULL);
		if (status < PCRE2_ERROR_NOMATCH)
			return NULL;
		if (status >= 0)
			g_array_append_val(hits, hit);
		hit.offset += hit.length + 1;
	}
	return g_steal_pointer(&hits);
}

/* Returns whether the trigram query was put to the test. */
static gboolean
check_pattern(const MatchSpec *spec, const GString *text)
{
	g_autoptr(GArray) want = expected_hits(spec, text);
	g_autoptr(GArray) got = g_array_new(FALSE, FALSE, sizeof(LineHit));
	g_autoptr(Matcher) matcher = matcher_new(spec, NULL);
	const TrigramQuery *query = matcher_trigrams(matcher);
	gsize count;

	if (!want)
		return FALSE;
	if (!matcher_scan(matcher, text->str, text->len, got, NULL) ||
	    !matcher_count(matcher, text->str, text->len, &count, NULL) ||
	    count != want->len || got->len != want->len ||
	    (count &&
	     memcmp(got->data, want->data, count * sizeof(LineHit)) != 0))
		g_error("wrong lines for %s", spec->any[0]);
	for (guint i = 0; i < want->len; i++) {
		LineHit hit = g_array_index(want, LineHit, i);

		if (!satisfies(query, text->str + hit.offset, hit.length))
			g_error("unsound trigrams for %s", spec->any[0]);
	}
	return count > 0 && query->op != TRIGRAM_ANYTHING;
}

static void
test_random(void)
{
	GRand *rand = g_rand_new_with_seed(1);
	int patterns = g_test_thorough() ? 100 * PATTERNS : PATTERNS;
	int planned = 0;

	for (int i = 0; i < patterns; i++) {
		g_autoptr(GString) text = random_text(rand);
		g_autoptr(GString) pattern = g_string_new(NULL);

		add_choice(pattern, rand, 2);

		const char *any[] = { pattern->str, NULL };
		MatchSpec spec = { .syntax = SYNTAX_REGEX,
				   .any = any,
				   .ignore_case = i % 3 == 0,
				   .whole_word = i % 5 == 0 };

		if (i % 4 == 0)
			g_setenv("ANNALS_NO_SIMD", "1", TRUE);
		else
			g_unsetenv("ANNALS_NO_SIMD");
		planned += check_pattern(&spec, text);
	}
	g_assert_cmpint(planned, >, patterns / 10);
	g_rand_free(rand);
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/matcher/random", test_random);
	return g_test_run();
}
