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

/* Up to "count" threads, ranked by their best message. */
Ids *search_best_threads(Search *search, guint count, GError **error);

/* The best few messages of each of those threads, the best first. */
Ids *search_best_in_threads(const Search *search, const Ids *threads,
			    GError **error);

/* Whether a message may have been found by more than its sender's own words. */
gboolean search_needs_all_text(const Search *search, guint32 message);

/* What shows best why it was found: in its own words, or in "all" if given. */
char *search_passage(const Search *search, guint32 message, const char *own,
		     const char *all, guint characters);
