/*
 * tests/unit/apply.c - the bytes that a diff or a merge makes of a text
 */
#include "query/patch/apply.h"
#include "query/patch/merge.h"

#define HEADER "--- a/x\n+++ b/x\n"
#define NO_NEWLINE "\\ No newline at end of file\n"

typedef struct {
	const char *name, *text, *hunks;
	const char *want; /* NULL if it does not apply */
} Application;

static const Application applications[] = {
	{ "/apply/moved", "x\ny\na\nb\nc\n",
	  "@@ -2,3 +2,3 @@\n a\n-b\n+B\n c\n", "x\ny\na\nB\nc\n" },
	{ "/apply/other-context", "a\nb\nd\n",
	  "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n", NULL },
	{ "/apply/already", "a\nB\nc\n", "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n",
	  NULL },
	{ "/apply/gains-newline", "a\nb",
	  "@@ -1,2 +1,2 @@\n a\n-b\n" NO_NEWLINE "+b\n", "a\nb\n" },
	{ "/apply/loses-newline", "a\nb\n",
	  "@@ -1,2 +1,2 @@\n a\n-b\n+b\n" NO_NEWLINE, "a\nb" },
	{ "/apply/keeps-no-newline", "a\nb\nc", "@@ -1,2 +1,2 @@\n-a\n+A\n b\n",
	  "A\nb\nc" },
	{ "/apply/lost-crs", "a\r\nb\r\n", "@@ -1,2 +1,3 @@\n a\n+n\n b\n",
	  "a\r\nn\r\nb\r\n" },
	{ "/apply/gained-crs", "a\nb\n", "@@ -1,2 +1,3 @@\n a\r\n+n\r\n b\r\n",
	  "a\nn\nb\n" },
	{ "/apply/drops-crs", "a\r\n", "@@ -1 +1 @@\n-a\r\n+a\n", "a\n" },
	{ "/apply/redacted-context", "by ann@example.org\nb\n",
	  "@@ -1,2 +1,2 @@\n by [email]\n-b\n+B\n", "by ann@example.org\nB\n" },
	{ "/apply/empties", "a\n", "@@ -1 +0,0 @@\n-a\n", "" },
};

static void
check_application(gconstpointer data)
{
	const Application *c = data;
	g_autofree char *diff = g_strconcat(HEADER, c->hunks, NULL);
	g_autoptr(ParsedPatch) patch = patch_parse(span_of(diff), NULL);
	ToolCall call = { .deadline =
				  g_get_monotonic_time() + G_TIME_SPAN_HOUR };
	g_autoptr(GString) got = NULL;
	const PatchHunk *failed = NULL;

	g_assert_true(patch_file_apply(&call, patch->files, span_of(c->text),
				       &got, &failed, NULL));
	g_assert_cmpstr(got ? got->str : NULL, ==, c->want);
	g_assert_true(failed == (c->want ? NULL : patch->hunks));
}

typedef struct {
	const char *name, *ancestor, *ours, *theirs;
	const char *by_lines, *by_words; /* NULL for a conflict */
} Merge;

static const Merge merges[] = {
	{ "/merge/apart", "a\n\nb\n", "A\n\nb\n", "a\n\nB\n", "A\n\nB\n",
	  "A\n\nB\n" },
	{ "/merge/same", "a\n", "b", "b", "b", "b" },
	{ "/merge/one-line", "\nf(a);\n", "\nf(a, b);\n", "\ng(a);\n", NULL,
	  "\ng(a, b);\n" },
	{ "/merge/one-word", "one\n", "ones\n", "tone\n", NULL, NULL },
};

static void
check_merge(gconstpointer data)
{
	const Merge *c = data;

	for (MergeUnit unit = MERGE_LINES; unit <= MERGE_WORDS; unit++) {
		g_autoptr(GString) got = NULL;

		g_assert_true(merge_texts(span_of(c->ancestor),
					  span_of(c->ours), span_of(c->theirs),
					  unit, &got, NULL));
		g_assert_cmpstr(got ? got->str : NULL, ==,
				unit == MERGE_LINES ? c->by_lines :
						      c->by_words);
	}
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (gsize i = 0; i < G_N_ELEMENTS(applications); i++)
		g_test_add_data_func(applications[i].name, &applications[i],
				     check_application);
	for (gsize i = 0; i < G_N_ELEMENTS(merges); i++)
		g_test_add_data_func(merges[i].name, &merges[i], check_merge);
	return g_test_run();
}
