/*
 * query/links/comments.h - review comments in answers
 */
#pragma once

#include "query/code/answer.h"
#include "query/links/align.h"

#define COMMENT_FIELDS                                                         \
	"message_id:str date:str author:str on:str filename:str path:str"      \
	" line:int sign:str line_text:str patch_line:int depth:int quote:str"  \
	" comment:str"

/*
 * A new array of objects with those fields: the comments on some patches, in
 * the patches' order and then by line and date. "on" is the patch's message.
 */
json_t *comments_load(Db *db, gint64 until, const Ids *patches, GError **error);

/* Whether a comment is one on that patch's file. */
gboolean comment_is_on(const json_t *comment, const Patch *patch,
		       const char *path);

/* What it is about, on the old side of an alignment of that file. */
Stretch comment_subject(const json_t *comment, const Alignment *alignment);

void print_comment(Printer *out, const json_t *comment);
