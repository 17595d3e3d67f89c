/*
 * common/tool/metrics.c - counters, in Prometheus's text format
 */
#include "common/tool/metrics.h"

#include <stdatomic.h>
#include <unistd.h>

#include "common/log/log.h"
#include "common/project/project.h"

#define STATUS_LIMIT 600

static const double bucket_seconds[] = { 0.001, 0.0025, 0.005, 0.01, 0.025,
					 0.05,	0.1,	0.25,  0.5,  1,
					 2.5,	5,	10,    30 };

/* The calls of one tool that had one outcome. */
typedef struct {
	const char *tool, *outcome;
	guint64 count, buckets[G_N_ELEMENTS(bucket_seconds)];
	double seconds;
} Series;

static GMutex lock;
static GQueue all_series;
static json_t *feedback; /* a count for each outcome */
static _Atomic guint64 responses[STATUS_LIMIT];

static Series *
find_series(const char *tool, const char *outcome)
{
	Series *series;

	for (GList *link = all_series.head; link; link = link->next) {
		series = link->data;
		if (series->tool == tool &&
		    g_str_equal(series->outcome, outcome))
			return series;
	}
	series = g_new0(Series, 1);
	series->tool = tool;
	series->outcome = outcome;
	g_queue_push_tail(&all_series, series);
	return series;
}

void
metrics_count_call(const char *tool, const char *outcome, GTimeSpan took)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	Series *series = find_series(tool, outcome);
	double seconds = (double)took / G_USEC_PER_SEC;

	series->count++;
	series->seconds += seconds;
	for (gsize i = 0; i < G_N_ELEMENTS(bucket_seconds); i++)
		series->buckets[i] += seconds <= bucket_seconds[i];
}

void
metrics_count_response(guint status)
{
	g_assert(status < STATUS_LIMIT);
	responses[status]++;
}

void
metrics_count_feedback(const char *outcome)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	if (!feedback)
		feedback = json_object();
	json_put_int(feedback, outcome, json_get_int(feedback, outcome) + 1);
}

void
metrics_write_heading(GString *out, const char *name, const char *type,
		      const char *help)
{
	g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help,
			       name, type);
}

void
metrics_write_gauge(GString *out, const char *name, const char *help,
		    gint64 value)
{
	metrics_write_heading(out, name, "gauge", help);
	g_string_append_printf(out, "%s %" G_GINT64_FORMAT "\n", name, value);
}

static void
write_histogram(GString *out, const char *name, const Series *series)
{
	g_autofree char *labels = g_strdup_printf(
		"tool=\"%s\",outcome=\"%s\"", series->tool, series->outcome);

	for (gsize i = 0; i < G_N_ELEMENTS(bucket_seconds); i++)
		g_string_append_printf(
			out, "%s_bucket{%s,le=\"%g\"} %" G_GUINT64_FORMAT "\n",
			name, labels, bucket_seconds[i], series->buckets[i]);
	g_string_append_printf(out,
			       "%s_bucket{%s,le=\"+Inf\"} %" G_GUINT64_FORMAT
			       "\n"
			       "%s_sum{%s} %.6f\n"
			       "%s_count{%s} %" G_GUINT64_FORMAT "\n",
			       name, labels, series->count, name, labels,
			       series->seconds, name, labels, series->count);
}

static void
write_calls(GString *out)
{
	static const char name[] = "annals_tool_call_seconds";
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	metrics_write_heading(out, name, "histogram",
			      "How long tool calls took.");
	for (GList *link = all_series.head; link; link = link->next)
		write_histogram(out, name, link->data);
}

static void
write_responses(GString *out)
{
	static const char name[] = "annals_http_responses_total";

	metrics_write_heading(out, name, "counter",
			      "HTTP responses, by status.");
	for (guint status = 0; status < STATUS_LIMIT; status++)
		if (responses[status] > 0)
			g_string_append_printf(
				out,
				"%s{status=\"%u\"} %" G_GUINT64_FORMAT "\n",
				name, status, (guint64)responses[status]);
}

static void
write_feedback(GString *out)
{
	static const char name[] = "annals_feedback_total";
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	const char *outcome;
	json_t *count;

	metrics_write_heading(
		out, name, "counter",
		"Feedback forms that were sent, and their answers.");
	json_object_foreach(feedback, outcome, count)
		g_string_append_printf(
			out, "%s{outcome=\"%s\"} %" JSON_INTEGER_FORMAT "\n",
			name, outcome, json_integer_value(count));
}

static void
write_pool(GString *out, const char *name, const char *pool, PoolKind kind)
{
	DbPoolUsage usage = projects_pool_usage(kind);
	const char *const states[] = { "limit", "busy", "idle", "wanted" };
	const int counts[] = { usage.size, usage.busy, usage.idle,
			       usage.waiting };

	for (gsize i = 0; i < G_N_ELEMENTS(states); i++)
		g_string_append_printf(out, "%s{pool=\"%s\",state=\"%s\"} %d\n",
				       name, pool, states[i], counts[i]);
}

static void
write_memory(GString *out)
{
	g_autofree char *pages = NULL;

	/* The second number is the resident size. */
	if (g_file_get_contents("/proc/self/statm", &pages, NULL, NULL))
		metrics_write_gauge(
			out, "process_resident_memory_bytes",
			"The server's resident memory.",
			g_ascii_strtoll(pages + strcspn(pages, " "), NULL, 10) *
				sysconf(_SC_PAGESIZE));
}

void
metrics_write(GString *out)
{
	static const char pools[] = "annals_pool_connections";
	static const char lost[] = "annals_log_lost_lines_total";

	write_calls(out);
	write_responses(out);
	write_feedback(out);
	metrics_write_heading(out, pools, "gauge",
			      "Database connections, by pool.");
	write_pool(out, pools, "tools", POOL_TOOLS);
	write_pool(out, pools, "query", POOL_QUERY);
	metrics_write_heading(
		out, lost, "counter",
		"Lines that a log or the audit log did not take.");
	g_string_append_printf(out, "%s %" G_GUINT64_FORMAT "\n", lost,
			       log_lost_lines());
	write_memory(out);
}
