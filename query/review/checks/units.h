/*
 * query/review/checks/units.h - source files before and after a series
 */
#pragma once

#include "query/code/draft.h"
#include "query/code/source.h"
#include "query/symbols/usage.h"

/* One state of one source file. */
typedef struct Unit Unit;
struct Unit {
	const char *path;
	const Outline *outline;
	const Unit *before; /* the base's, which is itself if it is unchanged */

	Source *source;	  /* holds a stored file's outline */
	Outline own;	  /* or else this does */
	Code code;	  /* see unit_code() */
	GArray *included; /* see unit_includes() */
};

typedef struct {
	SourceSearch search;
	Draft *draft;
	GPtrArray
		*changed; /* the new Units, by path; empty for a deleted file */
	GHashTable *by_path; /* those, and the unchanged ones that were read */
	GPtrArray *all;	     /* owns them */
} Units;

/* Leaves "changed" empty if the patches neither apply nor merge. */
gboolean units_open(Units *units, ToolCall *call, Store *store, CommitId base,
		    const GPtrArray *patches, GError **error);
void units_clear(Units *units);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Units, units_clear)

/* Lends its tokens, which are made at the first call. */
const Code *unit_code(const Unit *unit);

/* The Units that mention a name, before or after the series. */
GPtrArray *units_with_name(Units *units, const char *name, GError **error);
