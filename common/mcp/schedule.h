/*
 * common/mcp/schedule.h - when to ask one address for feedback
 *
 * A server sees only calls. It takes one that follows a pause for the start of
 * the user's next question, which means that the last one has its answer.
 */
#pragma once

#include <glib.h>

#define SCHEDULE_PERIOD G_TIME_SPAN_HOUR
#define SCHEDULE_REST G_TIME_SPAN_DAY

typedef struct {
	double rate; /* the chance that a period of use brings an ask */
	GTimeSpan question_gap; /* a longer pause starts a question */
	GTimeSpan session_gap;	/* after a longer one, the user has been away */
	gint64 min_questions;
	gboolean debug; /* ask at every question but the first */
} ScheduleRules;

/* Starts as zeros. Times are monotonic. */
typedef struct {
	gint64 questions;
	gint64 last_call;
	gint64 period_end;
	gint64 rest_end;
	gboolean may_ask; /* within this period */
} Schedule;

/* Notes a call, and says whether to ask at it. "draw" is random, below 1. */
gboolean schedule_call(Schedule *schedule, const ScheduleRules *rules,
		       gint64 now, double draw);

/* Notes that the form came back. The time spent on it is no pause. */
void schedule_answer(Schedule *schedule, gint64 now, gboolean declined);
