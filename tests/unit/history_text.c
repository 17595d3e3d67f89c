/* What the history makes of lines' layout and of commit messages. */
#include "common/diff/layout.h"
#include "indexer/history/cherry_picks.h"
#include "indexer/history/namesakes.h"
#include "indexer/history/trailers.h"

static const struct {
	const char *before, *after;
	gboolean only_layout;
} layouts[] = {
	{ "  if (a)\n", "\tif(a)\r\n", TRUE },
	{ "f(a,\n  b);\n", "f(a, b);", TRUE },
	{ "int\nx;\n", "int   x;\n\n", TRUE },
	{ "/* one two\n * three */\n", "/*\n * one\n * two three\n */\n",
	  TRUE },
	{ "# one two\n# three\n", "# one\n# two three\n", TRUE },
	{ "-- one\n-- two\n", "-- one two\n", TRUE },
	{ "#define A \\\n\t1\n", "#define A 1\n", TRUE },
	{ "int x;\n", "intx;\n", FALSE },
	{ "é é\n", "éé\n", FALSE },
	{ "run();\n", "// run();\n", FALSE },
	{ "a;\n*p = 1;\n", "a;\np = 1;\n", FALSE },
	{ "a;\nb;\n", "b;\na;\n", FALSE },
};

static const struct {
	const char *body, *want;
} messages[] = {
	{ "Just prose: nothing.", "{}" },
	{ "AUTHORS: Ada Q <a@x.org>, and Bo M\r\n",
	  "{'Author':['Ada Q','Bo M']}" },
	{ "Reviewer: Ada\nProse.\nreviewed-by: Bo b@x.org",
	  "{'Reviewed-by':['Ada','Bo']}" },
	{ "Author: Ada,\n\tBo\n\n Cy", "{'Author':['Ada','Bo']}" },
	{ "Author: Ada <a@x> and Bo <b@x>\n Cy <c@x>",
	  "{'Author':['Ada','Bo','Cy']}" },
	{ "Author: Ada (idea, tests), Bo <b@x> (docs)",
	  "{'Author':['Ada (idea, tests)','Bo']}" },
	{ "commit 3f2a91c\nAuthor: Ada <a@x>\nDate: Wed Jul 2\n\nAuthor: Bo",
	  "{'Author':['Bo']}" },
	{ "Author:     Ada <a@x>\nAuthorDate: Wed Jul 2", "{}" },
	{ "Reported-by: <a@x.org>\nBug:", "{}" },
	{ "Discussion:\n  https://x.org/a,b@c",
	  "{'Discussion':['https://x.org/a,b@c']}" },
	{ "Backpatch-to: 9.6, or so", "{'Backpatch-through':['9.6, or so']}" },
};

static char *
normalized(const char *text)
{
	GString *out = g_string_new(NULL);
	g_auto(Lines) lines = { 0 };

	lines_init(&lines, text, strlen(text));
	layout_normalize(out, &lines, 0, lines.count, NULL);
	return g_string_free(out, FALSE);
}

static void
test_layout(void)
{
	for (gsize i = 0; i < G_N_ELEMENTS(layouts); i++) {
		g_autofree char *before = normalized(layouts[i].before);
		g_autofree char *after = normalized(layouts[i].after);

		if (layouts[i].only_layout)
			g_assert_cmpstr(before, ==, after);
		else
			g_assert_cmpstr(before, !=, after);
	}
}

static void
test_trailers(void)
{
	for (gsize i = 0; i < G_N_ELEMENTS(messages); i++) {
		g_autofree char *message = g_strconcat("Bug: a subject\n\n",
						       messages[i].body, NULL);
		json_t *trailers = trailers_parse(message);
		g_autofree char *got = json_dumps(trailers, JSON_COMPACT);

		g_assert_cmpstr(g_strdelimit(got, "\"", '\''), ==,
				messages[i].want);
		json_decref(trailers);
	}
}

static void
test_long_trailer(void)
{
	g_autofree char *start = g_strnfill(499, 'x');
	g_autofree char *message = g_strdup_printf("S\n\nBug: %sé", start);
	json_t *trailers = trailers_parse(message);

	g_assert_cmpstr(json_string_value(json_array_get(
				json_object_get(trailers, "Bug"), 0)),
			==, start);
	json_decref(trailers);
}

static void
test_originals(void)
{
	static const struct {
		const char *body, *want;
	} rows[] = {
		{ "(cherry picked from commit abc1234)", "abc1234" },
		{ "(cherry picked from commit abc1234)\r\n(cherry-picked from DEF5678)",
		  "abc1234 def5678" },
		{ "(backported from commit abc1234)", "abc1234" },
		{ "commit abc1234 upstream.\n\nWhy.", "abc1234" },
		{ "[ Upstream commit abc1234 ]", "abc1234" },
		{ "Upstream-commit: abc1234 (\"Oil it\")", "abc1234" },
		{ "Backport of abc1234 from main.", "abc1234" },
		{ "Backport-of: abc1234", "abc1234" },
		{ "It squeaks.  This is a back-patch of\ncommit abc1234.",
		  "abc1234" },
		{ "This back-patches commits abc1234 and def5678.", "abc1234" },
		{ "Oversight in the backport of commit abc1234.", "" },
		{ "Upstream commit abc1234 broke the build.", "" },
		{ "This reverts commit def5678 which is\ncommit abc1234 upstream.",
		  "" },
		{ "Back-patch to 9.6, where abc1234 came in.", "" },
		{ "Backpatch-through: 14", "" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autofree char *message =
			g_strconcat("Subject\n\n", rows[i].body, NULL);
		g_auto(GStrv) shas = cherry_picks_parse(message);
		g_autofree char *got = g_strjoinv(" ", shas);

		g_assert_cmpstr(got, ==, rows[i].want);
	}
}

static void
test_stock_subjects(void)
{
	g_assert_true(subject_is_stock("docs: Fix typos in comments."));
	g_assert_true(subject_is_stock("Bump version to v1.2.3rc1"));
	g_assert_true(subject_is_stock("Update dependencies"));
	g_assert_true(subject_is_stock(""));
	g_assert_false(subject_is_stock("Fix the overflow"));
	g_assert_false(subject_is_stock("Fix sha256"));
	g_assert_false(subject_is_stock("修复溢出"));
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/layout", test_layout);
	g_test_add_func("/trailers/table", test_trailers);
	g_test_add_func("/trailers/cut-between-characters", test_long_trailer);
	g_test_add_func("/originals", test_originals);
	g_test_add_func("/stock-subjects", test_stock_subjects);
	return g_test_run();
}
