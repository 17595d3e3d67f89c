/*
 * tests/unit/am.c - from a mail's text to a commit
 */
#include "common/mail/redact.h"
#include "query/am/commit.h"
#include "query/am/controls.h"
#include "query/am/tags.h"

#define SEPARATOR "From 1a2b Mon Sep 17 00:00:00 2001\n"

static void
test_reading(void)
{
	/* The text, and then its From, Subject and log with "|" between. */
	static const struct {
		gboolean is_reply;
		const char *text, *want;
	} cases[] = {
		{ FALSE, "\nWhy.\n\n---\nv2: less\n", "||Why.\n" },
		{ FALSE, "From: Bo <bo@example.org>\n\nWhy.\n",
		  "Bo <bo@example.org>||Why.\n" },
		{ FALSE, "From: Bo <bo@example.org>\nFixes: 1a2b3c4\n",
		  "Bo <bo@example.org>||Fixes: 1a2b3c4\n" },
		{ FALSE, "Run:\ndiff -u a b\nto see.\n---\n",
		  "||Run:\n diff -u a b\nto see.\n" },
		{ FALSE, "Why.\ndiff -u a b\n", "||Why.\n" },
		{ FALSE, "Note: no header.\n", "||Note: no header.\n" },
		{ FALSE, "It prints:\n-- 8< --\noops\n-- >8 --\n> 3\n",
		  "||It prints:\n-- 8< --\noops\n-- >8 --\n> 3\n" },
		{ FALSE, "Hello.\n-- >8 --\nSubject: Fix\n it\n\nWhy.\n",
		  "|Fix it|Why.\n" },
		{ FALSE,
		  SEPARATOR
		  "From: Bo <bo@example.org>\nX-Own: 1\nSubject: Fix\n\nWhy.\n---\n",
		  "Bo <bo@example.org>|Fix|Why.\n" },
		{ FALSE, "Attached.\n\n-- \nAnn\n", "||Attached.\n" },
		{ TRUE, "Bo wrote:\n> It fails.\n\nLike this.\n",
		  "||Like this.\n" },
		{ TRUE, "Try this.\n----8<----\nWhy.\n> 3\n", "||Why.\n> 3\n" },
		{ TRUE, "Try this.\n---\nSubject: Fix\n\nWhy.\n---\n",
		  "|Fix|Why.\n" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(MailCommit) commit = mail_commit_new();

		mail_commit_read(&commit, span_of(cases[i].text),
				 cases[i].is_reply);

		g_autofree char *got =
			g_strjoin("|", commit.from ? commit.from : "",
				  commit.subject ? commit.subject : "",
				  commit.log->str, NULL);

		g_assert_cmpstr(got, ==, cases[i].want);
	}
}

#define ACK "Acked-by: Bo <bo@example.org>"

static void
test_adding(void)
{
	/* A log, and what adding ACK appends to it. */
	static const char *const cases[][2] = {
		{ "", ACK "\n" },
		{ "Why.\n", "\n" ACK "\n" },
		{ "Note: this is\nprose.\n", "\n" ACK "\n" },
		{ "Why (really)\n", "\n" ACK "\n" },
		{ "Why.\n\nLink: https://example.org/1\n", ACK "\n" },
		{ "Why.\n\nFixes: 1a2b3c4 (\"Long\ntitle\")\n", ACK "\n" },
		{ "Why.\nSigned-off-by: Ann <ann@example.org>\n[ann: rebased]\n",
		  ACK "\n" },
		{ "Tested-by: Bo <bo@example.org>\n", ACK "\n" },
		{ "acked-by: B. Lund <BO@example.org>\n", "" },
		{ "Acked-by: Bo (Firm) <bo@firm.example.org>\n", "" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(MailCommit) commit = mail_commit_new();

		g_string_assign(commit.log, cases[i][0]);
		mail_commit_add_trailer(&commit, ACK);
		g_assert_cmpstr(commit.log->str + strlen(cases[i][0]), ==,
				cases[i][1]);
	}
}

static void
test_trailers(void)
{
	/*
	 * A reply by bo@example.org, its tag's key and name, and the trailer.
	 */
	static const char *const cases[][4] = {
		{ "> Acked-by: Bo <old@example.org>\nacked-by:  Bo <b@example.org>\n",
		  "Acked-by", "Bo", "Acked-by: Bo <b@example.org>" },
		{ "Acked-by: Cy <cy@example.org>\n" ACK " # for x\n",
		  "Acked-by", "Bo", ACK " # for x" },
		{ "With that fixed, " ACK ". Thanks\n", "Acked-by", "Bo", ACK },
		{ "Acked-by: Bo\n<b@example.org>\n", "Acked-by", "Bo",
		  "Acked-by: Bo <b@example.org>" },
		{ "Acked-by: Bo\n", "Acked-by", "Bo", ACK },
		{ "Tested-by: cy@example.org\nTested-by: bo@example.org\n",
		  "Tested-by", "Bo", "Tested-by: bo@example.org" },
		{ "Fixes: 1a2b3c4 (\"Long\ntitle\")\n", "Fixes",
		  "1a2b3c4 (\"Long", "Fixes: 1a2b3c4 (\"Long title\")" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *got =
			tag_trailer(span_of(cases[i][0]), cases[i][1],
				    cases[i][2], "bo@example.org");

		g_assert_cmpstr(got, ==, cases[i][3]);
	}
}

static void
test_controls(void)
{
	static const struct {
		const char *text;
		gunichar want;
	} cases[] = {
		{ "+\ta\f\r\n+caf\xe9 caf\u00e9\n", 0 },
		{ "+\ufeffusing x;\n", 0 },
		{ "+\u0645\u06cc\u200c\u0631\u0648\u062f\n", 0 },
		{ "+a\033[8m\n", 0x1b },
		{ "+a\rb\n", '\r' },
		{ "+a\b\n", '\b' },
		{ "+a\xc2\x9b\n", 0x9b },
		{ "+ad\u200bmin\n", 0x200b },
		{ "+caf\u00e9\u200b = 1;\n", 0x200b },
		{ "+\u00e9\U000e0041\n", 0xe0041 },
		{ "+ad\ufeffmin\n", 0xfeff },
		{ "+\u05d0\u202e a\u202c\n", 0x202e },
		{ "+// a\u2028b();\n", 0x2028 },
		{ "+int a,\u3164;", 0x3164 },
		{ "+is_root\ufe00 = 1;", 0xfe00 },
		{ "+\u26a0\ufe0f Hot", 0 },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		const char *found = control_find(span_of(cases[i].text));

		g_assert_cmphex(found ? g_utf8_get_char(found) : 0, ==,
				cases[i].want);
	}
}

static void
test_unredacting(void)
{
	static const char *const texts[] = {
		"",
		"ann@example.org",
		"[email] ann@example.org[email]\n",
		"<ann at example.org> and bo@example.org.\nann%40example.org. org.",
	};

	for (gsize i = 0; i < G_N_ELEMENTS(texts); i++) {
		g_autofree char *redacted = redact_string(
			(const char *[]){ NULL }, g_strdup(texts[i]));
		g_auto(GStrv) originals = redacted_originals(span_of(redacted),
							     span_of(texts[i]));
		g_autoptr(GString) back = unredact(
			span_of(redacted), (const char *const *)originals);

		g_assert_null(strchr(redacted, '@'));
		g_assert_cmpstr(back->str, ==, texts[i]);
	}
	g_assert_null(
		unredact(span_of(REDACTED), (const char *[]){ "", "a", NULL }));
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/am/reading", test_reading);
	g_test_add_func("/am/adding", test_adding);
	g_test_add_func("/am/trailers", test_trailers);
	g_test_add_func("/am/controls", test_controls);
	g_test_add_func("/am/unredacting", test_unredacting);
	return g_test_run();
}
