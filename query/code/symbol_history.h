/*
 * query/code/symbol_history.h - the commits that defined a name, or changed how
 */
#pragma once

#include "query/code/symbol.h"
#include "query/code/symbol_changes.h"

/* A change that is more than one of the body. */
typedef struct {
	CommitId commit;
	DefinitionChange change;
} SymbolEvent;

typedef struct {
	GArray *events;	  /* newest first */
	Bitset *refs;	  /* the branches and releases that define the name */
	gboolean is_cut;  /* time or a limit ran out, so some may be missing */
	GPtrArray *diffs; /* they hold the events' sides */
} SymbolHistory;

/*
 * Follows the "known" definitions through moves, and back through renames.
 * Unless "only_known" is set, any other that the name has had is followed too.
 * The events are those of the revision's branch and the main one; or, if those
 * have none, of all.
 */
gboolean symbol_history_find(SymbolHistory *history, ToolCall *call,
			     Store *store, const Revision *revision,
			     const char *name, const Symbols *known,
			     gboolean only_known, GError **error);
void symbol_history_clear(SymbolHistory *history);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SymbolHistory, symbol_history_clear)
