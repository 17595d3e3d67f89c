#include "query/code/edits.h"
#include "query/code/intent.h"

/*
 * The kind of each edit that turns the first statement of a file into another.
 */
static const struct {
	const char *name, *path, *old, *new, *want;
} edit_cases[] = {
	{ "/edit/rewrap", "a.c", "f(a,\n  b);", "f(a, b);", "" },
	{ "/edit/brace", "a.c", "if (a)", "if (a) {", "layout" },
	{ "/edit/last-comma", "a.c", "LAST", "LAST,", "layout" },
	{ "/edit/callee", "a.c", "x = f(a);", "x = g(a);", "name" },
	{ "/edit/two-names", "a.c", "p->a = q;", "r->a = s;", "name name" },
	{ "/edit/first-argument", "a.c", "f(x->a);", "f(x->b, x->a);",
	  "argument" },
	{ "/edit/last-argument", "a.c", "f(a);", "f(a,\n  g(b, 0));",
	  "argument" },
	{ "/edit/dropped-argument", "a.c", "f(a, b, c);", "f(a, c);",
	  "argument" },
	{ "/edit/void", "a.c", "f(void)", "f(int a)", "argument" },
	{ "/edit/python", "a.py", "f(a)", "f(a, b=1)", "argument" },
	{ "/edit/type", "a.c", "int a = f();", "size_t a = f();", "type" },
	{ "/edit/const", "a.c", "f(char *a)", "f(const char *a)", "type" },
	{ "/edit/cast", "a.c", "f((void *) a);", "f(a);", "type" },
	{ "/edit/operator", "a.c", "if (a < b)", "if (a <= b)", "logic" },
	{ "/edit/negation", "a.c", "if (a)", "if (!a)", "logic" },
	{ "/edit/number", "a.c", "f(a, 1);", "f(a, 2);", "logic" },
	{ "/edit/truth", "a.c", "f(true);", "f(false);", "logic" },
	{ "/edit/keyword", "a.c", "break;", "continue;", "logic" },
	{ "/edit/condition", "a.c", "if (a)", "if (a &&\n    b)", "logic" },
	{ "/edit/member", "a.c", "x = a;", "x = a->b;", "other" },
	{ "/edit/comment", "a.c", "/* Call f now. */", "/* Call g now. */",
	  "name" },
	{ "/edit/document", "a.md", "Use f(a).", "Use f(a, b).", "other" },
};

static void
check_edits(gconstpointer index)
{
	static const char *const kinds[] = {
		[EDIT_LAYOUT] = "layout", [EDIT_NAME] = "name",
		[EDIT_TYPE] = "type",	  [EDIT_ARGUMENT] = "argument",
		[EDIT_LOGIC] = "logic",	  [EDIT_OTHER] = "other",
	};
	gsize n = GPOINTER_TO_SIZE(index);
	g_auto(Lines) old_lines = { 0 };
	g_auto(Lines) new_lines = { 0 };
	g_auto(Comparison) comparison = { 0 };
	g_autoptr(GString) got = g_string_new(NULL);
	Statements old, new;

	lines_init(&old_lines, edit_cases[n].old, strlen(edit_cases[n].old));
	lines_init(&new_lines, edit_cases[n].new, strlen(edit_cases[n].new));
	statements_init(&old, &old_lines, edit_cases[n].path);
	statements_init(&new, &new_lines, edit_cases[n].path);
	comparison_init(&comparison, &old, 0, &new, 0);
	for (guint i = 0; i < comparison.edits->len; i++)
		g_string_append_printf(
			got, "%s%s", i ? " " : "",
			kinds[g_array_index(comparison.edits, Edit, i).kind]);
	g_assert_cmpstr(got->str, ==, edit_cases[n].want);
	statements_clear(&old);
	statements_clear(&new);
}

static const struct {
	const char *name, *subject;
	Intent want;
} intent_cases[] = {
	{ "/intent/feature", "Add a prefix option", INTENT_UNKNOWN },
	{ "/intent/fix", "oven: don't leak the door", INTENT_FIX },
	{ "/intent/fixed-typo", "Fix typos", INTENT_WORDING },
	{ "/intent/fixed-warning", "Fix a warning", INTENT_CLEANUP },
	{ "/intent/rename", "Rename a() to avoid a clash", INTENT_RENAME },
	{ "/intent/fixed-rename", "Fix a deadlock in rename", INTENT_FIX },
	{ "/intent/fixed-helper", "Fix the lock helper", INTENT_FIX },
	{ "/intent/cleanup", "Drop an unused parameter", INTENT_CLEANUP },
	{ "/intent/reworded", "Reword a comment", INTENT_WORDING },
	{ "/intent/update", "Update the tables", INTENT_UPDATE },
	{ "/intent/fixed-update", "Fix the update of a row", INTENT_FIX },
};

static void
check_intent(gconstpointer index)
{
	gsize n = GPOINTER_TO_SIZE(index);

	g_assert_cmpint(intent_of_subject(intent_cases[n].subject), ==,
			intent_cases[n].want);
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (gsize i = 0; i < G_N_ELEMENTS(edit_cases); i++)
		g_test_add_data_func(edit_cases[i].name, GSIZE_TO_POINTER(i),
				     check_edits);
	for (gsize i = 0; i < G_N_ELEMENTS(intent_cases); i++)
		g_test_add_data_func(intent_cases[i].name, GSIZE_TO_POINTER(i),
				     check_intent);
	return g_test_run();
}
