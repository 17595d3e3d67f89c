/*
 * query/tools/review_patch/review_patch.h - the parts of the review_patch tool
 */
#pragma once

#include "query/review/review.h"
#include "query/tools/shared/discussion.h"

/* clang-format off */
#define HUNKS_FIELDS \
	"applies:bool total_hunks:int failing_hunks:int " OLD_PAGE_FIELDS \
	"hunks:[{part:int path:str old_start?:int old_count?:int heading?:str function?:str" \
	" status:(applies|already_applied|conflicts|no_file) applies:bool line?:int" \
	" broken_by?:" COMMIT_FIELDS " origins_on?:str" \
	" origins:[{" COMMIT_BY_FIELDS " message:str threads:[" DISCUSSION_FIELDS "]}]" \
	" earlier_attempts:[{" POSTED_FIELDS " thread_id:int subject:str fate?:" FATE_TYPE \
	" same_series:bool reply_count:int replies:[{" POSTED_FIELDS " text:str}]}]}] "
#define FINDINGS_FIELDS \
	"findings:[{kind:str severity:(error|warning|note) path:str? line:int? text:str" \
	" evidence:[{sha?:str subject?:str message_id?:str path?:str line?:int}]}]" \
	" unfinished_checks?:[str] "
/* clang-format on */

/* findings.c and hunks.c: these add those fields. */
gboolean review_put_findings(json_t *result, Review *review, GError **error);
gboolean review_put_hunks(json_t *result, const Review *review, GError **error);

/* print.c */
void review_print(Printer *out, const json_t *args, const json_t *result);
void review_print_finding(Printer *out, const json_t *finding);
void review_print_evidence(Printer *out, const json_t *owner);
