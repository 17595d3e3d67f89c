#include "common/mcp/schedule.h"

/*
 * A step is the minutes since the last one, and then what happens: "." a call,
 * "?" a call that must bring the form, "a" an answer, "d" a refusal to give
 * one.
 */
typedef struct {
	const char *name;
	double draw;
	gboolean debug;
	const char *steps;
} Case;

static const Case cases[] = {
	{ "/schedule/fourth-question", 0, FALSE, "0. 4. 4. 4?" },
	{ "/schedule/calls-of-one-question", 0, FALSE,
	  "0. 3. 3. 4. 1. 4. 3. 4?" },
	{ "/schedule/been-away", 0, FALSE, "0. 4. 4. 11. 10?" },
	{ "/schedule/once-an-hour", 0, FALSE,
	  "0. 4. 4. 4? 0a 9. 9. 9. 9. 9. 9? 9." },
	{ "/schedule/chance", 0.5, FALSE, "0. 4. 4. 4. 4. 60. 4." },
	{ "/schedule/declined", 0, FALSE, "0. 4. 4. 4? 0d 60. 4. 1370. 5. 4?" },
	{ "/schedule/debug", 0.5, TRUE, "0. 1. 4? 0d 4? 600?" },
	{ "/schedule/slow-answer", 0, TRUE, "0. 4? 5a 1. 4?" },
};

static void
check_case(gconstpointer data)
{
	const Case *c = data;
	const ScheduleRules rules = { 0.5, 3 * G_TIME_SPAN_MINUTE,
				      10 * G_TIME_SPAN_MINUTE, 3, c->debug };
	Schedule schedule = { 0 };
	gint64 now = 1;

	for (char *step = (char *)c->steps; *step; step++) {
		now += g_ascii_strtoll(step, &step, 10) * G_TIME_SPAN_MINUTE;
		if (g_ascii_isalpha(*step))
			schedule_answer(&schedule, now, *step == 'd');
		else if (schedule_call(&schedule, &rules, now, c->draw) !=
			 (*step == '?'))
			g_error("wrong at \"%s\"", step);
	}
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
		g_test_add_data_func(cases[i].name, &cases[i], check_case);
	return g_test_run();
}
