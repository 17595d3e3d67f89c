/*
 * What counts as the same word, the same person and a commit's discussion.
 */
#include "indexer/links/trailers.h"
#include "indexer/mail/authors/mailmap.h"
#include "query/mail/passage.h"
#include "query/mail/terms.h"

typedef struct {
	const char *name, *query, *text;
	const char *want; /* the text from the match on; NULL for none */
} WordCase;

static const WordCase word_cases[] = {
	{ "/words/stem", "locking", "It locks.", "locks." },
	{ "/words/case-and-accents", "alvaro", "by ÁLVARO", "ÁLVARO" },
	{ "/words/no-substring", "lock", "a block", NULL },
	{ "/words/whole", "xloginsert", "(XLogInsert)", "XLogInsert)" },
	{ "/words/hump", "insert", "XLogInsert", "XLogInsert" },
	{ "/words/capitals", "http", "an HTTPServer", "HTTPServer" },
	{ "/words/underscore", "tuples", "heap_get_tuple", "heap_get_tuple" },
	{ "/words/outer-underscores", "io_put", "__io_put__", "io_put__" },
	{ "/words/whole-is-not-part", "heap_get", "heap get", NULL },
	{ "/words/version", "9.6", "9 or 6 or 9.6.", "9.6." },
	{ "/words/unspaced", "索引", "全文索引です", "索引です" },
	{ "/words/rewrapped", "free space map", "free\n> space  maps",
	  "free\n> space  maps" },
	{ "/words/late-part", "insert", "a b c XLogInsert", "XLogInsert" },
	{ "/words/late-accent", "jerome", "a b c Jérôme", "Jérôme" },
	{ "/words/late-irregular", "die out", "a b c Dying out", "Dying out" },
	{ "/words/late-shortened", "possible", "a b c possibility",
	  "possibility" },
	{ "/words/order", "free space", "space free", NULL },
	{ "/words/false-start", "a a b", "a a a b", "a a b" },
};

static void
check_words(gconstpointer data)
{
	const WordCase *c = data;
	Terms terms;

	g_assert_true(terms_parse(&terms, c->query, NULL));
	g_assert_cmpstr(words_find(c->text, terms.words, terms.word_count), ==,
			c->want);
}

static void
check_passages(void)
{
	const char *text =
		"one two three\n\n four five six seven eight nine ten";
	g_autofree char *whole = passage_around(text, text, 320);
	g_autofree char *middle =
		passage_around(text, strstr(text, "five"), 24);

	g_assert_cmpstr(whole, ==,
			"one two three four five six seven eight nine ten");
	g_assert_cmpstr(middle, ==, "…four five six seven…");
}

static void
check_diff_passages(void)
{
	static const struct {
		const char *text, *spot;
		guint characters;
		const char *want;
	} rows[] = {
		{ "Oil\nit.\n\n@@ -1,2 +1,2 @@\n keep\n-\tdry(1);\r\n+\twet(1);\nBye\nnow",
		  "Oil", 320,
		  "Oil it.\n@@ -1,2 +1,2 @@\n keep\n-\tdry(1);\n+\twet(1);\nBye now" },
		{ "@@ -1,9 +1,9 @@\n one two three\n four\n+five\n+six\n seven eight nine ten",
		  "five", 33, "…\n four\n+five\n+six\n seven eight…" },
		{ "> @@ -1 +1 @@\n> -dry\n> +wet\n\nWhy\nwet?", "wet", 320,
		  "> @@ -1 +1 @@\n> -dry\n> +wet\nWhy wet?" },
		{ "To do:\n- oil\n- paint", "oil", 320,
		  "To do: - oil - paint" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autofree char *got = passage_around(
			rows[i].text, strstr(rows[i].text, rows[i].spot),
			rows[i].characters);

		g_assert_cmpstr(got, ==, rows[i].want);
	}
}

typedef struct {
	const char *name;
	Identity senders[6];
	const char *want; /* the group of each */
} PeopleCase;

static const PeopleCase people_cases[] = {
	{ "/people/address",
	  { { "Ann Reed", "a@x.test" }, { "ann", "a@x.test" } },
	  "00" },
	{ "/people/user",
	  { { "Ann Reed", "a.reed@x.test" },
	    { "Reed, Ann K.", "areed+pg@y.test" } },
	  "00" },
	{ "/people/domain",
	  { { "Zoë Reed", "zr@x.test" }, { "Zoe Reed", "lists@x.test" } },
	  "00" },
	{ "/people/name-alone",
	  { { "Ann Reed", "ar@x.test" }, { "Ann Reed", "ann@y.test" } },
	  "01" },
	{ "/people/provider",
	  { { "Ann Reed", "ar1@gmail.com" }, { "Ann Reed", "ar2@gmail.com" } },
	  "01" },
	{ "/people/first-name",
	  { { "Ann", "ann@x.test" }, { "Ann", "ann@y.test" } },
	  "01" },
	{ "/people/robot",
	  { { "Ann Reed", "bugs@x.test" },
	    { "Bo Lund", "bugs@x.test" },
	    { "Cy Moss", "bugs@x.test" },
	    { "Di Vale", "bugs@x.test" },
	    { "Ann Reed", "ann@x.test" } },
	  "01234" },
	{ "/people/list",
	  { { "Ann Reed", "dev@x.test" },
	    { "Bo Lund", "dev@x.test" },
	    { "cy", "dev@x.test" },
	    { "Ann Reed", "ann@x.test" } },
	  "0120" },
	{ "/people/sent-for-another",
	  { { "Bo Lund", "areed@x.test" },
	    { "Ann Reed", "areed@x.test" },
	    { "tinker", "areed@x.test" },
	    { "Bo Lund", "b7@y.test" } },
	  "0110" },
	{ "/people/sent-for-a-relative",
	  { { "Ann Reed", "ann@x.test" },
	    { "Bo Reed", "ann@x.test" },
	    { "Bo Reed", "bo@x.test" } },
	  "011" },
	{ "/people/sent-for-another-ann",
	  { { "Ann Reed", "areed@x.test" },
	    { "Ann Lund", "areed@x.test" },
	    { "Ann Lund", "alund@x.test" } },
	  "011" },
	{ "/people/sent-for-many",
	  { { "Ann Reed", "ann@x.test" },
	    { "Bo Lund", "ann@x.test" },
	    { "Cy Moss", "ann@x.test" },
	    { "Di Vale", "ann@x.test" },
	    { "Ann Reed", "ann@y.test" } },
	  "01230" },
	{ "/people/variants",
	  { { "Ann Reed", "a7@x.test" },
	    { "Ann Holt", "a7@x.test" },
	    { "Reed, Annie (Acme)", "a7@x.test" },
	    { "A. Reed", "a7@x.test" },
	    { "Анна Рид", "a7@x.test" } },
	  "00000" },
	{ "/people/both-fit",
	  { { "Bob Reed", "reed@x.test" }, { "Robert Reed", "reed@x.test" } },
	  "00" },
	{ "/people/no-address",
	  { { "Ann Reed", NULL },
	    { "Ann Reed", "a@x.test" },
	    { "Bo Lund", NULL } },
	  "002" },
	{ "/people/no-address-two-namesakes",
	  { { "Ann Reed", "ar@x.test" },
	    { "Ann Reed", "ann@y.test" },
	    { "Ann Reed", NULL },
	    { "ann reed", NULL } },
	  "0122" },
};

static void
check_people(gconstpointer data)
{
	const PeopleCase *c = data;
	guint32 count = (guint32)strlen(c->want);
	g_autofree Disjoint *groups = identities_group(c->senders, count, NULL);

	for (guint32 i = 0; i < count; i++)
		g_assert_cmpint(disjoint_find(groups, i), ==, c->want[i] - '0');
}

static void
check_mailmap(void)
{
	static const struct {
		Identity sender, want;
	} lookups[] = {
		{ { "ann", "ann@x.test" }, { "Ann Reed", NULL } },
		{ { "bo", "old@x.test" }, { NULL, "bo@x.test" } },
		{ { "CY", "shared@x.test" }, { "Cy Moss", "cy@x.test" } },
		{ { "di", "shared@x.test" }, { NULL, NULL } },
		{ { "ann", NULL }, { NULL, NULL } },
		{ { "Ed Jr", "" }, { "Ed Moss", "ed@x.test" } },
	};
	g_autoptr(Mailmap) mailmap = mailmap_parse(
		"\xef\xbb\xbf"
		"Ann Reed <Ann@X.test> # not <this@x.test>\r\n"
		"# Di Vale <shared@x.test>\n"
		"<bo@x.test> <old@x.test>\n"
		"Cy Moss <cy@x.test> cy <shared@x.test>\n"
		"Ed Moss <ed@x.test> Ed Jr. <>\n"
		"no entry");

	for (gsize i = 0; i < G_N_ELEMENTS(lookups); i++) {
		Identity got = mailmap_lookup(mailmap, &lookups[i].sender);

		g_assert_cmpstr(got.name, ==, lookups[i].want.name);
		g_assert_cmpstr(got.address, ==, lookups[i].want.address);
	}
}

typedef struct {
	const char *name, *profile, *body, *want;
} TrailerCase;

static const TrailerCase trailer_cases[] = {
	{ "/trailers/bare", "generic", "discussion: <a@x>, b@x.", "a@x b@x" },
	{ "/trailers/short-url", "generic",
	  "Discussion: https://postgr.es/m/a%2Bb%40x", "a+b@x" },
	{ "/trailers/slash", "postgresql",
	  "Discussion: https://www.postgresql.org/message-id/flat/a/b@x#c@x",
	  "a/b@x" },
	{ "/trailers/lore", "generic",
	  "Link: https://lore.kernel.org/dev/a@x/T/#u [1]", "a@x" },
	{ "/trailers/lone-percent", "generic",
	  "Link: https://lore.kernel.org/r/a%z@x", "a%z@x" },
	{ "/trailers/no-mail", "generic",
	  "Link: https://forge.test/@ann/issues/1?by=a@x", "" },
	{ "/trailers/continued", "generic", "Discussion:\na@x\n  b@x\nc@x",
	  "a@x b@x" },
	{ "/trailers/other-kind", "generic",
	  "  Link: a@x\n  Reviewed-by: Bo <bo@x>", "a@x" },
	{ "/trailers/repeated", "generic", "Link: a@x\r\nMessage-Id: <a@x>\r\n",
	  "a@x" },
};

static void
check_trailers(gconstpointer data)
{
	const TrailerCase *c = data;
	g_autofree char *message =
		g_strconcat("Link: subject@x\n\n", c->body, NULL);
	g_autoptr(GPtrArray) ids =
		trailers_message_ids(profile_get(c->profile, NULL), message);

	g_ptr_array_add(ids, NULL);

	g_autofree char *got = g_strjoinv(" ", (char **)ids->pdata);
	g_assert_cmpstr(got, ==, c->want);
}

#define ADD_CASES(cases, check)                                                \
	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)                        \
	g_test_add_data_func((cases)[i].name, &(cases)[i], check)

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_CASES(word_cases, check_words);
	ADD_CASES(people_cases, check_people);
	ADD_CASES(trailer_cases, check_trailers);
	g_test_add_func("/passages", check_passages);
	g_test_add_func("/passages-of-diffs", check_diff_passages);
	g_test_add_func("/mailmap", check_mailmap);
	return g_test_run();
}
