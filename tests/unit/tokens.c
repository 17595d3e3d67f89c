#include "query/symbols/tokens.h"

/* Tokens are written with spaces between; a string is S, and a comment C. */
static const struct {
	const char *name, *path, *text, *want;
} cases[] = {
	{ "/c/operators", "a.c", "p->n<<=1.5e-3+x++...",
	  "p -> n <<= 1.5e-3 + x ++ ..." },
	{ "/c/comments", "a.c", "a/* \"b\n*/c// d \\\ne\nf", "a C c C f" },
	{ "/c/strings", "a.c", "a(\"/* \\\"\", '\"', L\"b\", '\\'')",
	  "a ( S , S , S , S )" },
	{ "/c/continued-string", "a.c", "\"a\\\r\nb\" c", "S c" },
	{ "/c/open-string", "a.c", "\"a\nb", "S b" },
	{ "/c/apostrophe", "a.c", "don't\nb", "don ' t b" },
	{ "/c/include", "a.h.in", "\xef\xbb\xbf# include <a/b.h>\na<b>c",
	  "# include S a < b > c" },
	{ "/c/error", "a.c", "#error no f() here\na", "# error S a" },
	{ "/c++/raw", "a.cc", "R\"x(a\n)\" b)x\" c 1'000", "S c 1'000" },
	{ "/perl/quotes", "a.pl", "f(q{a{'}}, s/'/\"/g, $#a, $h{s}) # b",
	  "f ( S , S , $# a , $h { s } ) C" },
	{ "/perl/pattern", "a.pl", "$a / 2 if /'/i;", "$a / 2 if S ;" },
	{ "/perl/here", "a.pm", "f(<<'E', 1 << 2);\ng()\nE\nh",
	  "f ( S , 1 << 2 ) ; S h" },
	{ "/perl/pod", "a.pm", "a\n=pod\n\nb\n=cut\nc\n__END__\nd", "a C c C" },
	{ "/python/strings", "a.py", "r'''a\n'b''' f\"#\" c # d", "S S c C" },
	{ "/shell/comment", "run", "#!/usr/bin/env bash\na $# ${b#c} # d",
	  "C a $# $ { b # c } C" },
	{ "/shell/substitution", "a.sh", "a \"b $(c \"d\") e\" 'f\\' g",
	  "a S $ ( c S S S g" },
	{ "/shell/here", "a.sh", "a <<-\\EOF &&\n\tit's\n\tEOF\nb",
	  "a S && S b" },
	{ "/sql/body", "a.sql", "AS $f$ g($$'$$) ' $f$; -- h",
	  "AS $f$ g ( S ) S $f$ ; C" },
	{ "/rust/lifetime", "a.rs", "f<'a>('b', &'a c)",
	  "f < ' a > ( S , & ' a c )" },
	{ "/javascript/pattern", "a.js", "f(/'/, `a\nb`) // c",
	  "f ( S , S ) C" },
	{ "/prose/glob", "README", "see src/*\nand b", "see src C and b" },
};

static void
check_case(gconstpointer index)
{
	gsize i = GPOINTER_TO_SIZE(index);
	Span text = span_of(cases[i].text);
	g_autoptr(GArray) tokens =
		tokenize(text, language_of(cases[i].path, text));
	g_autoptr(GString) got = g_string_new(NULL);

	for (guint n = 0; n < tokens->len; n++) {
		const Token *token = &g_array_index(tokens, Token, n);
		Span shown =
			token->kind == TOKEN_STRING  ? span_of("S") :
			token->kind == TOKEN_COMMENT ? span_of("C") :
						       token_text(text, token);

		g_string_append_printf(got, "%s%.*s", n ? " " : "",
				       (int)shown.size, shown.data);
	}
	g_assert_cmpstr(got->str, ==, cases[i].want);
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_set_nonfatal_assertions();
	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
		g_test_add_data_func(cases[i].name, GSIZE_TO_POINTER(i),
				     check_case);
	return g_test_run();
}
