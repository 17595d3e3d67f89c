/*
 * common/text/dates.h - times as callers write and read them
 *
 * A time is a count of seconds since 1970, and is always shown in UTC.
 */
#pragma once

#include <glib.h>

#define SECONDS_PER_DAY 86400

/* Room for either form below. */
#define DATE_SIZE 32

/*
 * Reads 2024-06-01 (also 2024/6/1) as the start of that day, setting
 * *whole_day, or an RFC 3339 time. A time may have a space for its T, and may
 * lack its seconds or its zone, which is then UTC. "whole_day" may be NULL.
 * Fails with ANNALS_ERROR_INVALID; prefix the message with the argument's name.
 */
gboolean date_parse(const char *text, gint64 *seconds, gboolean *whole_day,
		    GError **error);

/* Both return "buffer": 2024-06-01T12:00:00Z, and 2024-06-01. */
const char *date_format_time(gint64 seconds, char buffer[DATE_SIZE]);
const char *date_format_day(gint64 seconds, char buffer[DATE_SIZE]);
