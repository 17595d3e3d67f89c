/* The meaning of each syntax, case by case, and the limits. */
#include "query/match/matcher.h"
#include "common/error.h"

typedef struct {
	const char *flags; /* a syntax's letter, then any of "iwx" */
	const char *pattern, *line;
	const char *want; /* the line with its matches in <>; NULL for none */
} Case;

static const Case cases[] = {
	{ "T", "a.b", "a.b axb", "<a.b> axb" },
	{ "T", "", "any", "any" },
	{ "Ti", "straße", "STRAẞE STRASSE", "<STRAẞE> STRASSE" },
	{ "Ti", "ask", "Aſ\u212a", "<Aſ\u212a>" },
	{ "Ti", "σας", "ΣΑΣ", "<ΣΑΣ>" },
	{ "Tw", "int", "print int_ éint int", "print int_ éint <int>" },
	{ "Tw", "int", "inté", NULL },
	{ "Tw", "int", "\xe9int", NULL },
	{ "Tw", "t", "a\xa3t \xa3t", "a\xa3t \xa3<t>" },
	{ "R", "\\bt", "a\xa3t \xe9t", "a\xa3t \xe9<t>" },
	{ "R", ".$", "a\xed\xa1\xa7", NULL },
	{ "R", "[^a]", "\xe0\x80\xa0\xf4\x90\x80\x80", NULL },
	{ "Tw", "->", "a->b -> c", "a->b <->> c" },
	{ "Tx", "ab", "abc", NULL },
	{ "Ii", "XLogInsert", "xlog_insert x-log.insert",
	  "<xlog_insert> <x-log.insert>" },
	{ "Ii", "wal_level", "WalLevel wal__level", "<WalLevel> wal__level" },
	{ "I", "->", "a b", NULL },
	{ "R", "a|ab", "ab", "<a>b" },
	{ "R", "\\w+", "né_1 ж", "<né_1> <ж>" },
	{ "R", "(?-u)\\w+", "né", "<n>é" },
	{ "R", "\\d", "٣", "<٣>" },
	{ "R", "a\\sb", "a\u00a0b", "<a\u00a0b>" },
	{ "R", "a.b",
	  "a\xff"
	  "b",
	  NULL },
	{ "R", "a[^x]b", "aéb", "<aéb>" },
	{ "R", "\\bé", "né é", "né <é>" },
	{ "R", "\\<a|b\\>", "ab ba", "<a><b> ba" },
	{ "R", "\\ma\\M|\\yz", "aa a z", "aa <a> <z>" },
	{ "R", "\\<.", "-a", "-<a>" },
	{ "R", "^$", "", "" },
	{ "R", "a$", "a\r", NULL },
	{ "R", "[[:alpha:]]+", "né", "<n>é" },
	{ "R", "[a-z&&[^aeiou]]+", "strong", "<str>o<ng>" },
	{ "R", "[\\w--\\d]+", "é1b", "<é>1<b>" },
	{ "R", "[a-c~~b-d]", "abcd", "<a>bc<d>" },
	{ "R", "\\p{Greek}\\PL\\p{Letter}", "λ1é", "<λ1é>" },
	{ "R", "(?x) a \\  b # why", "a b", "<a b>" },
	{ "R", "a(?i)b|c", "aB C AB", "<aB> <C> AB" },
	{ "R", "(?U)a+", "aa", "<a><a>" },
	{ "R", "\\x41\\u{e9}", "Aé", "<Aé>" },
	{ "R", "(?<=a|bc)d(?!e)", "ade bcd", "ade bc<d>" },
	{ "R", "\\b(\\w+) \\1\\b", "it is is so", "it <is is> so" },
	{ "Ri", "(?<x>é)\\k<x>", "éÉ", "<éÉ>" },
	{ "R", "(?>a*)a", "aaa", NULL },
	{ "R", "(a{50}){30}|b", "b", "<b>" },
	{ "R", "(a+)+$", "éaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!", NULL },
	{ "Fi", "i", "ı", "<ı>" },
	{ "Fi", "k", "\u212a", NULL },
	{ "Fw", "int", "\xe9int", "\xe9<int>" },
	{ "G", "a\\|ab", "ab", "<ab>" },
	{ "G", "*a+(b)", "*a+(b)", "<*a+(b)>" },
	{ "G", "a^b$c", "a^b$c", "<a^b$c>" },
	{ "G", "\\(a\\|ab\\)\\1*", "abab", "<abab>" },
	{ "G", "[]\\]\\{2\\}", "]\\", "<]\\>" },
	{ "E", "a{,2}b{", "aaab{", "a<aab{>" },
	{ "E", "[[:alpha:]]+)", "né)", "<né)>" },
	{ "E", "\\d", "d1", "<d>1" },
	{ "Ew", "a|a-b", "é a-b a-bc", "é <a-b> <a>-bc" },
	{ "P", "a\\K\\d++", "a12", "a<12>" },
	{ "P", "\\Qa.\\E\\h", "ab a. ", "ab <a. >" },
	{ "P", "\\<a", "a <a", "a <<a>" },
	{ "Pi", "[[:upper:]&&]+", "a&", "<a&>" },
};

static const struct {
	const char *flags, *pattern, *problem;
} broken[] = {
	{ "T", "a\nb", "cannot span lines" },
	{ "T", "\xff", "not valid UTF-8" },
	{ "R", "for (", "( is never closed" },
	{ "R", "a)", ") closes no group" },
	{ "R", "[a", "[ is never closed" },
	{ "R", "*a", "nothing to repeat" },
	{ "R", "a{", "starts no count" },
	{ "R", "a{99999}", "limit of 32767" },
	{ "R", "[z-a]", "backwards" },
	{ "R", "\\q", "no known escape" },
	{ "R", "a\\", "no known escape" },
	{ "R", "\\p{Nonsense}", "no Unicode property" },
	{ "R", "(a)\\2", "names no group" },
	{ "R", "(?<=a+)b", "lookbehind" },
	{ "R", "((a{999}){999}){999}", "too large" },
	{ "G", "\\(a", "Unmatched ( or \\(" },
	{ "G", "a\\{1", "Unmatched \\{" },
	{ "E", "[:space:]", "[[:space:]]" },
	{ "E", "[[:nope:]]", "Invalid character class name" },
	{ "P", "(a", "missing closing parenthesis" },
};

static Matcher *
compile(const char *flags, const char *pattern, GError **error)
{
	static const char letters[] = "TRIFGEP"; /* in MatchSyntax's order */
	const char *any[] = { pattern, NULL };
	MatchSpec spec = {
		.syntax = strchr(letters, flags[0]) - letters,
		.any = any,
		.ignore_case = strchr(flags, 'i') != NULL,
		.whole_word = strchr(flags, 'w') != NULL,
		.whole_line = strchr(flags, 'x') != NULL,
		.deadline = strchr(flags, 'd') ? g_get_monotonic_time() : 0,
	};

	return matcher_new(&spec, error);
}

static char *
mark_matches(const Matcher *matcher, const char *line)
{
	g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(MatchSpan));
	g_autofree char *text = g_strconcat(line, "\n", NULL);
	gboolean matches;
	gsize count;

	g_assert_true(
		matcher_test(matcher, line, strlen(line), &matches, NULL));
	g_assert_true(matcher_count(matcher, text, strlen(text), &count, NULL));
	g_assert_cmpuint(count, ==, matches);
	if (!matches)
		return NULL;

	GString *marked = g_string_new(line);

	g_assert_true(matcher_spans(matcher, line, strlen(line), spans, NULL));
	for (guint i = spans->len; i-- > 0;) {
		MatchSpan span = g_array_index(spans, MatchSpan, i);

		g_string_insert_c(marked, span.end, '>');
		g_string_insert_c(marked, span.start, '<');
	}
	return g_string_free(marked, FALSE);
}

static void
check_case(gconstpointer data)
{
	const Case *c = data;
	g_autoptr(GError) error = NULL;
	g_autoptr(Matcher) matcher = compile(c->flags, c->pattern, &error);

	g_assert_no_error(error);

	g_autofree char *got = mark_matches(matcher, c->line);

	g_assert_cmpstr(got, ==, c->want);
}

static void
assert_failed(const GError *error, AnnalsError code, const char *words)
{
	g_assert_error(error, ANNALS_ERROR, (int)code);
	if (!strstr(error->message, words))
		g_error("\"%s\" lacks \"%s\"", error->message, words);
}

static void
test_broken(void)
{
	for (gsize i = 0; i < G_N_ELEMENTS(broken); i++) {
		g_autoptr(GError) error = NULL;

		g_test_message("%s", broken[i].problem);
		g_assert_null(
			compile(broken[i].flags, broken[i].pattern, &error));
		assert_failed(error, ANNALS_ERROR_INVALID, broken[i].problem);
	}
}

static void
test_nesting(void)
{
	for (const char *c = "([*"; *c; c++) {
		g_autofree char *pattern = g_strnfill(100000, *c);
		g_autoptr(GError) error = NULL;

		pattern[0] = 'a';
		g_assert_null(compile("R", pattern, &error));
		assert_failed(error, ANNALS_ERROR_INVALID, "250 levels");
	}
}

static void
check_limit(const char *flags, const char *pattern, gsize length,
	    const char *limit)
{
	g_autofree char *line = g_strnfill(length, 'a');
	g_autoptr(Matcher) matcher = compile(flags, pattern, NULL);
	g_autoptr(GError) error = NULL;
	gsize count;

	line[length - 1] = '!';
	g_assert_false(matcher_count(matcher, line, length, &count, &error));
	assert_failed(error, ANNALS_ERROR_LIMIT, limit);
}

static void
test_limits(void)
{
	check_limit("R", "(a+)+\\1$", 60, "5000000 steps");
	check_limit("Rd", "(\\w)\\w*\\1$", 100000, "time budget");
	check_limit("R", "a.*b*a", 17 << 20, "16 MiB");
}

static void
test_conditions(void)
{
	static const char text[] = "a b c\nb c\nx c b\na b c z\nc a";
	const char *any[] = { "a", "x", NULL }, *all[] = { "b", "c", NULL };
	const char *none[] = { "y", "z", NULL };
	MatchSpec spec = { .any = any, .all = all, .none = none };
	g_autoptr(Matcher) matcher = matcher_new(&spec, NULL);
	g_autoptr(GArray) hits = g_array_new(FALSE, FALSE, sizeof(LineHit));
	const LineHit want[] = { { 0, 0, 5 }, { 2, 10, 5 } };

	g_assert_true(matcher_scan(matcher, text, strlen(text), hits, NULL));
	g_assert_cmpmem(hits->data, hits->len * sizeof(LineHit), want,
			sizeof want);
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *name =
			g_strdup_printf("/matcher/%zu-%s", i, cases[i].flags);

		g_test_add_data_func(name, &cases[i], check_case);
	}
	g_test_add_func("/matcher/broken", test_broken);
	g_test_add_func("/matcher/nesting", test_nesting);
	g_test_add_func("/matcher/limits", test_limits);
	g_test_add_func("/matcher/conditions", test_conditions);
	return g_test_run();
}
