#include "query/symbols/usage.h"

#define ANY G_MAXUINT

/* Each is about the last "it" of its text. */
static const struct {
	const char *name, *text;
	gboolean needs_definition;
	guint least, most;
	const char *first_struct;
} cases[] = {
	{ "/call/none", "void f(void) { it(); }", TRUE, 0, 0, "" },
	{ "/call/nested", "void f(void) { it(g(1, 2), a[1], (T){ 1, 2 }); }",
	  TRUE, 3, 3, "" },
	{ "/call/strings", "void f(void) { it(\"a, b\", ',' /* , */); }", TRUE,
	  2, 2, "" },
	{ "/call/arms", "void f(void) { it(1\n#if A\n, 2\n#endif\n); }", TRUE,
	  0, ANY, "" },
	{ "/call/passed-on", "#define f(...) it(1, __VA_ARGS__)", TRUE, 0, ANY,
	  "" },
	{ "/call/named-rest", "#define f(rest...) it(1, rest)", TRUE, 0, ANY,
	  "" },
	{ "/call/unclosed", "void f(void) { it(1, ", TRUE, 0, ANY, "" },
	{ "/call/in-constant", "#define A it(0)", TRUE, 1, 1, "" },
	{ "/call/struct", "void f(struct pan *p) { it(p, 1); }", TRUE, 2, 2,
	  "pan" },
	{ "/call/member", "void f(struct pan *p) { it(o->p); }", TRUE, 1, 1,
	  "" },
	{ "/call/hidden", "void f(struct pan *p) { { void *p; it(p); } }", TRUE,
	  1, 1, "" },
	{ "/prototype/void", "int it(void);", TRUE, 0, 0, "" },
	{ "/prototype/open", "int it();", TRUE, 0, ANY, "" },
	{ "/prototype/variadic", "int it(const struct pan *p, ...);", TRUE, 1,
	  ANY, "pan" },
	{ "/prototype/default", "int it(int a, int b = 2);", TRUE, 1, 2, "" },
	{ "/use/pointer", "void f(void) { g(it); }", TRUE, 0, ANY, "" },
	{ "/use/other-arm", "#if 0\n#else\nint a = it;\n#endif", TRUE, 0, ANY,
	  "" },
	{ "/use/whole-struct", "struct it a;", TRUE, 0, ANY, "" },
	{ "/free/opaque", "struct it *a;", FALSE, 0, ANY, "" },
	{ "/free/local", "void f(void) { int *it; g(it); }", FALSE, 0, ANY,
	  "" },
	{ "/free/second-local", "void f(void) { int a = 1, *it; g(it); }",
	  FALSE, 0, ANY, "" },
	{ "/free/local-in-macro", "#define F(a) int a(int *it) { return *it; }",
	  FALSE, 0, ANY, "" },
	{ "/use/in-table", "T a[] = { one, it, two };", TRUE, 0, ANY, "" },
	{ "/free/parameter", "void f(int (*it)(int)) { it(1); }", FALSE, 1, 1,
	  "" },
	{ "/free/macro-parameter", "#define f(it) it", FALSE, 0, ANY, "" },
	{ "/free/pasted", "#define f(a) a ## it", FALSE, 0, ANY, "" },
	{ "/free/label", "void f(void) { goto it; }", FALSE, 0, ANY, "" },
	{ "/free/tested", "#if defined(it)\n#endif", FALSE, 0, ANY, "" },
	{ "/free/guarded", "#ifdef it\nint a = it;\n#endif", FALSE, 0, ANY,
	  "" },
	{ "/free/if-0", "#if 0\n#if A\n#endif\nint a = it;\n#endif", FALSE, 0,
	  ANY, "" },
};

static void
check_case(gconstpointer data)
{
	gsize index = GPOINTER_TO_SIZE(data);
	g_auto(Outline) outline = { 0 };
	const Mention *last = NULL;
	Code code;

	outline_init(&outline, span_of(cases[index].text), LANGUAGE_C);
	code_init(&code, &outline);
	for (guint i = 0; i < outline.mentions->len; i++)
		if (mention_is(&outline, outline_mention(&outline, i),
			       span_of("it")))
			last = outline_mention(&outline, i);
	g_assert_nonnull(last);

	Arguments given = mention_arguments(&code, last);
	g_autofree char *first_struct = span_dup(given.structs[0]);

	g_assert_cmpint(mention_needs_definition(&code, last), ==,
			cases[index].needs_definition);
	g_assert_cmpuint(given.least, ==, cases[index].least);
	g_assert_cmpuint(given.most, ==, cases[index].most);
	g_assert_cmpstr(first_struct, ==, cases[index].first_struct);
	code_clear(&code);
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
		g_test_add_data_func(cases[i].name, GSIZE_TO_POINTER(i),
				     check_case);
	return g_test_run();
}
