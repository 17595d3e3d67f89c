#include "query/match/matcher.h"

#include "common/error.h"
#include "query/match/engine.h"
#include "query/match/plan.h"
#include "query/match/prefilter.h"

/* Patterns of which any may match, as one condition on a line. */
typedef struct {
	SyntaxTree *tree;
	Engine *engine;
	Prefilter *prefilter; /* NULL if there is nothing to look for first */
	double cost;
	gboolean every_line, negated;
} Condition;

struct Matcher {
	GPtrArray *conditions;	 /* the first is that of "any" */
	const Condition *leader; /* finds the lines to try the rest on */
	TrigramQuery *trigrams;
};

static void
condition_free(gpointer data)
{
	Condition *condition = data;

	g_clear_pointer(&condition->prefilter, prefilter_free);
	engine_free(condition->engine);
	syntax_tree_free(condition->tree);
	g_free(condition);
}

static gboolean
has_empty_fragment(const Requirement *fragments)
{
	for (guint i = 0; i < fragments->parts->len; i++) {
		const Requirement *fragment =
			g_ptr_array_index(fragments->parts, i);

		if (fragment->parts->len == 0)
			return TRUE;
	}
	return FALSE;
}

static gboolean
add_condition(Matcher *matcher, const char *const *patterns,
	      const MatchSpec *spec, gboolean negated, GError **error)
{
	SyntaxTree *tree = syntax_tree_parse(patterns, spec, error);

	if (!tree)
		return FALSE;

	Condition *condition = g_new0(Condition, 1);
	gboolean sufficient;
	g_autoptr(Requirement) required =
		requirement_for_tree(tree, &sufficient);
	GPtrArray *needles =
		needles_for_requirement(required, sufficient, &condition->cost);

	condition->tree = tree;
	condition->engine = engine_new(tree, spec->deadline);
	condition->prefilter = needles ? prefilter_new(needles) : NULL;
	condition->every_line = sufficient && has_empty_fragment(required);
	condition->negated = negated;
	g_ptr_array_add(matcher->conditions, condition);
	if (!negated) {
		plan_require(matcher->trigrams, required);
		if (!matcher->leader || condition->cost < matcher->leader->cost)
			matcher->leader = condition;
	}

	/* Most searches for text never need the engine. */
	const char *problem = sufficient && !tree->perl ?
				      NULL :
				      engine_check(condition->engine);

	if (!problem)
		return TRUE;

	g_autofree char *joined = g_strjoinv("\", \"", (char **)patterns);

	return fail(error, ANNALS_ERROR_INVALID, "invalid pattern \"%s\": %s",
		    joined, problem);
}

Matcher *
matcher_new(const MatchSpec *spec, GError **error)
{
	g_autoptr(Matcher) matcher = g_new0(Matcher, 1);

	matcher->conditions = g_ptr_array_new_with_free_func(condition_free);
	matcher->trigrams = plan_new();
	if (!add_condition(matcher, spec->any, spec, FALSE, error))
		return NULL;
	for (gsize i = 0; spec->all && spec->all[i]; i++) {
		const char *one[] = { spec->all[i], NULL };

		if (!add_condition(matcher, one, spec, FALSE, error))
			return NULL;
	}
	if (spec->none && spec->none[0] &&
	    !add_condition(matcher, spec->none, spec, TRUE, error))
		return NULL;
	return g_steal_pointer(&matcher);
}

void
matcher_free(Matcher *matcher)
{
	g_ptr_array_unref(matcher->conditions);
	plan_free(matcher->trigrams);
	g_free(matcher);
}

const TrigramQuery *
matcher_trigrams(const Matcher *matcher)
{
	return matcher->trigrams;
}

static Verdict
ask_engine(gconstpointer data, const char *line, gsize length, GError **error)
{
	const Condition *condition = data;

	return engine_test(condition->engine, line, length, error);
}

static Verdict
condition_test(const Condition *condition, const char *line, gsize length,
	       GError **error)
{
	HitCollector collector;

	if (condition->every_line)
		return VERDICT_YES;
	if (!condition->prefilter)
		return ask_engine(condition, line, length, error);
	collector_init(&collector, NULL);
	if (!prefilter_scan(condition->prefilter, line, length, ask_engine,
			    condition, &collector, error))
		return VERDICT_FAILED;
	return collector.count > 0 ? VERDICT_YES : VERDICT_NO;
}

static void
take_every_line(const char *text, gsize size, HitCollector *collector)
{
	for (LineHit hit = { 0 }; hit.offset < size; hit.index++) {
		const char *start = text + hit.offset;
		const char *end = memchr(start, '\n', size - hit.offset);

		hit.length = (end ? end : text + size) - start;
		collector_add(collector, hit);
		hit.offset += hit.length + 1;
	}
}

/* "hits" may be NULL. */
static gboolean
condition_scan(const Condition *condition, const char *text, gsize size,
	       GArray *hits, gsize *count, GError **error)
{
	HitCollector collector;
	gboolean done = TRUE;

	collector_init(&collector, hits);
	if (condition->every_line)
		take_every_line(text, size, &collector);
	else if (condition->prefilter)
		done = prefilter_scan(condition->prefilter, text, size,
				      ask_engine, condition, &collector, error);
	else
		done = engine_scan(condition->engine, text, size, &collector,
				   error);
	collector_flush(&collector);
	*count = collector.count;
	return done;
}

/* Tries every condition but "known", which may be NULL. */
static Verdict
test_others(const Matcher *matcher, const Condition *known, const char *line,
	    gsize length, GError **error)
{
	for (guint i = 0; i < matcher->conditions->len; i++) {
		const Condition *condition =
			g_ptr_array_index(matcher->conditions, i);

		if (condition == known)
			continue;

		Verdict verdict =
			condition_test(condition, line, length, error);

		if (verdict == VERDICT_FAILED)
			return verdict;
		if ((verdict == VERDICT_YES) == condition->negated)
			return VERDICT_NO;
	}
	return VERDICT_YES;
}

gboolean
matcher_scan(const Matcher *matcher, const char *text, gsize size, GArray *hits,
	     GError **error)
{
	guint kept = hits->len;
	gsize count;

	if (!condition_scan(matcher->leader, text, size, hits, &count, error))
		return FALSE;
	if (matcher->conditions->len == 1)
		return TRUE;
	for (guint i = kept; i < hits->len; i++) {
		LineHit hit = g_array_index(hits, LineHit, i);
		Verdict verdict =
			test_others(matcher, matcher->leader, text + hit.offset,
				    hit.length, error);

		if (verdict == VERDICT_FAILED)
			return FALSE;
		if (verdict == VERDICT_YES)
			g_array_index(hits, LineHit, kept++) = hit;
	}
	g_array_set_size(hits, kept);
	return TRUE;
}

gboolean
matcher_count(const Matcher *matcher, const char *text, gsize size,
	      gsize *count, GError **error)
{
	if (matcher->conditions->len == 1)
		return condition_scan(matcher->leader, text, size, NULL, count,
				      error);

	g_autoptr(GArray) hits = g_array_new(FALSE, FALSE, sizeof(LineHit));
	gboolean done = matcher_scan(matcher, text, size, hits, error);

	*count = hits->len;
	return done;
}

gboolean
matcher_test(const Matcher *matcher, const char *line, gsize length,
	     gboolean *matches, GError **error)
{
	Verdict verdict = test_others(matcher, NULL, line, length, error);

	*matches = verdict == VERDICT_YES;
	return verdict != VERDICT_FAILED;
}

gboolean
matcher_spans(const Matcher *matcher, const char *line, gsize length,
	      GArray *spans, GError **error)
{
	const Condition *any = g_ptr_array_index(matcher->conditions, 0);

	return engine_spans(any->engine, line, length, spans, error);
}
