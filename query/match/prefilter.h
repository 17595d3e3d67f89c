/*
 * query/match/prefilter.h - the vectorised scan for the lines that hold a
 * needle
 *
 * One pass marks, in two bitmaps, the newlines and the places where three
 * chosen bytes of some needle occur. Lines are then found and counted by
 * arithmetic on the bitmaps, 64 bytes at a time.
 */
#pragma once

#include "query/match/collector.h"
#include "query/match/needles.h"

typedef struct Prefilter Prefilter;

/* Takes the needles. */
Prefilter *prefilter_new(GPtrArray *needles);
void prefilter_free(Prefilter *prefilter);

/* Calls "test" for the lines whose needles are not decisive. */
gboolean prefilter_scan(const Prefilter *prefilter, const char *text,
			gsize size, LineTest test, gconstpointer data,
			HitCollector *collector, GError **error);
