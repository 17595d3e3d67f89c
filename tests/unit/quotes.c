/*
 * tests/unit/quotes.c - what may and may not differ in a quote
 */
#include "common/mail/quotes.h"

typedef struct {
	const char *name, *text, *quote;
	gboolean want;
} Case;

static const Case cases[] = {
	{ "/quotes/exact", "So it is not safe here.", "it is not safe", TRUE },
	{ "/quotes/rewrapped", "it is\nnot  safe", "it\r\n is not\tsafe",
	  TRUE },
	{ "/quotes/hyphen-wrap", "a well-known bug", "well-\nknown bug", TRUE },
	{ "/quotes/marked", "it is not safe", "> it is\n> not safe", TRUE },
	{ "/quotes/greater", "if a > b holds", "if a\n> b holds", TRUE },
	{ "/quotes/curly", "it's \"done\" now", "it’s “done” now", TRUE },
	{ "/quotes/dash", "no -- never... ok", "no—never… ok", TRUE },
	{ "/quotes/case", "so the lock is held", "The lock is held", TRUE },
	{ "/quotes/around", "it is held, so", "“…it is held.”", TRUE },
	{ "/quotes/spaces", "a\u00a0b c\u200bd", "\ufeffa b cd", TRUE },
	{ "/quotes/composed", "cafe\u0301 au lait", "café au lait", TRUE },
	{ "/quotes/chinese", "这个补丁\n不安全", "补丁不安全", TRUE },
	{ "/quotes/address", "ask <[email]> now", "ask <a.b@c.org> now", TRUE },
	{ "/quotes/address-option", "use --cc=[email]", "--cc=a@c.org", TRUE },
	{ "/quotes/address-spelt", "ask [email] now", "ask a(at)c.org", TRUE },
	{ "/quotes/changed", "it is not safe", "it is now safe", FALSE },
	{ "/quotes/dropped", "it is not safe", "it is safe", FALSE },
	{ "/quotes/elided", "it is not safe", "it is ... safe", FALSE },
	{ "/quotes/word-start", "unsafe to call", "safe to call", FALSE },
	{ "/quotes/word-end", "we can't do", "we can", FALSE },
	{ "/quotes/joined", "it is now here", "it is nowhere", FALSE },
	{ "/quotes/number", "1.5 times faster", "5 times faster", FALSE },
	{ "/quotes/operator", "if a >= b", "if a = b", FALSE },
	{ "/quotes/accent", "his résumé", "his resume", FALSE },
	{ "/quotes/other-id", "see /r/1@x.org/", "see /r/2@x.org/", FALSE },
	{ "/quotes/empty", "anything", "", FALSE },
	{ "/quotes/no-word", "what?! ...", "?!", FALSE },
};

static void
check_case(gconstpointer data)
{
	const Case *c = data;

	g_assert_cmpint(quote_is_in(c->text, c->quote), ==, c->want);
}

static void
check_places(void)
{
	QuoteSource message = {
		.subject = "Re: Drop the lock",
		.is_reply = TRUE,
		.body = "Ann wrote:\n> It is\n> safe.\n\nI doubt it.\n",
		.body_clean = "I doubt it.",
	};

	g_assert_cmpint(quote_place(&message, "I doubt it"), ==, QUOTE_OWN);
	g_assert_cmpint(quote_place(&message, "It is safe"), ==, QUOTE_NOT_OWN);
	g_assert_cmpint(quote_place(&message, "safe. I doubt"), ==,
			QUOTE_NOT_OWN);
	g_assert_cmpint(quote_place(&message, "It is slow"), ==, QUOTE_ABSENT);
	g_assert_cmpint(quote_place(&message, "Drop the lock"), ==,
			QUOTE_NOT_OWN);
	message.subject = "Drop the lock";
	message.is_reply = FALSE;
	g_assert_cmpint(quote_place(&message, "Drop the lock"), ==, QUOTE_OWN);
	message.body = message.body_clean =
		"+1 from me\n+\tunlock(table);\n- but why here?";
	g_assert_cmpint(quote_place(&message, "+1 from me"), ==, QUOTE_OWN);
	g_assert_cmpint(quote_place(&message, "but why here"), ==, QUOTE_OWN);
	g_assert_cmpint(quote_place(&message, "unlock(table);"), ==,
			QUOTE_NOT_OWN);
}

static void
check_redacting(void)
{
	static const char *const quotes[][2] = {
		{ "mail ann at x.org or", "mail [email] or" },
		{ "Do mail ann", "Do mail [email]" },
		{ "Do mail ann at", "Do mail [email]" },
		{ "x.org or else", "[email] or else" },
		{ "at x.org or else (bo at x.sh", "[email] or else ([email]" },
		{ "or else", "or else" },
		{ "Do not mail ann", NULL },
	};
	QuoteSource message = { .subject = "",
				.body = "",
				.body_clean =
					"Do mail [email] or else ([email])." };

	for (gsize i = 0; i < G_N_ELEMENTS(quotes); i++) {
		g_autofree char *got = quote_redact(&message, quotes[i][0]);

		g_assert_cmpstr(got, ==, quotes[i][1]);
	}
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
		g_test_add_data_func(cases[i].name, &cases[i], check_case);
	g_test_add_func("/quotes/places", check_places);
	g_test_add_func("/quotes/redacting", check_redacting);
	return g_test_run();
}
