/*
 * query/match/harvest.h - how the parts of a matcher report lines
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
} Harvest;

static inline void
harvest_init(Harvest *harvest, GArray *hits)
{
	harvest->hits = hits;
	harvest->count = 0;
	harvest->pending = 0;
}

static inline void
harvest_flush(Harvest *harvest)
{
	if (harvest->pending > 0)
		g_array_append_vals(harvest->hits, harvest->batch,
				    harvest->pending);
	harvest->pending = 0;
}

static inline void
harvest_add(Harvest *harvest, LineHit hit)
{
	harvest->count++;
	if (!harvest->hits)
		return;
	harvest->batch[harvest->pending++] = hit;
	if (harvest->pending == G_N_ELEMENTS(harvest->batch))
		harvest_flush(harvest);
}
