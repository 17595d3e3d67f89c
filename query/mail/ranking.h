/*
 * query/mail/ranking.h - how well each message answers a query
 *
 * BM25 over the word index. Only mail before the scope's end counts towards the
 * statistics, so later mail cannot change the order.
 */
#pragma once

#include "common/db/ids.h"
#include "query/mail/scope.h"
#include "query/mail/terms.h"

typedef struct {
	/* 0 unless it is in the dates and has the phrases' words. */
	float score;

	/* The rarest query word in its own words, and elsewhere; from 1. */
	guint8 own_word, other_word;

	guint8 is_subject : 1; /* the query is its whole subject */
	guint8 verdict : 2;    /* the caller's; 0 at first */
} Standing;

typedef struct Ranking Ranking;

/* Borrows the terms. */
Ranking *ranking_new(Db *db, const MailScope *scope, const Terms *terms,
		     GError **error);
void ranking_free(Ranking *ranking);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ranking, ranking_free)

/* Any id may be asked about. */
Standing *ranking_standing(Ranking *ranking, guint32 message);

/* Whether one message ranks above another. Of two equals, the newer does. */
gboolean ranking_precedes(const Ranking *ranking, guint32 one, guint32 other);

/* Zeroes the score of all but these messages. Call it before ranking_next(). */
void ranking_restrict(Ranking *ranking, Ids *messages);

/*
 * Ranks by both the words and "nearest", a list with the best first, or else by
 * that alone. Call it before ranking_next() too.
 */
void ranking_fuse(Ranking *ranking, const Ids *nearest, gboolean keeps_words);

/* The messages that have a score, best first; 0 after the last. */
guint32 ranking_next(Ranking *ranking);

/* The messages that have all the words of a phrase, in whatever order. */
Ids *ranking_having(const Ranking *ranking, const Phrase *phrase);
