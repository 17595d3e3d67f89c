/*
 * query/code/log.h - the commits that pass some tests, as git log finds them
 *
 * The tests that the graph and the index can answer narrow a set of commits.
 * Only then are messages read, newest first, until the page is full.
 */
#pragma once

#include "query/answer/times.h"
#include "query/code/pickaxe.h"
#include "query/code/revision.h"

/* What a followed file was called in a commit that changed it. */
typedef struct {
	CommitId commit;
	PathId path;	 /* 0 if the commit deleted it */
	PathId old_path; /* 0 unless the commit renamed it */
} LogName;

/* It owns all but the call. */
typedef struct {
	ToolCall *call;
	Store *store;
	Range range;
	TimeRange dates;
	GStrv given_paths;
	gboolean follows; /* one file, back through its earlier names */
	Matcher *message, *author, *lines; /* NULL where not asked for */
	PickaxeKind lines_kind;

	/* The search sets these. */
	const Graph *graph;
	Ids *paths;	  /* or NULL for all */
	GArray *followed; /* of LogName; NULL unless a file was followed */
	Scanner *scanner;
	Pickaxe *pickaxe;
	gboolean incomplete;
} Log;

/* The newest commits that pass every test. It may stop once it has "wanted". */
Ids *log_search(Log *log, guint64 wanted, GError **error);
void log_clear(Log *log);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Log, log_clear)
