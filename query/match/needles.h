/*
 * query/match/needles.h - byte patterns, one of which a matching line holds
 *
 * A needle is a row of byte sets, so text, text in any case and the likes of
 * "[A-Z]_[0-9]" are all one kind of thing.
 */
#pragma once

#include "query/match/requirement.h"

#define MAX_NEEDLES 64

typedef struct {
	guint64 bits[4];
} ByteSet;

static inline gboolean
byteset_has(const ByteSet *set, guint8 byte)
{
	return (set->bits[byte / 64] >> byte % 64 & 1) != 0;
}

/* The share of the bytes of typical source code that are in the set. */
double byteset_frequency(const ByteSet *set);

/* An assertion such as "^" or "\b", which must hold at one place. */
typedef struct {
	guint offset; /* in the needle */
	Assertion assertion;
} NeedleCheck;

typedef struct {
	GArray *bytes;	      /* of ByteSet; never empty, and with no newline */
	GArray *checks;	      /* of NeedleCheck */
	gboolean decisive;    /* a line that holds it needs no further test */
	gboolean is_stand_in; /* for characters beyond ASCII; see needles.c */
} Needle;

/*
 * The Needles that cost least to follow up, or NULL if none would pay. *cost
 * estimates the share of a text's positions where they are found in vain.
 */
GPtrArray *needles_for_requirement(const Requirement *required,
				   gboolean sufficient, double *cost);
