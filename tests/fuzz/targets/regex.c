/*
 * The input is a line of flags, a pattern's line, and a text. The regex engine
 * alone says which lines match. The matcher, with its short cuts, must find
 * just those, and its trigram query must let each of them through.
 *
 * The flags are a digit for the MatchSyntax, and any of grep's "iwx".
 */
#include "query/match/engine.h"
#include "tests/fuzz/fuzz.h"
#include "tests/trigrams.h"

#define BACKTRACKING_TIME (200 * G_TIME_SPAN_MILLISECOND)

static void
check_spans(const Matcher *matcher, Span line)
{
	g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(MatchSpan));
	guint32 end = 0;

	matcher_spans(matcher, line.data, line.size, spans, NULL);
	for (guint i = 0; i < spans->len; i++) {
		MatchSpan span = g_array_index(spans, MatchSpan, i);

		g_assert_cmpuint(span.start, >=, end);
		g_assert_cmpuint(span.end, >, span.start);
		end = span.end;
	}
	g_assert_cmpuint(end, <=, line.size);
}

/* Any step may run into a limit, and then there is nothing to compare. */
static void
check_lines(const Matcher *matcher, Engine *engine, Span text)
{
	g_autoptr(GArray) want = g_array_new(FALSE, FALSE, sizeof(LineHit));
	g_autoptr(GArray) got = g_array_new(FALSE, FALSE, sizeof(LineHit));
	Span rest = text;
	gsize count;

	for (guint32 index = 0; rest.size; index++) {
		Span line = take_until(&rest, "\n");
		LineHit hit = { index, line.data - text.data, line.size };
		Verdict verdict =
			engine_test(engine, line.data, line.size, NULL);

		if (verdict == VERDICT_FAILED)
			return;
		if (verdict == VERDICT_NO)
			continue;
		g_assert_true(satisfies(matcher_trigrams(matcher), line.data,
					line.size));
		check_spans(matcher, line);
		g_array_append_val(want, hit);
	}
	if (matcher_scan(matcher, text.data, text.size, got, NULL))
		g_assert_cmpmem(got->data, got->len * sizeof(LineHit),
				want->data, want->len * sizeof(LineHit));
	if (matcher_count(matcher, text.data, text.size, &count, NULL))
		g_assert_cmpuint(count, ==, want->len);
}

void
fuzz_target(Span input)
{
	Span flags = take_until(&input, "\n");
	g_autofree char *pattern = span_dup(take_until(&input, "\n"));
	const char *any[] = { pattern, NULL };
	MatchSpec spec = {
		.syntax = (span_at(flags, 0) & 0xf) % (SYNTAX_GREP_PERL + 1),
		.any = any,
		.ignore_case = span_find(flags, "i") != NULL,
		.whole_word = span_find(flags, "w") != NULL,
		.whole_line = span_find(flags, "x") != NULL,
		.deadline = g_get_monotonic_time() + BACKTRACKING_TIME,
	};
	g_autoptr(Matcher) matcher = matcher_new(&spec, NULL);

	if (!matcher)
		return;

	g_autoptr(SyntaxTree) tree = syntax_tree_parse(any, &spec, NULL);
	Engine *engine = engine_new(tree, spec.deadline);

	if (!engine_check(engine))
		check_lines(matcher, engine, input);
	engine_free(engine);
}
