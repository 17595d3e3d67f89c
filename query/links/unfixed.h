/*
 * query/links/unfixed.h - the branches that have a fault and lack its fix
 *
 * A branch has a change if it reaches any commit of the back-patch group, and
 * no revert of one. Only maintained branches count: the main one, and the
 * stable ones that had a commit in the half year before the main one's last.
 */
#pragma once

#include "common/history/refs.h"
#include "common/tool/tool.h"

typedef struct {
	const Ref *branch;
	CommitId faulty;	/* the copy that the branch has */
	CommitId fix;		/* the head of its group */
	gboolean is_from_prose; /* and not from a Fixes line */
} Unfixed;

/*
 * An Unfixed for each fix that one of the commits is or has, and each branch
 * that lacks it: the oldest fix first, and then the newest branch.
 */
GArray *find_unfixed(ToolCall *call, Store *store, const CommitId *commits,
		     guint count, GError **error);

/* An Unfixed without a "fix" for each branch that has a commit, newest first.
 */
GArray *find_branches_with(ToolCall *call, Store *store, CommitId commit,
			   GError **error);
