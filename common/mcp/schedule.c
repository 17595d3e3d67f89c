#include "common/mcp/schedule.h"

gboolean
schedule_call(Schedule *schedule, const ScheduleRules *rules, gint64 now,
	      double draw)
{
	GTimeSpan pause = now - schedule->last_call;
	gint64 earlier = schedule->questions;

	schedule->last_call = now;
	if (now >= schedule->period_end) {
		schedule->period_end = now + SCHEDULE_PERIOD;
		schedule->may_ask = draw < rules->rate;
	}
	if (earlier > 0 && pause <= rules->question_gap)
		return FALSE;

	schedule->questions++;
	if (rules->debug)
		return earlier > 0;
	if (!schedule->may_ask || earlier < rules->min_questions ||
	    pause > rules->session_gap || now < schedule->rest_end)
		return FALSE;
	schedule->may_ask = FALSE;
	return TRUE;
}

void
schedule_answer(Schedule *schedule, gint64 now, gboolean declined)
{
	schedule->last_call = now;
	if (declined)
		schedule->rest_end = now + SCHEDULE_REST;
}
