/*
 * tests/unit/patch.c - each line of a posted diff is known for what it is
 */
#include "common/patch/patch.h"

#define HUNK "@@ -1 +1 @@\n-a\n+b\n"
#define CONTEXT_HUNK "***************\n*** 1 ****\n! a\n--- 1 ----\n! b\n"

typedef struct {
	const char *name, *text;
	const char *kinds; /* a letter of ".FH@n -+" for each line */
	const char *path;  /* of the last file */
} Case;

static const Case cases[] = {
	{ "git",
	  "Hi.\ndiff --git a/x.c b/x.c\nindex 1..2\n--- a/x.c\n+++ b/x.c\n" HUNK
	  "Bye.\n",
	  ".FHHH@-+.", "x.c" },
	{ "no-prefix",
	  "diff --git lib/x.c lib/x.c\n--- lib/x.c\n+++ lib/x.c\n" HUNK,
	  "FHH@-+", "lib/x.c" },
	{ "other-prefix", "diff --git i/x.c w/x.c\n--- i/x.c\n+++ w/x.c\n" HUNK,
	  "FHH@-+", "x.c" },
	{ "spaces",
	  "diff --git a/a b.c b/a b.c\nold mode 100644\nnew mode 100755\n",
	  "FHH", "a b.c" },
	{ "quoted-name",
	  "--- \"a/caf\\303\\251\"\n+++ \"b/caf\\303\\251\"\n" HUNK, "FH@-+",
	  "café" },
	{ "deleted", "--- a/x.c\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", "FH@-",
	  "x.c" },
	{ "rename", "diff --git a/x b/yy\nrename from x\nrename to yy\n", "FHH",
	  "yy" },
	{ "binary",
	  "diff --git a/x b/x\nGIT binary patch\nliteral 3\nKcmZQzWC8#H2LJ>B\n\nThat is all.\n",
	  "FHnnn.", "x" },
	{ "checkouts",
	  "--- p-1.0/lib/x.c\t2004-01-01\n+++ p-new/lib/x.c\t2004-01-02\n" HUNK,
	  "FH@-+", "lib/x.c" },
	{ "orig",
	  "*** x.c.orig Mon Jan  5 2004\n--- x.c Mon Jan  5 2004\n" CONTEXT_HUNK,
	  "FH@n-n+", "x.c" },
	{ "tree-folder", "--- /home/p/src/x.c\n+++ /home/p/src/x.c.new\n" HUNK,
	  "FH@-+", "src/x.c" },
	{ "cvs-subfolder",
	  "Index: x.c\n==========\nRCS file: /cvs/p/src/a/x.c,v\n*** x.c\t1\n--- x.c\t2\n" CONTEXT_HUNK,
	  "FHHHH@n-n+", "src/a/x.c" },
	{ "wrapped-name", "*** x.c\n---\n/p/src/\nx.c\tMon\n" CONTEXT_HUNK,
	  "FHHH@n-n+", "src/x.c" },
	{ "half-pasted", "+++ b/x.c\n" HUNK, "F@-+", "x.c" },
	{ "lost-spaces", "--- x\n+++ x\n@@ -1,3 +1,3 @@\n\n\ta\n-b\n+c\n",
	  "FH@  -+", "x" },
	{ "wrapped-line",
	  "--- x\n+++ x\n@@ -1,2 +1,2 @@\n-long\ntail\n+c\n d\n", "FH@-n+ ",
	  "x" },
	{ "cut-hunk", "--- x\n+++ x\n@@ -1,9 +1,9 @@\n-a\n-- \nAnn\n", "FH@-..",
	  "x" },
	{ "cut-before-file",
	  "--- x\n+++ x\n@@ -1,9 +1,9 @@\n-a\n--- y\n+++ y\n" HUNK, "FH@-FH@-+",
	  "y" },
	{ "sql-comment", "--- x\n+++ x\n@@ -1,2 +1,2 @@\n--- a\n+++ b\n c\n",
	  "FH@-+ ", "x" },
	{ "crlf", "--- x\r\n+++ x\r\n@@ -1 +1 @@\r\n-a\r\n+b", "FH@-+", "x" },
	{ "only-additions",
	  "*** x\n--- x\n***************\n*** 1 ****\n--- 1,2 ----\n  a\n+ b\n  Bye.\n",
	  "FH@nn +.", "x" },
	{ "quoted", "> --- x\n> +++ x\n> @@ -1 +1 @@\n", "...", NULL },
	{ "no-hunk", "--- before\n+++ after\nSee?\n", "...", NULL },
	{ "command", "diff --git a/x b/x\nis what it prints.\n", "..", NULL },
};

static const char *const folders[] = { "src", NULL };

static void
check_case(gconstpointer data)
{
	const Case *c = data;
	g_auto(PatchReader) reader = patch_reader(span_of(c->text), folders);
	g_autoptr(GString) kinds = g_string_new(NULL);
	const char *path = NULL;
	PatchLine line;

	while (patch_read(&reader, &line)) {
		g_string_append_c(kinds, ".FH@n +-"[line.kind]);
		if (line.path)
			path = line.path;
	}
	g_assert_cmpstr(kinds->str, ==, c->kinds);
	g_assert_cmpstr(path, ==, c->path);
}

static void
check_numbers(void)
{
	g_auto(PatchReader) reader = patch_reader(
		span_of("--- x\n+++ x\n@@ -7,2 +9,2 @@\n a\n-b\n+c\n"
			"***************\n*** 20,21 ****\n  d\n! e\n--- 30,31 ----\n  d\n! f\n"),
		NULL);
	g_autoptr(GString) got = g_string_new(NULL);
	PatchLine line;

	while (patch_read(&reader, &line))
		if (line.sign)
			g_string_append_printf(
				got, "%u:%u,%u%c%.*s;", line.number,
				line.old_line, line.new_line, line.sign,
				(int)line.text.size, line.text.data);
	g_assert_cmpstr(
		got->str, ==,
		"4:7,9 a;5:8,0-b;6:0,10+c;9:20,0 d;10:21,0-e;12:0,30 d;13:0,31+f;");
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *path =
			g_strconcat("/patch/", cases[i].name, NULL);

		g_test_add_data_func(path, &cases[i], check_case);
	}
	g_test_add_func("/patch/numbers", check_numbers);
	return g_test_run();
}
