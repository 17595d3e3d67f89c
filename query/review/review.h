/*
 * query/review/review.h - what the parts of the review_patch tool share
 */
#pragma once

#include "query/links/discussion.h"
#include "query/review/apply.h"
#include "query/review/attempts.h"

typedef struct {
	ToolCall *call;
	Store *store;
	gint64 until;
	Ids *stored; /* the ids of the patches, if they were posted */
	GPtrArray *patches, *tracks;
	GPtrArray *paths; /* each file's name in the patches, and in the tree */
	Revision base;
	Tree *tree;
} Review;

#define HUNKS_FIELDS                                                                 \
	"applies:bool total_hunks:int failing_hunks:int " PAGE_FIELDS                \
	"hunks:[{part:int path:str old_start?:int old_count?:int heading?:str"       \
	" status:(applies|already_applied|conflicts|no_file) applies:bool line?:int" \
	" broken_by?:" COMMIT_FIELDS " origins:[{" COMMIT_BY_FIELDS                  \
	" message:str threads:[" DISCUSSION_FIELDS                                   \
	"]}]"                                                                        \
	" earlier_attempts:[" ATTEMPT_FIELDS "]}] "

/* hunks.c: adds those fields. */
gboolean review_put_hunks(json_t *result, const Review *review, GError **error);

/* Whether some work only met a limit, and left the transaction usable. */
gboolean review_can_go_on(const Review *review, const GError *failure);

/* print.c */
void review_print(Printer *out, const json_t *args, const json_t *result);
