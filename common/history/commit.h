/*
 * common/history/commit.h - what answers say of a commit wherever they name it
 */
#pragma once

#include "common/history/graph.h"

typedef struct {
	Cached cached;
	CommitId id;
	gint64 time;   /* of the commit */
	guint32 files; /* these three are 0 for a merge */
	gint64 added, removed;
	gboolean is_reformat, is_backpatched;
	char sha[SHA_HEX_SIZE];
	const char *branch; /* "" once no ref reaches it */
	const char *author, *subject;
} Commit;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Commit, cached_unref)

/* A Commit for each id, in order. */
GPtrArray *store_commits(Store *store, const CommitId *ids, guint count,
			 GError **error);
Commit *store_commit(Store *store, CommitId id, GError **error);
