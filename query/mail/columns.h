/*
 * query/mail/columns.h - pieces of SQL that statements about mail share
 *
 * The statement must have "until" as $1: see query/mail/scope.h.
 */
#pragma once

/* The name to show for the author of the message "m". */
#define SQL_AUTHOR                                                             \
	"CASE WHEN $1 < '9999-01-01' THEN m.from_name ELSE"                    \
	" (SELECT display_name FROM authors WHERE id = m.author_id) END"

/* The version of a patch, which later posts in its thread can reveal. */
#define SQL_VERSION                                                            \
	"CASE WHEN $1 < '9999-01-01' THEN own_version ELSE series_version END"

/* A series is often sent within one second. */
#define SQL_DATE_ORDER                                                         \
	"m.sent_at, m.is_reply, m.subject_part NULLS FIRST, m.message_id"

#define SQL_DAY(time) "to_char(" time " AT TIME ZONE 'UTC', 'YYYY-MM-DD')"

/* Who posted a patch, and when: the columns of the message "m". */
/* clang-format off */
#define SQL_POSTED \
	"m.message_id, " SQL_DAY("m.sent_at") " AS date, " SQL_AUTHOR " AS author"
/* clang-format on */
