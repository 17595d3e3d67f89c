/*
 * query/match/collector.h - gathers the matching lines, or only counts them
 */
#pragma once

#include "query/match/matcher.h"

typedef enum {
	VERDICT_NO,
	VERDICT_YES,
	VERDICT_FAILED, /* with an error set */
} Verdict;

typedef Verdict (*LineTest)(gconstpointer data, const char *line, gsize length,
			    GError **error);

/* Hits are appended in batches: g_array_append_val() costs more than one. */
typedef struct {
	GArray *hits; /* of LineHit; NULL to count only */
	gsize count;
	guint pending;
	LineHit batch[64];
} HitCollector;

static inline void
collector_init(HitCollector *collector, GArray *hits)
{
	collector->hits = hits;
	collector->count = 0;
	collector->pending = 0;
}

static inline void
collector_flush(HitCollector *collector)
{
	if (collector->pending > 0)
		g_array_append_vals(collector->hits, collector->batch,
				    collector->pending);
	collector->pending = 0;
}

static inline void
collector_add(HitCollector *collector, LineHit hit)
{
	collector->count++;
	if (!collector->hits)
		return;
	collector->batch[collector->pending++] = hit;
	if (collector->pending == G_N_ELEMENTS(collector->batch))
		collector_flush(collector);
}
