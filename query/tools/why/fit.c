/*
 * query/tools/why/fit.c - an origin in about a thousand tokens
 */
#include "common/json/write.h"
#include "query/answer/size.h"
#include "query/tools/why/why.h"

/* SHAs and Message-IDs take a token for every two or three bytes. */
#define ORIGIN_BYTES 4000
#define MESSAGE_BYTES 1200
#define COMMENT_BYTES 400

/* No origin has room for this many items of a list. */
#define TOO_MANY_ITEMS 100

/* Drops a list's least useful item, if it has more than "least". */
static gboolean
drop_item(json_t *origin, const char *key, gsize least)
{
	json_t *list = json_object_get(origin, key);
	json_t *omitted = json_object_get(origin, "omitted");

	if (!list)
		list = json_object_get(json_object_get(origin, "since"), key);

	gsize index = json_array_size(list);

	if (index-- <= least)
		return FALSE;
	/* The first version and the applied one say the most. */
	while (index > 1 &&
	       json_get_bool(json_array_get(list, index), "applied"))
		index--;
	json_array_remove(list, index);
	if (!omitted)
		omitted = json_put_object(origin, "omitted");
	json_put_int(omitted, key, json_get_int(omitted, key) + 1);
	return TRUE;
}

void
origin_fit(json_t *origin)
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
		      { "reverted_by", 1 },  { "unindexed_messages", 1 } };
	json_t *comment;
	gsize i;

	if (json_size(origin) <= ORIGIN_BYTES)
		return;
	answer_shorten(origin, "message", MESSAGE_BYTES);
	json_array_foreach(json_object_get(origin, "comments"), i, comment) {
		answer_shorten(comment, "comment", COMMENT_BYTES);
		answer_shorten(comment, "line_text", MAX_ECHOED_CHARS);
	}
	/* Measuring after each of thousands would take quadratic time. */
	for (i = 0; i < G_N_ELEMENTS(steps);)
		if (!drop_item(origin, steps[i].key, TOO_MANY_ITEMS))
			i++;
	for (i = 0;
	     i < G_N_ELEMENTS(steps) && json_size(origin) > ORIGIN_BYTES;)
		if (!drop_item(origin, steps[i].key, steps[i].least))
			i++;
}
