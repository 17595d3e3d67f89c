/*
 * query/links/provenance.h - a commit's lines in the versions that were posted
 */
#pragma once

#include "common/history/commit.h"
#include "common/history/file.h"
#include "common/tool/tool.h"

#define PROVENANCE_FIELDS                                                      \
	"versions:[{version:int label?:str message_id:str date:str"            \
	" applied?:bool}] first_appeared?:{version:int label?:str"             \
	" message_id:str} comments:[{message_id:str date:str author:str"       \
	" version:int label?:str line_text:str comment:str}]"

/*
 * Adds those fields for the lines of "slice" that the commit wrote: the posts
 * of its patch, the first that had any of the lines, and what reviewers said of
 * them or of the lines that they replaced.
 */
gboolean provenance_put(json_t *origin, ToolCall *call, Store *store,
			const Commit *commit, const Slice *slice,
			GError **error);
