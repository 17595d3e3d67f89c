#include "query/grep/stage.h"

#include "common/error.h"
#include "common/text/path.h"
#include "query/grep/request.h"
#include "query/grep/words.h"

#define MAX_HELD_MIB 128
#define LINES_PER_CLOCK_READING 256

gboolean
flow_check_time(Flow *flow)
{
	if (!flow->error && tool_out_of_time(flow->call))
		g_set_error(
			&flow->error, ANNALS_ERROR, ANNALS_ERROR_LIMIT,
			"grep ran past its time budget of %d ms\n"
			"hint: Narrow the pattern or the paths, or raise budget_ms.",
			(int)tool_arg_int(flow->call, "budget_ms"));
	return !flow->error;
}

gpointer
stage_alloc(gsize size, void (*take_line)(Stage *stage, Span line))
{
	Stage *stage = g_malloc0(size);

	stage->take_line = take_line;
	stage->partial = g_string_new(NULL);
	return stage;
}

static Stage *
make_stage(char *const *words, gint64 deadline, GError **error)
{
	static const struct {
		const char *name;
		Stage *(*make)(char *const *words, GError **error);
	} kinds[] = {
		{ "cat", cat_new },   { "cut", cut_new },
		{ "head", head_new }, { "sort", sort_new },
		{ "tail", tail_new }, { "uniq", uniq_new },
		{ "wc", wc_new },
	};

	if (is_grep(words[0]))
		return grep_stage_new(words, deadline, error);
	for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (g_str_equal(kinds[i].name, path_base_name(words[0])))
			return kinds[i].make(words, error);

	g_autofree char *what = g_strdup_printf("the stage \"%s\"", words[0]);

	shell_refuse(what, error);
	return NULL;
}

Stage *
stage_new(char *const *words, Flow *flow, GError **error)
{
	Stage *stage = make_stage(words, flow->call->deadline, error);

	if (stage)
		stage->flow = flow;
	return stage;
}

void
stage_free(Stage *stage)
{
	if (stage->next)
		stage_free(stage->next);
	if (stage->clear)
		stage->clear(stage);
	g_string_free(stage->partial, TRUE);
	g_free(stage);
}

gboolean
stage_check_operands(const char *program, const GPtrArray *operands,
		     GError **error)
{
	if (operands->len == 0 ||
	    (operands->len == 1 && g_str_equal(operands->pdata[0], "-")))
		return TRUE;
	return fail(error, ANNALS_ERROR_INVALID,
		    "%s: operand \"%s\" is not supported after a |\n"
		    "hint: Only the first grep takes files.",
		    program, (char *)operands->pdata[0]);
}

Stage *
stage_configure(Stage *stage, char *const *words, const Option *table,
		OptionFunc func, GError **error)
{
	g_autoptr(GPtrArray) operands = g_ptr_array_new();

	if (options_read(words, table, func, stage, operands, error) &&
	    stage_check_operands(words[0], operands, error))
		return stage;
	stage_free(stage);
	return NULL;
}

gboolean
stage_is_closed(const Stage *stage)
{
	return stage->closed || stage->flow->error;
}

gboolean
stage_hold(Stage *stage, gssize bytes)
{
	Flow *flow = stage->flow;

	flow->held += bytes;
	if (flow->held > (gsize)MAX_HELD_MIB << 20 && !flow->error)
		g_set_error(
			&flow->error, ANNALS_ERROR, ANNALS_ERROR_LIMIT,
			"the pipeline holds more than the limit of %d MiB\n"
			"hint: Narrow the pattern or the paths, or use -o, -h or cut before sort.",
			MAX_HELD_MIB);
	return !flow->error;
}

static void
take_partial(Stage *stage)
{
	GString *partial = stage->partial;

	stage->take_line(stage, span_of_string(partial));
	stage_hold(stage, -(gssize)partial->len);
	g_string_truncate(partial, 0);
}

void
stage_write(Stage *stage, Span bytes)
{
	while (bytes.size > 0 && !stage_is_closed(stage)) {
		const char *newline = memchr(bytes.data, '\n', bytes.size);
		Span line =
			newline ? span_between(bytes.data, newline + 1) : bytes;

		bytes = span_from(bytes, line.size);
		if (!stage->next || (newline && stage->partial->len == 0)) {
			stage->take_line(stage, line);
		} else if (stage_hold(stage, (gssize)line.size)) {
			g_string_append_len(stage->partial, line.data,
					    (gssize)line.size);
			if (newline)
				take_partial(stage);
		}
		if (++stage->writes % LINES_PER_CLOCK_READING == 0)
			flow_check_time(stage->flow);
		stage->closed |= stage->next && stage->next->closed;
	}
}

void
stage_write_line(Stage *stage, Span line)
{
	stage_write(stage, line);
	stage_write(stage, span_of("\n"));
}

void
stage_format(Stage *stage, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	stage_write(stage, span_of(text));
}

void
stage_end(Stage *stage)
{
	for (; stage && !stage->flow->error; stage = stage->next) {
		if (stage->partial->len > 0 && !stage->closed)
			take_partial(stage);
		if (stage->finish)
			stage->finish(stage);
	}
}

typedef struct {
	Stage stage;
	GString *text;
	gsize limit;
} Collector;

/* The last stage gets its bytes as they come, whole lines or not. */
static void
collect(Stage *stage, Span bytes)
{
	Collector *collector = (Collector *)stage;

	if (!collector->text)
		return;
	bytes = span_head(bytes, collector->limit + 1 - collector->text->len);
	g_string_append_len(collector->text, bytes.data, (gssize)bytes.size);
	stage->closed = collector->text->len > collector->limit;
}

Stage *
stage_collector(GString *text, gsize limit, Flow *flow)
{
	Collector *collector = stage_alloc(sizeof *collector, collect);

	collector->stage.flow = flow;
	collector->text = text;
	collector->limit = limit;
	return &collector->stage;
}

Span
skip_blanks(Span text)
{
	while (byte_in(span_at(text, 0), " \t"))
		text = span_from(text, 1);
	return text;
}

Span
skip_field(Span text)
{
	text = skip_blanks(text);
	while (text.size > 0 && !byte_in(text.data[0], " \t"))
		text = span_from(text, 1);
	return text;
}

int
compare_text(Span a, Span b, gboolean ignore_case)
{
	int order = 0;

	if (!ignore_case)
		return span_compare(a, b);
	for (gsize i = 0; i < MIN(a.size, b.size) && order == 0; i++)
		order = (guchar)g_ascii_toupper(a.data[i]) -
			(guchar)g_ascii_toupper(b.data[i]);
	return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}
