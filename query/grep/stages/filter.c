/*
 * query/grep/stages/filter.c - grep as a later stage, on its input
 */
#include "query/grep/report.h"

typedef struct {
	Stage stage;
	GrepRequest *request;
	Report report;
	gsize lines;
} Filter;

/* The stage's output is not known until it is linked to the next. */
static Report *
report_of(Filter *filter)
{
	if (!filter->report.request) {
		report_init(&filter->report, filter->request,
			    filter->stage.next);
		report_open(&filter->report, "(standard input)", FALSE);
	}
	return &filter->report;
}

static void
filter_line(Stage *stage, Span line)
{
	Filter *filter = (Filter *)stage;
	gboolean matches;

	line = without_newline(line);
	if (matcher_test(filter->request->matcher, line.data, line.size,
			 &matches, &stage->flow->error))
		stage->closed =
			!report_line(report_of(filter), ++filter->lines, line,
				     matches != filter->request->invert);
}

static void
filter_finish(Stage *stage)
{
	Report *report = report_of((Filter *)stage);

	if (!report_is_done(report))
		report_close(report);
	stage->status = !report->any_selected;
}

static void
filter_clear(Stage *stage)
{
	Filter *filter = (Filter *)stage;

	report_clear(&filter->report);
	request_free(filter->request);
}

Stage *
grep_stage_new(char *const *words, gint64 deadline, GError **error)
{
	g_autoptr(GrepRequest) request = request_new(words, deadline, error);

	if (!request ||
	    !stage_check_operands(words[0], request->operands, error))
		return NULL;

	Filter *filter = stage_alloc(sizeof *filter, filter_line);

	filter->stage.finish = filter_finish;
	filter->stage.clear = filter_clear;
	filter->request = g_steal_pointer(&request);
	return &filter->stage;
}
