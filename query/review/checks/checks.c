#include "query/review/checks/checks.h"

/* Those that find errors come first, in case the time runs out. */
static const struct {
	const char *name;
	CheckFunc *run;
} checks[] = {
	{ "applies", check_applies },
};

static int
compare_findings(gconstpointer one, gconstpointer other)
{
	const Finding *a = *(Finding *const *)one,
		      *b = *(Finding *const *)other;

	return (int)a->severity - (int)b->severity;
}

Findings *
review_check(Review *review, GPtrArray *unfinished, GError **error)
{
	g_autoptr(GPtrArray) findings = findings_new();

	for (gsize i = 0; i < G_N_ELEMENTS(checks); i++) {
		g_autoptr(GError) failure = NULL;

		if (checks[i].run(review, findings, &failure))
			continue;
		if (!review_can_go_on(review->call, failure)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return NULL;
		}
		g_ptr_array_add(unfinished, (gpointer)checks[i].name);
	}
	g_ptr_array_sort(findings, compare_findings);
	return g_steal_pointer(&findings);
}
