/*
 * query/mail/ranking.h - how well each message answers a query
 *
 * BM25 over the word index. Only mail before the scope's end counts towards the
 * statistics, so later mail cannot change the order.
 *
 * Messages are scored only as the order needs them, as in MaxScore: first those
 * with the rarest word. Those with only commoner words wait until they could
 * win.
 */
#pragma once

#include "query/mail/facts.h"
#include "query/mail/terms.h"

typedef struct {
	float score;

	/* The rarest query word in its own words, and elsewhere; from 1. */
	guint8 own_word, other_word;

	guint8 is_subject; /* the query is its whole subject */
} Standing;

typedef struct Ranking Ranking;

/*
 * Ranks the messages in the scope's dates that have a word of the query, and
 * all the words of its phrases. Borrows the terms and the facts.
 */
Ranking *ranking_new(Db *db, const MailScope *scope, const Facts *facts,
		     const Terms *terms, GError **error);
void ranking_free(Ranking *ranking);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ranking, ranking_free)

/* Any id may be asked about. */
const Standing *ranking_standing(Ranking *ranking, guint32 message);

/* Leaves out all but these messages. Call it before ranking_next(). */
void ranking_restrict(Ranking *ranking, const Bitset *messages);

/* Drops the messages that are left out, and puts the best first. */
void ranking_sort(Ranking *ranking, Ids *messages);

/*
 * Ranks by both the words and "nearest", a list with the best first, or else by
 * that alone. Call it before ranking_next() too.
 */
void ranking_fuse(Ranking *ranking, const Ids *nearest, gboolean keeps_words);

/*
 * Makes the newest the best. No score then sinks a message that has only some
 * of the words, so it is left out. Call it instead of ranking_fuse().
 */
void ranking_order_by_time(Ranking *ranking);

/* The best first, and of two equals the newer; 0 after the last. */
guint32 ranking_next(Ranking *ranking);

/* The messages that have all the words of a phrase, in whatever order. */
Bitset *ranking_having(const Ranking *ranking, const Phrase *phrase);
