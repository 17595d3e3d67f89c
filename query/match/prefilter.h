/*
 * query/match/prefilter.h - the fast scan for the lines that hold a needle
 *
 * Most lines of a text hold none of a pattern's needles, and so need not be
 * shown to the regular expression. For plain text, no line need be.
 */
#pragma once

#include "query/match/collector.h"
#include "query/match/needles.h"

typedef struct Prefilter Prefilter;

/* Takes the needles. */
Prefilter *prefilter_new(GPtrArray *needles);
void prefilter_free(Prefilter *prefilter);

/*
 * Collects the lines that match. Where a line has a needle, but none that is
 * decisive, it asks "test".
 */
gboolean prefilter_scan(const Prefilter *prefilter, const char *text,
			gsize size, LineTest test, gconstpointer data,
			HitCollector *collector, GError **error);
