#include "query/grep/report.h"

typedef struct {
	gsize number, size;
	char text[];
} KeptLine;

void
report_init(Report *report, const GrepRequest *request, Stage *out)
{
	*report = (Report){
		.request = request,
		.out = out,
		.text = g_string_new(NULL),
		.spans = g_array_new(FALSE, FALSE, sizeof(MatchSpan)),
	};
}

void
report_clear(Report *report)
{
	if (report->text)
		g_string_free(report->text, TRUE);
	g_clear_pointer(&report->spans, g_array_unref);
	g_queue_clear_full(&report->before, g_free);
}

void
report_open(Report *report, const char *name, gboolean several)
{
	NameChoice names = report->request->names;

	report->name = name;
	report->show_name =
		names == NAMES_ALWAYS || (names == NAMES_IF_SEVERAL && several);
	report->selected = report->after_left = 0;
	report->last_printed = 0;
}

static void
append_name(Report *report, char mark)
{
	g_string_append(report->text, report->name);
	g_string_append_c(report->text,
			  report->request->null_after_name ? '\0' : mark);
}

/* printf() would take most of the time of a dense search. */
static void
append_number(Report *report, gsize number, char mark)
{
	char digits[24], *end = digits + sizeof digits, *at = end;

	*--at = mark;
	do
		*--at = (char)('0' + number % 10);
	while ((number /= 10) > 0);
	g_string_append_len(report->text, at, end - at);
}

static void
flush(Report *report)
{
	stage_write(report->out, span_of_string(report->text));
	g_string_truncate(report->text, 0);
}

static void
print_part(Report *report, gsize number, Span part, char mark)
{
	if (report->show_name)
		append_name(report, mark);
	if (report->request->numbers)
		append_number(report, number, mark);
	g_string_append_len(report->text, part.data, (gssize)part.size);
	g_string_append_c(report->text, '\n');
	flush(report);
}

static void
print_matches(Report *report, gsize number, Span line, char mark)
{
	GArray *spans = g_array_set_size(report->spans, 0);

	if (stage_is_closed(report->out) ||
	    !matcher_spans(report->request->matcher, line.data, line.size,
			   spans, &report->out->flow->error))
		return;
	for (guint i = 0; i < spans->len && !stage_is_closed(report->out);
	     i++) {
		MatchSpan span = g_array_index(spans, MatchSpan, i);

		print_part(
			report, number,
			(Span){ line.data + span.start, span.end - span.start },
			mark);
	}
}

static void
print_line(Report *report, gsize number, Span line, gboolean selected)
{
	const GrepRequest *request = report->request;
	char mark = selected ? ':' : '-';

	if (request->has_context && request->separator && report->any_printed &&
	    (report->last_printed == 0 || number > report->last_printed + 1))
		stage_write_line(report->out, span_of(request->separator));
	report->any_printed = TRUE;
	report->last_printed = number;
	if (!request->only_matching)
		print_part(report, number, line, mark);
	else if (selected != request->invert)
		print_matches(report, number, line, mark);
}

/* Lets go of the oldest kept line, printing it if it is at or after "from". */
static void
release_line(Report *report, gsize from)
{
	g_autofree KeptLine *kept = g_queue_pop_head(&report->before);

	stage_hold(report->out, -(gssize)(sizeof *kept + kept->size));
	if (kept->number >= from)
		print_line(report, kept->number,
			   (Span){ kept->text, kept->size }, FALSE);
}

static void
keep_line(Report *report, gsize number, Span line)
{
	KeptLine *kept = g_malloc(sizeof *kept + line.size);

	*kept = (KeptLine){ number, line.size };
	memcpy(kept->text, line.data, line.size);
	stage_hold(report->out, (gssize)(sizeof *kept + line.size));
	g_queue_push_tail(&report->before, kept);
	if (report->before.length > report->request->before)
		release_line(report, G_MAXSIZE);
}

void
report_count(Report *report, gsize selected)
{
	report->selected = MIN(report->selected + (gint64)selected,
			       report->request->max_count);
	report->any_selected |= report->selected > 0;
}

gboolean
report_line(Report *report, gsize number, Span line, gboolean selected)
{
	const GrepRequest *request = report->request;

	selected = selected && report->selected < request->max_count;
	report_count(report, selected);
	if (request->show != SHOW_LINES)
		return request->show == SHOW_COUNTS || report->selected == 0;
	if (selected) {
		while (report->before.length > 0)
			release_line(
				report,
				number - MIN(number, (gsize)request->before));
		print_line(report, number, line, TRUE);
		report->after_left = request->after;
	} else if (report->after_left > 0) {
		print_line(report, number, line, FALSE);
		report->after_left--;
	} else if (request->before > 0) {
		keep_line(report, number, line);
	}
	return !stage_is_closed(report->out) &&
	       (report->selected < request->max_count ||
		report->after_left > 0);
}

void
report_close(Report *report)
{
	Show show = report->request->show;

	while (report->before.length > 0)
		release_line(report, G_MAXSIZE);
	if (show == SHOW_COUNTS) {
		if (report->show_name)
			append_name(report, ':');
		append_number(report, report->selected, '\n');
	} else if (show == (report->selected > 0 ? SHOW_FILES_WITH :
						   SHOW_FILES_WITHOUT)) {
		append_name(report, '\n');
	}
	flush(report);
}

gboolean
report_is_done(const Report *report)
{
	const GrepRequest *request = report->request;

	return stage_is_closed(report->out) ||
	       (request->show == SHOW_NOTHING && report->any_selected) ||
	       (request->max_count == 0 && request->show != SHOW_FILES_WITHOUT);
}
