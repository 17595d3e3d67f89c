/*
 * What a commit's message says of the commits that it names.
 */
#include "indexer/links/named_commits.h"

#define A "1a2b3c4d"
#define B "5e6f7a8b9c"

/* Subjects that do and do not announce a fix. */
#define FIX "oven: fix the timer\n\n"
#define TIDY "oven: tidy the timer\n\n"

typedef struct {
	const char *message;
	const char *want; /* with "?" where a file in common must confirm it */
} Case;

static const Case cases[] = {
	{ TIDY "This reverts commits " A " and " B ".", "reverts reverts" },
	{ TIDY "This reverts the following commits:\n\n" A " Fix it\n" B " Add",
	  "reverts reverts" },
	{ TIDY "Revert " A " and its fixups " B ".", "reverts reverts" },
	{ "Revert \"Fix a bug in " A "\"\n\nThis reverts commit " B ".",
	  "mentions reverts" },
	{ TIDY "This reverts the noisy parts of " A ".", "fixes" },

	{ TIDY "Fixes: " A " (\"Revert " B "\")", "fixes" },
	{ TIDY "Thinko in commit " A ".", "fixes" },
	{ TIDY "I bisected the hang to commit " A ".", "fixes" },
	{ TIDY "The crash was introduced (by " A ") in May.", "fixes" },
	{ TIDY "I forgot to update the manual in " A ".", "fixes" },
	{ TIDY "Commit " A " \"Add a bell\" accidentally muted it.", "fixes" },
	{ TIDY A " (oven: ring) added a bell, but neglected to wire it.",
	  "fixes" },
	{ TIDY A " (Add a bell, 2024-05-01) broke the lamp.", "fixes" },
	{ TIDY A " (Ring, but forgot no one, 2024-05-01) is good.",
	  "mentions" },
	{ TIDY "Commit " A " fixed the door but broke the lamp.", "fixes" },
	{ TIDY "Commit " A " broke commit " B ".", "fixes mentions" },
	{ TIDY "It was added in " A " but broke in " B ".", "mentions fixes" },
	{ TIDY "Oversight in " A ". " B " has fixed a similar bug.",
	  "fixes mentions" },
	{ "Fix the test added by " A, "fixes" },
	{ FIX "Introduced in " A ".", "fixes" },
	{ FIX "Commit " A " made it count in minutes.", "fixes?" },

	{ TIDY "Commit " A " made it count in minutes.", "mentions" },
	{ FIX "Commit " A " added it. Commit " B " moved it.",
	  "mentions mentions" },
	{ FIX "Commit " A " added it.\n\nFixes: " B, "mentions fixes" },
	{ FIX "This is a similar fix to commit " A ".", "mentions" },
	{ FIX "It has the same bug as " A ".", "mentions" },
	{ FIX "Commit " A " fixed this for the lamp.", "mentions" },
	{ FIX "The failure was exposed by " A ".", "mentions" },
	{ FIX "The bug was not caused by " A ".", "mentions" },
	{ FIX "A merge mistakenly dropped a fix from commit:\n\n" A,
	  "mentions" },
	{ "Add a regression test for the bug in " A, "mentions" },
	{ TIDY "Improve the error messages introduced in " A ".", "mentions" },
	{ TIDY "It ran 12345678 times.", "" },
};

static char *
kinds_in(const char *message, gboolean is_merge)
{
	g_autoptr(GArray) named =
		named_commits_find(span_of(message), is_merge);
	GString *kinds = g_string_new(NULL);

	for (guint i = 0; i < named->len; i++) {
		const NamedCommit *commit =
			&g_array_index(named, NamedCommit, i);

		g_string_append_printf(kinds, "%s%s%s", i ? " " : "",
				       commit->kind,
				       commit->needs_common_file ? "?" : "");
	}
	return g_string_free(kinds, FALSE);
}

static void
check_case(gconstpointer data)
{
	const Case *c = data;
	g_autofree char *got = kinds_in(c->message, FALSE);

	g_assert_cmpstr(got, ==, c->want);
}

static void
check_merge(void)
{
	g_autofree char *got = kinds_in(
		"Merge branch 'bell'\n\n  Fix a bug in " A "\n\nFixes: " B,
		TRUE);

	g_assert_cmpstr(got, ==, "mentions fixes");
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *name = g_strdup_printf("/named/%zu", i);

		g_test_add_data_func(name, &cases[i], check_case);
	}
	g_test_add_func("/named/merge", check_merge);
	return g_test_run();
}
