/*
 * query/review/breaker.h - the commit since which a hunk no longer applies
 */
#pragma once

#include "query/patch/apply.h"

/* How far back a search usually goes. */
#define MAX_BREAKER_VERSIONS 1000

typedef struct {
	CommitId commit;   /* 0 if it still applies, or never did */
	VersionId version; /* the last that it applied to; 0 for no file */
	Outcome outcome;   /* there; HUNK_CONFLICTS if it never applied */
} Breakage;

/* Remembers what it has tried, for the other steps of its track. */
typedef struct Breaker Breaker;

/* It searches back from "base", whose tree that is. */
Breaker *breaker_new(ToolCall *call, Store *store, const Track *track,
		     CommitId base, const Tree *tree);
void breaker_free(Breaker *breaker);

/*
 * Finds the newest version of the file that a step applies to. Fails with
 * ANNALS_ERROR_LIMIT at "deadline"; to ask again goes on from there.
 */
gboolean breaker_find(Breaker *breaker, guint step, guint max_versions,
		      gint64 deadline, Breakage *breakage, GError **error);
