/*
 * query/code/target.h - the lines of one file that a call is about
 */
#pragma once

#include "common/history/file.h"
#include "common/tool/tool.h"
#include "query/code/place.h"

typedef struct {
	Place place;
	const TreeEntry *entry;
	Version *version;   /* of text */
	guint32 start, end; /* from 0; "end" is past the last */
} Target;

/* From the arguments of TARGET_PARAMS, and "comment" if the tool has that. */
gboolean target_resolve(ToolCall *call, Store *store, Target *target,
			GError **error);

/* The same, but blind to start_line and end_line. */
gboolean target_resolve_file(ToolCall *call, Store *store, Target *target,
			     GError **error);
void target_clear(Target *target);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Target, target_clear)

/*
 * Its first lines, as many as fit in 2,000 lines and "max_bytes"; at least one.
 */
Slice *target_page(const ToolCall *call, Store *store, const Target *target,
		   gsize max_bytes, GError **error);
