/*
 * common/tool/metrics.h - what /metrics tells Prometheus
 *
 * Any thread may count. Labels are constant strings of ours, never a caller's.
 */
#pragma once

#include <glib.h>

void metrics_count_call(const char *tool, const char *outcome, GTimeSpan took);
void metrics_count_response(guint status);
void metrics_count_feedback(const char *outcome);

/* Appends those counts, the pools' state and the process's. */
void metrics_write(GString *out);

void metrics_write_heading(GString *out, const char *name, const char *type,
			   const char *help);
void metrics_write_gauge(GString *out, const char *name, const char *help,
			 gint64 value);
