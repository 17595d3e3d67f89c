/*
 * query/tools/get_series/get_series.h - the parts of the get_series tool
 */
#pragma once

#include "query/tools/shared/comparison.h"
#include "query/tools/shared/series.h"
#include "query/tools/shared/states.h"

#define REVIEW_FIELDS                                                                \
	"comments:[{version:int message_id:str date:str author:str on:str"           \
	" comment:str answered:bool answered_by?:str touched?:bool"                  \
	" filename?:str path?:str line?:int function?:str sign?:str"                 \
	" line_text?:str patch_line?:int depth?:int quote?:str}]"                    \
	" changes?:{version:int message_id:str identical:bool " COMPARED_PARTS_FIELD \
	"} diff:str " PAGE_FIELDS

/*
 * review.c: adds those to a result that has the series' state and versions.
 * "changes" and "diff" are since the last version that the author "reviewer"
 * replied to, unless that is 0.
 */
gboolean series_put_review(json_t *result, ToolCall *call,
			   const MailScope *scope, guint32 reviewer,
			   GError **error);

/* print.c */
void series_print(Printer *out, const json_t *args, const json_t *result);
