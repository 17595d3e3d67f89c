/*
 * query/links/comments.h - what reviewers said of lines of patches
 */
#pragma once

#include "query/patch/align.h"

/* What a later version of the patch did to the lines of a comment. */
typedef enum {
	COMMENT_NOT_COMPARED,
	COMMENT_UNTOUCHED,
	COMMENT_TOUCHED,
} CommentState;

typedef struct {
	const char *message_id, *date, *author, *text;

	/* What it is on: a line of a file, in the patch of another message. */
	guint32 patch;
	const char *patch_message_id, *patch_filename, *path;
	const char *sign, *line_text, *quote;
	guint line, patch_line;
	guint depth; /* how deeply that line is quoted */

	CommentState state;
	char *function; /* see comments_find_functions() */
} Comment;

typedef struct {
	PGresult *rows; /* holds the strings */
	guint count;
	Comment of[];
} Comments;

/* Those on some patches, in the patches' order and then by line and date. */
Comments *comments_load(Db *db, gint64 until, const Ids *patches,
			GError **error);
void comments_free(Comments *comments);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comments, comments_free)

/*
 * Names the function that each is in, where its Patch is here and shows that.
 */
void comments_find_functions(Comments *comments, const GPtrArray *patches);

/* Whether a comment is one on that patch's file. */
gboolean comment_is_on(const Comment *comment, const Patch *patch,
		       const char *path);

/* What it is about, on the old side of an alignment of that file. */
Stretch comment_subject(const Comment *comment, const Alignment *alignment);
