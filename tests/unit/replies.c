/*
 * The tags and the comments that a reply's text gives, and what kind it is.
 */
#include "indexer/reviews/comments.h"
#include "indexer/reviews/kinds.h"
#include "indexer/reviews/sender.h"
#include "indexer/reviews/tags.h"

#define TAG "Reviewed-by: Ann Reed <[email]>\n"
#define PLAIN "Reviewed-by Ann Reed"
#define CONDITIONAL PLAIN " (conditional)"

typedef struct {
	const char *body, *want;
} Case;

static const Case tag_cases[] = {
	{ TAG, PLAIN },
	{ "  ACKED-BY:\"Ann Reed\"<[email]> # the docs", "Acked-by Ann Reed" },
	{ "Acked-by: [email]", "Acked-by " },
	{ "Reported-and-Tested-by: Ann\n<[email]>",
	  "Reported-and-tested-by Ann" },
	{ "Fixes: 1a2b3c4d (\"Add\")\nFixes: the leak\nCc: [email]",
	  "Fixes 1a2b3c4d (\"Add\")" },
	{ "> " TAG, "" },
	{ "No.\n-- \n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n" TAG, "" },
	{ "Please drop my " TAG, "" },
	{ "No.\n\n-----Original Message-----\nFrom: Ann\n\n" TAG, "" },
	{ "----- Original Message -----\n> From: Bob\n> x\n\n" TAG, PLAIN },
	{ "No.\n\nDa: Ann\nInviato: ieri\n\n" TAG, "" },
	{ "No.\n\nVan: Ann\nVerzonden: gisteren\n\n" TAG, "" },
	{ "See:\n\n    Add it\n\n    " TAG "    Signed-off-by: Bob <[email]>",
	  "" },
	{ "Signed-off-by: Ann Reed <[email]>", "Signed-off-by Ann Reed" },

	{ "With that fixed,\n\n" TAG, CONDITIONAL },
	{ "With that fixed, " TAG, CONDITIONAL },
	{ "Looks good with the typo above\ncorrected:\n" TAG, CONDITIONAL },
	{ "Rename it. With that:\n" TAG, CONDITIONAL },
	{ "It must be static, once you change that you can add\n\n" TAG,
	  CONDITIONAL },
	{ "If you split it in two, feel free to add:\n\n" TAG, CONDITIONAL },
	{ "With the commit message improved:\n" TAG, CONDITIONAL },
	{ "Please fix the typo. Then add\n\n" TAG, CONDITIONAL },
	{ "Provided that it builds:\n" TAG, CONDITIONAL },
	{ "Fine as long as the tests pass. Thanks.\n\n" TAG, CONDITIONAL },
	{ "Fix the leak and you can add my\n\n" TAG, CONDITIONAL },
	{ TAG "\nwith the nit below addressed.", CONDITIONAL },
	{ "Reviewed-by: Ann Reed <[email]> # if it builds", CONDITIONAL },
	{ "With that fixed:\n" TAG "Tested-by: Ann <[email]>",
	  CONDITIONAL ", Tested-by Ann (conditional)" },
	{ "Tested-by: Ann <[email]>\n\nand with that fixed\n\n" TAG,
	  "Tested-by Ann, " CONDITIONAL },
	{ "With this patch applied it boots.\n\n" TAG, PLAIN },
	{ "I ran it with the debug options added.\n\n" TAG, PLAIN },
	{ "If the list is empty we return early. Looks good.\n\n" TAG, PLAIN },
	{ "If it helps, feel free to add:\n\n" TAG, PLAIN },
	{ "With or without that changed:\n\n" TAG, PLAIN },
	{ "With that said:\n\n" TAG, PLAIN },
	{ "> With that fixed,\n\n" TAG, PLAIN },
	{ TAG "\nIf you like, I can take it.", PLAIN },

	{ "For the whole series:\n\n" TAG, PLAIN " (series)" },
	{ TAG "\nfor the patchset.", PLAIN " (series)" },
	{ "I have not read the whole series.\n\n" TAG, PLAIN },
	{ "Thanks for the series!\n\n" TAG, PLAIN },
};

typedef enum {
	REVIEWER = 0,
	AUTHOR = 1,
	ON_PART = 2,
	FURTHER_DOWN = 4,
	ROBOT = 8,
} Circumstances;

typedef struct {
	guint circumstances;
	const char *body, *want;
} KindCase;

static const KindCase kind_cases[] = {
	{ REVIEWER, "> +	free(x);\nThis frees it twice.", "comment" },
	{ REVIEWER, "Looks good, but what about the docs?", "comment" },
	{ REVIEWER, "Nit: a typo.\n\n" TAG, "comment" },
	{ REVIEWER, "With that fixed:\n\n" TAG, "comment" },
	{ REVIEWER, "Please drop this patch.", "comment" },
	{ REVIEWER, "> Why?\n\n" TAG "\nThanks,\nAnn", "approval" },
	{ REVIEWER, "I ran it for a day on two machines.\n\n" TAG, "approval" },
	{ REVIEWER, "Hi Bob,\n\nLooks good to me, thanks!", "approval" },
	{ REVIEWER, "Ah, I see. Thanks for the explanation.", "approval" },

	{ REVIEWER, "Applied, thanks!", "acceptance" },
	{ REVIEWER, "Thanks, series added to devel with a typo fixed.",
	  "acceptance" },
	{ REVIEWER, "I have merged it into the fixes branch.", "acceptance" },
	{ REVIEWER, "Pushed.", "acceptance" },
	{ REVIEWER, "That settles it. Pushed as commit 1a2b3c4.",
	  "acceptance" },
	{ REVIEWER, "Committed as is, it would break the build.", "comment" },
	{ REVIEWER, "I applied this patch and it crashes.", "comment" },
	{ REVIEWER, "It cannot be applied to master.", "comment" },
	{ REVIEWER, "Was it added to devel?", "comment" },
	{ REVIEWER, "Added to my list of things to read.", "comment" },
	{ ON_PART, "Patch 1 added to devel, the others need work.", "comment" },
	{ ROBOT, "Hello:\n\nThis series was applied to oven.git (main)",
	  "acceptance" },
	{ ROBOT, "Build: PASS\nStyle: FAIL", "notice" },
	{ ROBOT, "This series was applied to main, and failed to build.",
	  "notice" },
	{ ROBOT, "Applied to main for testing.", "notice" },
	{ REVIEWER, "This patch was applied to 1.2, and it crashes.",
	  "comment" },
	{ AUTHOR, "Merged to devel.", "acceptance" },
	{ AUTHOR, "> Rename it.\nApplied, thanks.", "answer" },

	{ AUTHOR, "I am withdrawing this patch.", "withdrawal" },
	{ AUTHOR, "Wrong list, please ignore.", "withdrawal" },
	{ AUTHOR, "So this patch can be\nignored.", "withdrawal" },
	{ AUTHOR | ON_PART, "Please discard the whole series.", "withdrawal" },
	{ AUTHOR | ON_PART, "I'll drop this patch.", "answer" },
	{ AUTHOR | FURTHER_DOWN, "> A useless check.\nOK, drop it.", "answer" },
	{ AUTHOR, "I can drop this patch if you prefer.", "answer" },
	{ AUTHOR, "Please don't ignore this patch.", "answer" },
	{ AUTHOR, "Please ignore the v2 in the subject.", "answer" },
	{ AUTHOR, "Old versions ignore this field.", "answer" },
};

static void
check_kind(gconstpointer data)
{
	const KindCase *c = data;
	ReplyText reply = {
		.body = span_of(c->body),
		.sender = span_of(c->circumstances & ROBOT ? "oven.test.bot" :
							     "Ann Reed"),
		.is_from_author = (c->circumstances & AUTHOR) != 0,
		.is_direct = !(c->circumstances & FURTHER_DOWN),
		.is_on_part = (c->circumstances & ON_PART) != 0,
	};

	g_assert_cmpstr(reply_kind_name(reply_kind(&reply)), ==, c->want);
}

static void
check_tags(gconstpointer data)
{
	const Case *c = data;
	g_autoptr(GArray) tags = review_tags_find(span_of(c->body), FALSE);
	g_autoptr(GString) got = g_string_new(NULL);

	for (guint i = 0; i < tags->len; i++) {
		const ReviewTag *tag = &g_array_index(tags, ReviewTag, i);

		g_string_append_printf(
			got, "%s%s %.*s%s%s", i ? ", " : "", tag->key,
			(int)tag->name.size, tag->name.data,
			tag->is_conditional ? " (conditional)" : "",
			tag->is_for_series ? " (series)" : "");
	}
	g_assert_cmpstr(got->str, ==, c->want);
}

static guint
count_tags(const char *repeated, const char *end)
{
	g_autoptr(GString) body = g_string_new(NULL);

	for (int i = 0; i < 100000; i++)
		g_string_append(body, repeated);
	g_string_append(body, end);

	g_autoptr(GArray) tags = review_tags_find(span_of_string(body), FALSE);

	return tags->len;
}

/* In quadratic time, each of these would take minutes. */
static void
check_long_replies(void)
{
	g_assert_cmpuint(count_tags(TAG, ""), ==, 200);
	g_assert_cmpuint(count_tags("Signed-off-by: Ann\n\n", ""), ==, 200);
	g_assert_cmpuint(count_tags("and if it ", ".\n" TAG), ==, 1);
	g_assert_cmpuint(count_tags("Hi,\nFrom: Bob\nSent: now\n\n> x\n", TAG),
			 ==, 0);
}

#define LINE "+\theat_limit = read_limit(oven);\n"
#define QUOTE "> " LINE "\n"
#define HEADER "-----Original Message-----\nFrom: Bob\nSent: Monday\n\n"

/* Ann Reed sends these. */
static const Case comment_cases[] = {
	{ QUOTE "Too hot.\n\nThanks,\nAnn", "Too hot." },
	{ QUOTE "Too hot.\n\nMany thanks, Ann", "Too hot." },
	{ QUOTE "Too hot.\nAnn Reed\n\nPS: Hello.", "Too hot." },
	{ QUOTE "Too hot.\n\n\t\t\tregards, ann reed", "Too hot." },
	{ QUOTE "Too hot.\n\nNancy", "Too hot." },
	{ QUOTE "Too hot.\n--nX", "Too hot." },
	{ QUOTE "- Ann", "" },
	{ QUOTE "- Nancy", "" },
	{ QUOTE "Cheers, Nancy", "" },
	{ QUOTE "-- \nThe Oven Company", "" },
	{ QUOTE "Ditto", "Ditto" },
	{ QUOTE "-EINVAL", "-EINVAL" },
	{ QUOTE "Thanks, fixed.", "Thanks, fixed." },
	{ QUOTE "Ann,\nthat burns.", "Ann,\nthat burns." },
	{ QUOTE "Nits:\n- spacing\n- typo", "Nits:\n- spacing\n- typo" },

	{ QUOTE "Try this.\n\n-- >8 --\n\nSubject: Cool it\n\nWhy.",
	  "Try this." },
	{ QUOTE "Try this.\n---8<---\nCool it\n\n--- a/x\n+++ b/x\n@@ -1 +1 @@",
	  "Try this." },
	{ QUOTE "Try this.\n\nFrom 1a2b Mon Sep 17 00:00:00 2001\nFrom: Ann",
	  "Try this." },
	{ QUOTE "-- >8 --\nFrom: Ann Reed <[email]>\n\nWhy.", "" },
	{ QUOTE "It prints:\n-- 8< --\noops\n-- >8 --\nand stops.",
	  "It prints:\n-- 8< --\noops\n-- >8 --\nand stops." },

	{ "----- Original Message -----\n" QUOTE "Too hot.", "Too hot." },
	{ "Hi Bob,\n\n" HEADER QUOTE "Too hot.", "Too hot." },
	{ "I agree.\n\n" HEADER QUOTE "Too hot.", "" },
	{ "No.\n\nFrom: Bob\nSent: Monday\n\n" LINE "\nBob's words.", "" },
};

static void
check_comments(gconstpointer data)
{
	static const char diff[] =
		"--- a/oven.c\n+++ b/oven.c\n@@ -0,0 +1,4 @@\n" LINE
		"+a\n+b\n+c\n";
	const Case *c = data;
	g_autoptr(GPtrArray) patches =
		g_ptr_array_new_with_free_func((GDestroyNotify)quotable_free);
	g_auto(GStrv) paths = g_strsplit("oven.c", " ", 1);

	g_ptr_array_add(patches, quotable_new(1, span_of(diff), paths));

	g_autoptr(GArray) comments = review_comments_find(
		span_of(c->body), span_of("Ann Reed"), patches, TRUE);

	g_assert_cmpuint(comments->len, ==, *c->want != '\0');
	if (comments->len)
		g_assert_cmpstr(g_array_index(comments, ReviewComment, 0).text,
				==, c->want);
}

static void
check_senders(void)
{
	static const struct {
		const char *text;
		gboolean is_ann;
	} addresses[] = {
		{ "Ann@Example.org>", TRUE },
		{ "ann+dev@mail.example.org", TRUE },
		{ "ann at example.org>", TRUE },
		{ "anna@example.org>", FALSE },
		{ "ann@example.org.test>", FALSE },
		{ "ann@badexample.org>", FALSE },
		{ "ann", FALSE },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(addresses); i++)
		g_assert_cmpint(
			text_starts_with_address(span_of(addresses[i].text),
						 "ann@example.org"),
			==, addresses[i].is_ann);
	g_assert_true(
		names_agree(span_of("Åsa Reed (Ovens)"), span_of("REED, åsa")));
	g_assert_false(names_agree(span_of("Ann Reed"), span_of("Ann")));
	g_assert_false(names_agree(span_of("ann1"), span_of("ann2")));
	g_assert_false(names_agree(span_of(""), span_of("")));
}

static void
add_cases(const char *group, const Case *cases, gsize count, GTestDataFunc func)
{
	for (gsize i = 0; i < count; i++) {
		g_autofree char *name = g_strdup_printf("/%s/%zu", group, i);

		g_test_add_data_func(name, &cases[i], func);
	}
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	add_cases("tags", tag_cases, G_N_ELEMENTS(tag_cases), check_tags);
	add_cases("comments", comment_cases, G_N_ELEMENTS(comment_cases),
		  check_comments);
	for (gsize i = 0; i < G_N_ELEMENTS(kind_cases); i++) {
		g_autofree char *name = g_strdup_printf("/kinds/%zu", i);

		g_test_add_data_func(name, &kind_cases[i], check_kind);
	}
	g_test_add_func("/long-replies", check_long_replies);
	g_test_add_func("/senders", check_senders);
	return g_test_run();
}
