/*
 * query/code/source.h - files with their outlines, and those that have a name
 *
 * Symbols have no index of their own. The trigram index finds the files in
 * which a name is written, and only those are outlined. An outline is cached
 * with its file's version, so it serves every revision that has that version.
 */
#pragma once

#include "common/history/tree.h"
#include "query/code/filter.h"
#include "query/match/matcher.h"
#include "query/symbols/outline.h"

typedef struct {
	Cached cached;
	Outline outline;
	char text[];
} Source;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, cached_unref)

/* The path says what language the version is in. */
typedef struct {
	VersionId version; /* 0 is no file, whose outline is empty */
	const char *path;
} SourceId;

static inline SourceId
source_id(const TreeEntry *entry)
{
	return (SourceId){ entry->version, entry->name };
}

/* A Source for each id, in order. */
GPtrArray *sources_load(Store *store, const SourceId *ids, guint count,
			GError **error);
Source *source_of_file(Store *store, SourceId id, GError **error);

/* The same for a caller that has the whole text. Any thread may call it. */
Source *source_of_text(const Store *store, SourceId id, Span text);

/* Whether the path may be that of a file in a known language. */
gboolean path_may_be_source(const char *path);

/* Where names are looked for. */
typedef struct {
	ToolCall *call;
	Store *store;
	const Tree *tree;
	const PathFilter *filter; /* or NULL for all of the tree */
	gboolean takes_any_text;  /* not only files in a known language */

	gboolean cut_short; /* set once time has run out with files unread */
} SourceSearch;

typedef void (*SourceFunc)(const TreeEntry *entry, Source *source,
			   gpointer data);

/* Calls "func", in the tree's order, for each file that may have the name. */
gboolean sources_with_name(SourceSearch *search, const char *name,
			   SourceFunc func, gpointer data, GError **error);

/* Matches the lines in which a name is written, or defined by a macro. */
Matcher *name_matcher(const char *name, GError **error);
