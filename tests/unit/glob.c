#include "query/match/glob.h"
#include "common/error.h"

static const struct {
	const char *globs; /* apart by spaces */
	const char *path;
	gboolean want;
} cases[] = {
	{ "", "a", TRUE },
	{ "*.c", "src/a.c", TRUE },
	{ "*.c", "src/a.cc", FALSE },
	{ "*.c", ".c", TRUE },
	{ "a.?", "src/a.é", TRUE },
	{ "src/*.c", "src/x/a.c", FALSE },
	{ "src/*.c", "x/src/a.c", FALSE },
	{ "/a.c", "src/a.c", FALSE },
	{ "./a.c", "a.c", TRUE },
	{ "src/**/*.c", "src/a.c", TRUE },
	{ "src/**/*.c", "src/x/y/a.c", TRUE },
	{ "**/x/*.c", "x/y/x/a.c", TRUE },
	{ "src/**", "src/x/a.c", TRUE },
	{ "src/**", "src", FALSE },
	{ "s**c", "s/c", FALSE },
	{ "po", "src/po/de.po", TRUE },
	{ "po/", "src/po/de.po", TRUE },
	{ "po/", "src/po", FALSE },
	{ "*.[ch]", "a.h", TRUE },
	{ "*.[!ch]", "a.h", FALSE },
	{ "[]a-c]", "b", TRUE },
	{ "[[:digit:]]", "7", TRUE },
	{ "\\*", "a", FALSE },
	{ "\\{a\\}", "{a}", TRUE },
	{ "*.{c,{h,y}}", "gram.y", TRUE },
	{ "{src/a,doc}/*.c", "doc/b.c", TRUE },
	{ "a{,b}", "a", TRUE },
	{ "!*.c", "a.h", TRUE },
	{ "*.c !test", "test/a.c", FALSE },
	{ "!*.c a.c", "a.c", TRUE },
	{ "*a*a*a*a*a*a*a*a*a*a*a*a*b",
	  "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", FALSE },
};

static void
test_cases(void)
{
	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(GStrv) globs = g_strsplit(cases[i].globs, " ", -1);
		g_autoptr(GlobSet) set =
			globset_new((const char *const *)globs, NULL);

		if (globset_matches(set, cases[i].path) != cases[i].want)
			g_error("%s on %s", cases[i].globs, cases[i].path);
	}
}

static void
check_refused(const char *glob, AnnalsError code)
{
	const char *globs[] = { glob, NULL };
	g_autoptr(GError) error = NULL;

	g_assert_null(globset_new(globs, &error));
	g_assert_error(error, ANNALS_ERROR, (int)code);
}

static void
test_refused(void)
{
	check_refused("[a", ANNALS_ERROR_INVALID);
	check_refused("{a", ANNALS_ERROR_INVALID);
	check_refused("a}", ANNALS_ERROR_INVALID);
	check_refused(
		"{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}"
		"{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}",
		ANNALS_ERROR_LIMIT);
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/glob/cases", test_cases);
	g_test_add_func("/glob/refused", test_refused);
	return g_test_run();
}
