/*
 * query/match/sieve.h - the vectorised scan for the lines that hold a needle
 *
 * One pass marks, in two bitmaps, the newlines and the places where three
 * chosen bytes of some needle occur. Lines are then found and counted by
 * arithmetic on the bitmaps, 64 bytes at a time.
 */
#pragma once

#include "query/match/harvest.h"
#include "query/match/needles.h"

typedef struct Sieve Sieve;

/* Takes the needles. */
Sieve *sieve_new(GPtrArray *needles);
void sieve_free(Sieve *sieve);

/* Calls "test" for the lines whose needles are not decisive. */
gboolean sieve_scan(const Sieve *sieve, const char *text, gsize size,
		    LineTest test, gconstpointer data, Harvest *harvest,
		    GError **error);
