/*
 * query/code/moves.h - lines that a commit only moved or indented
 */
#pragma once

#include "common/history/commit.h"
#include "common/history/file.h"
#include "common/tool/tool.h"
#include "query/code/source.h"

/*
 * As git blame -w -M -C: where the commit of a line's tag removed that line
 * somewhere else, along with enough of its neighbours, the line takes the tag
 * that it had there. Only the commits in "commits" are looked at. Returns how
 * many lines were passed on, or -1.
 */
gint64 moves_look_through(ToolCall *call, Store *store, Slice *slice,
			  const Ids *commits, GError **error);

/* Of a commit's files, so many are searched for what was moved. */
#define MAX_MOVE_SOURCES 12

/* A commit's FileChanges, those that lost the most lines first. */
GArray *moves_changes_by_loss(ToolCall *call, Store *store, CommitId commit,
			      GError **error);

/*
 * Whether a move between two lines of the old file may be the point of its
 * commit, as when a fix takes a lock earlier. It may if both are in one
 * function and the commit is small or calls itself a fix. Such lines are not
 * passed on.
 */
gboolean moves_may_reorder(const Store *store, const Commit *commit,
			   SourceId id, const Lines *old, guint32 from,
			   guint32 to);
