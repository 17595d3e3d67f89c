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

/* Call it again to reopen the audit logs after they were rotated. */
gboolean log_open(GError **error);

/* Opens a project's own audit log ahead of its first line. NULL is none. */
gboolean log_open_audit(const char *path, GError **error);

/* Takes over "fields", an object or NULL. */
void log_event(LogLevel level, const char *event, json_t *fields);
void log_failure(LogLevel level, const char *event, const GError *failure);

/*
 * Records what a caller did, in the log and in the audit log at "audit_path",
 * unless that is NULL. Takes over two objects: "typed" holds whatever the
 * caller chose the words of, and may be NULL.
 */
void log_request(const char *audit_path, const char *event, json_t *fields,
		 json_t *typed);

/* Takes over "fields", for the audit log alone. */
void log_audit(const char *audit_path, const char *event, json_t *fields);

/* The lines that could not be written. */
guint64 log_lost_lines(void);
