/*
 * query/links/landing.h - what a commit took from the patches that were posted
 */
#pragma once

#include "query/links/patches.h"
#include "query/match/matcher.h"

typedef struct {
	guint32 patch; /* 0 if there is none */
	double share;  /* of the commit's added lines */
} CommittedPatch;

/*
 * The patch that "link" has ranked first for a commit. Without one, it is the
 * patch of the commit's threads that has the most of it.
 */
gboolean find_committed_patch(ToolCall *call, Store *store,
			      const Commit *commit, CommittedPatch *found,
			      GError **error);

/* Whether a commit added a matching line: to one of "paths", unless NULL. */
gboolean commit_adds_match(ToolCall *call, Store *store, const Commit *commit,
			   const Matcher *matcher, GStrv paths,
			   gboolean *matches, GError **error);
