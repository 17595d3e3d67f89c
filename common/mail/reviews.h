/*
 * common/mail/reviews.h - pieces of SQL about the reviewer's tables
 *
 * docs/reviewer.md explains them. Each argument is an SQL expression.
 */
#pragma once

#include "common/json/rows.h"
#include "common/mail/states.h"

/* clang-format off */

/* The value of reviews.parts for a version as it stands. */
#define SQL_PARTS_OF(version) \
	"ARRAY(SELECT (SELECT message_id FROM messages WHERE id = own_part.message)" \
	"        FROM version_parts(" version ") own_part ORDER BY own_part.part)"

/* A query for the ids of the tasks on all versions of a series. */
#define SQL_REVIEWS_OF(series) \
	"SELECT task.id FROM series_postings posting, version_reviews(posting.id) task" \
	" WHERE posting.series_id = " series

/* A review's findings, as one json value. */
#define SQL_FINDINGS_OF(review, until) \
	"json_strip_nulls(" JSON_ROWS("SELECT * FROM findings_of(" review ", " until ")") ")"

#define SQL_TODAY "(now() AT TIME ZONE 'UTC')::date"

/* One row of counts, for "annals-index status" and for the metrics. */
#define SQL_REVIEWER_STATUS \
	"SELECT count(*) FILTER (WHERE state = 'queued') AS queued," \
	"       count(*) FILTER (WHERE state = 'running') AS running," \
	"       count(*) FILTER (WHERE state = 'complete') AS complete," \
	"       count(*) FILTER (WHERE state = 'partial') AS partial," \
	"       count(*) FILTER (WHERE state = 'failed') AS failed," \
	"       count(*) FILTER (WHERE state = 'cancelled') AS cancelled," \
	"       coalesce(extract(epoch FROM now() - min(requested_at) FILTER (" \
	"         WHERE finished_at IS NULL)), 0)::int8 AS longest_wait_seconds," \
	"       " SQL_SPENT("tokens", "day = " SQL_TODAY) " AS tokens_today," \
	"       " SQL_SPENT("milliseconds", "day = " SQL_TODAY) " / 1000 AS seconds_today," \
	"       " SQL_SPENT("tokens", "true") " AS tokens," \
	"       " SQL_SPENT("milliseconds", "true") " / 1000 AS seconds FROM reviews"
#define SQL_SPENT(column, days) \
	"(SELECT coalesce(sum(" column "), 0)::int8 FROM review_days WHERE " days ")"

#define OPEN_STATES_PARAM \
	db_texts((const char *const[]){ OPEN_STATES }, \
		 G_N_ELEMENTS(((const char *const[]){ OPEN_STATES })))

/* clang-format on */
