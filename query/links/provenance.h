/*
 * query/links/provenance.h - a commit's lines in the versions that were posted
 */
#pragma once

#include "common/history/file.h"
#include "query/links/comments.h"
#include "query/links/patches.h"

typedef struct {
	guint number;
	const char *label; /* what its author called it; may be NULL */
	const char *message_id, *date;
	gboolean is_applied;
} PostedVersion;

typedef struct {
	const Comment *comment;
	const PostedVersion *version;
} VersionComment;

typedef struct {
	GArray *versions;	    /* of PostedVersion, the oldest first */
	const PostedVersion *first; /* to have any of the lines; may be NULL */

	/* Of VersionComment: on the lines, or on those that they replaced. */
	GArray *comments;

	/* What the above borrow from. */
	PGresult *rows;
	Comments *all_comments;
} Provenance;

/* For the lines of "slice" that the commit wrote. */
gboolean provenance_init(Provenance *provenance, ToolCall *call, Store *store,
			 const Commit *commit, const Slice *slice,
			 GError **error);
void provenance_clear(Provenance *provenance);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Provenance, provenance_clear)
