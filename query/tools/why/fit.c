/*
 * query/tools/why/fit.c - an origin in under two thousand tokens
 */
#include "common/json/write.h"
#include "query/answer/size.h"
#include "query/tools/why/why.h"

/* SHAs and Message-IDs take a token for every two or three bytes. */
#define ORIGIN_BYTES 4800
#define COMMIT_BYTES 4000 /* of those, for a commit that is told in full */
#define LEAST_COMMIT_BYTES 2800 /* however many commits are earlier */
#define SWEEP_BYTES 900
#define COMMENT_BYTES 400

/* No origin has room for this many items of a list. */
#define TOO_MANY_ITEMS 100

void
count_omitted(json_t *commit, const char *key)
{
	json_t *omitted = json_object_get(commit, "omitted");

	if (!omitted)
		omitted = json_put_object(commit, "omitted");
	json_put_int(omitted, key, json_get_int(omitted, key) + 1);
}

/* Drops a list's least useful item, if it has more than "least". */
static gboolean
drop_item(json_t *commit, const char *key, gsize least)
{
	json_t *list = json_object_get(commit, key);

	if (!list)
		list = json_object_get(json_object_get(commit, "since"), key);

	gsize index = json_array_size(list);

	if (index-- <= least)
		return FALSE;
	/* The first version and the applied one say the most. */
	while (index > 1 &&
	       json_get_bool(json_array_get(list, index), "applied"))
		index--;
	json_array_remove(list, index);
	count_omitted(commit, key);
	return TRUE;
}

static void
fit_commit(json_t *commit, gsize bytes)
{
	static const struct {
		const char *key;
		gsize least;
	} steps[] = { { "mentioned_by", 1 }, { "through", 2 },
		      { "cited_in", 2 },     { "threads", 3 },
		      { "fixed_by", 3 },     { "versions", 6 },
		      { "comments", 3 },     { "mentioned_by", 0 },
		      { "threads", 1 },	     { "cited_in", 1 },
		      { "versions", 2 },     { "through", 1 },
		      { "fixed_by", 1 },     { "comments", 1 },
		      { "reverted_by", 1 },  { "unindexed_messages", 1 },
		      { "cited_in", 0 },     { "versions", 1 } };
	json_t *comment;
	gsize i;

	if (json_size(commit) <= bytes)
		return;
	answer_shorten(commit, "message", bytes * 3 / 10);
	json_array_foreach(json_object_get(commit, "comments"), i, comment) {
		answer_shorten(comment, "comment", COMMENT_BYTES);
		answer_shorten(comment, "line_text", MAX_ECHOED_CHARS);
	}
	/* Measuring after each of thousands would take quadratic time. */
	for (i = 0; i < G_N_ELEMENTS(steps);)
		if (!drop_item(commit, steps[i].key, TOO_MANY_ITEMS))
			i++;
	for (i = 0; i < G_N_ELEMENTS(steps) && json_size(commit) > bytes;)
		if (!drop_item(commit, steps[i].key, steps[i].least))
			i++;
}

/*
 * Keeps the first "least" threads of the earlier commits that are, or are not,
 * sweeps.
 */
static void
drop_threads(json_t *origin, gboolean of_sweeps, gsize least)
{
	json_t *earlier = json_object_get(origin, "earlier");

	for (gsize i = json_array_size(earlier); i-- > 0;) {
		json_t *item = json_array_get(earlier, i);

		if (item != origin_explanation(origin) &&
		    json_get_bool(item, "mechanical") == of_sweeps)
			while (json_size(origin) > ORIGIN_BYTES &&
			       drop_item(item, "threads", least))
				continue;
	}
}

/* Older ones go first, but never the one that first wrote the statement. */
static void
drop_earlier(json_t *origin)
{
	json_t *earlier = json_object_get(origin, "earlier");

	for (gsize i = MAX(json_array_size(earlier), 1) - 1;
	     i-- > 0 && json_size(origin) > ORIGIN_BYTES;)
		if (json_array_get(earlier, i) != origin_explanation(origin)) {
			json_array_remove(earlier, i);
			count_omitted(origin, "earlier");
		}
}

/* Shares "bytes" between an origin's own fields and its explanation. */
static void
fit_commits(json_t *origin, gsize bytes)
{
	json_t *explanation = origin_explanation(origin);
	g_autoptr(json_t) earlier =
		json_incref(json_object_get(origin, "earlier"));
	gsize other = explanation ? json_size(explanation) : 0;
	gsize least =
		json_get_bool(origin, "mechanical") ? SWEEP_BYTES : bytes / 2;

	json_object_del(origin, "earlier");
	fit_commit(origin, MAX(least, bytes - MIN(other, bytes)));
	if (explanation)
		fit_commit(explanation,
			   bytes - MIN(json_size(origin), bytes / 2));
	json_object_set(origin, "earlier", earlier);
}

void
origin_fit(json_t *origin)
{
	const json_t *explanation = origin_explanation(origin);
	const json_t *earlier = json_object_get(origin, "earlier");

	drop_threads(origin, TRUE, 1);
	drop_threads(origin, FALSE, 1);
	drop_threads(origin, TRUE, 0);

	gsize listed =
		json_size(earlier) - (explanation ? json_size(explanation) : 0);
	gsize room =
		ORIGIN_BYTES - MIN(listed, ORIGIN_BYTES - LEAST_COMMIT_BYTES);

	fit_commits(origin, explanation ? room : MIN(room, COMMIT_BYTES));
	drop_threads(origin, FALSE, 0);
	drop_earlier(origin);
}
