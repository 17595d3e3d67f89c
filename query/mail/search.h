/*
 * query/mail/search.h - from a ranking of messages to threads and passages
 */
#pragma once

#include "query/mail/ranking.h"

typedef struct {
	ToolCall *call;
	MailScope scope;
	Terms terms;
	Ranking *ranking;
} Search;

/* The best "count" threads, by their best message; fewer if there are no more.
 */
Ids *search_best_threads(Search *search, guint count, GError **error);

/* Sets "matches" in each of "objects", which stand for "threads". */
gboolean search_put_matches(Search *search, const Ids *threads, json_t *objects,
			    GError **error);
