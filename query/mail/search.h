/*
 * query/mail/search.h - from a ranking of messages to threads and passages
 */
#pragma once

#include "query/mail/meaning.h"
#include "query/mail/ranking.h"

typedef struct {
	ToolCall *call;
	MailScope scope;
	Terms terms;
	Facts *facts;
	Keys *threads;
	Ranking *ranking;
	PGresult *nearest; /* from nearest_messages(), or NULL */
} Search;

/* Ranks the mail in search->scope. "author" may be 0. */
gboolean search_rank(Search *search, const char *query, const Mode *mode,
		     guint32 author, GError **error);
void search_clear(Search *search);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

/* The best "count" messages, whatever their threads. */
Ids *search_best_messages(Search *search, guint count, GError **error);

/* What shows best why a message was found, within its own words. */
char *search_own_passage(const Search *search, guint32 message, const char *own,
			 guint characters);

/* Up to "count" threads, ranked by their best message. */
Ids *search_best_threads(Search *search, guint count, GError **error);

/* Sets "matches" in each of "objects", which stand for "threads". */
gboolean search_put_matches(Search *search, const Ids *threads, json_t *objects,
			    GError **error);
