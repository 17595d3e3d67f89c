/*
 * query/mail/patch_lines.h - the lines of stored patches
 */
#pragma once

#include "common/patch/patch.h"
#include "query/mail/scope.h"

/* Borrows the row's text. */
PatchReader stored_patch_reader(const PGresult *rows, int row, int column);

#define SQL_DAY(time) "to_char(" time " AT TIME ZONE 'UTC', 'YYYY-MM-DD')"

/* Who posted a patch, and when: the columns of the message "m". */
#define SQL_POSTED                                                             \
	"m.message_id, " SQL_DAY("m.sent_at") " AS date, " SQL_AUTHOR          \
					      " AS author"
#define POSTED_FIELDS "message_id:str date:str author:str"
