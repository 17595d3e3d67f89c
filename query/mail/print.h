/*
 * query/mail/print.h - what the printers of mail share
 */
#pragma once

#include "query/code/answer.h"

/* The day of a time field. */
void print_day(Printer *out, const json_t *object, const char *key);

/* The thread_id and subject, without a line end. */
void print_thread_title(Printer *out, const json_t *thread);

/* Two lines for an object with THREAD_SUMMARY_FIELDS. */
void print_thread_summary(Printer *out, const json_t *thread);

/* Headers, text, patches and attachments. */
void print_message(Printer *out, const json_t *message);

/* The strings of an array, with commas between. */
void print_names(Printer *out, Style style, const json_t *names);

/* Each line of a text, which may be NULL. Empty lines are not indented. */
void print_indented(Printer *out, Style style, const char *indent,
		    const char *text);
