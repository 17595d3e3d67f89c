/*
 * query/tools/shared/comparison.h - two versions of a series, part by part, in
 * results
 */
#pragma once

#include "query/links/interdiff.h"

#define COMPARED_STATUS "status:(same|changed|added|dropped)"
#define COMPARED_PATCH "{subject:str message_id?:str filename?:str}"

#define COMPARED_PARTS_FIELD                                                   \
	"parts:[{" COMPARED_STATUS " from?:" COMPARED_PATCH                    \
	" to?:" COMPARED_PATCH                                                 \
	" files:[{path:str rebased?:bool " COMPARED_STATUS "}]}]"

typedef struct {
	const ToolCall *call;
	Comments *comments;	/* on the earlier side; each gets its state */
	const Rebaser *rebaser; /* may be NULL */
	gboolean new_is_commit;

	json_t *parts; /* an array, which becomes that field */
	GString *text; /* the diff of the diffs; empty if the sides are the same
			*/
} Comparison;

/* Pairs the Patches of the two sides, and compares each pair. */
gboolean comparison_run(const Comparison *in, const GPtrArray *old,
			const GPtrArray *new, GError **error);
