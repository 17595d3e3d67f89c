/*
 * common/log/log.h - a server's log and its audit log
 *
 * Both have one JSON object a line. The log, on standard error, leaves out
 * what callers typed unless ANNALS_LOG_LEVEL is debug. The audit log, if
 * ANNALS_AUDIT_LOG names one, has it all. Neither ever fails or stalls a call.
 */
#pragma once

#include "common/json/fields.h"

typedef enum {
	LOG_LEVEL_ERROR,
	LOG_LEVEL_WARN,
	LOG_LEVEL_INFO,
	LOG_LEVEL_DEBUG,
} LogLevel;

/* Call it again to reopen the audit log after it was rotated. */
gboolean log_open(GError **error);

/* Takes over "fields", an object or NULL. */
void log_event(LogLevel level, const char *event, json_t *fields);
void log_failure(LogLevel level, const char *event, const GError *failure);

/*
 * Records what a caller did, in both logs. Takes over two objects: "typed"
 * holds whatever the caller chose the words of, and may be NULL.
 */
void log_request(const char *event, json_t *fields, json_t *typed);

/* The lines that could not be written. */
guint64 log_lost_lines(void);
