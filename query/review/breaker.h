/*
 * query/review/breaker.h - the commit since which a hunk no longer applies
 */
#pragma once

#include "query/patch/apply.h"

typedef struct {
	CommitId commit;   /* 0 if none was found */
	VersionId version; /* the last that it applied to; 0 for no file */
	Outcome outcome;   /* there */
} Breakage;

/* Remembers what it has tried, for the other steps of its track. */
typedef struct Breaker Breaker;

Breaker *breaker_new(ToolCall *call, Store *store, const Track *track);
void breaker_free(Breaker *breaker);

/*
 * For a step that fails in "base", where its file is "version", or 0. Fails
 * with ANNALS_ERROR_LIMIT at "deadline"; to ask again goes on from there.
 */
gboolean breaker_find(Breaker *breaker, guint step, CommitId base,
		      VersionId version, gint64 deadline, Breakage *breakage,
		      GError **error);
