/*
 * query/code/moves.h - lines that a commit only moved or indented
 */
#pragma once

#include "common/history/file.h"
#include "common/tool/tool.h"

/*
 * As git blame -w -M -C: where the commit of a line's tag removed that line
 * somewhere else, along with enough of its neighbours, the line takes the tag
 * that it had there. Only the commits in "commits" are looked at. Returns how
 * many lines were passed on, or -1.
 */
gint64 moves_look_through(ToolCall *call, Store *store, Slice *slice,
			  const Ids *commits, GError **error);
