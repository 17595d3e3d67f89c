/*
 * indexer/progress.h - what the operator sees of long work
 *
 * Live on a terminal, otherwise a line every 10 seconds, on standard error.
 * There is one step at a time; any thread may advance it or report.
 */
#pragma once

#include <glib.h>

/* From now on, only problems are printed. */
void progress_set_quiet(void);

/* Begins a step such as "reading commits". A total of 0 is unknown. */
void progress_start(const char *step, guint64 total);
void progress_advance(guint64 done);
void progress_finish(void);

/* A line of summary on standard output, unless quiet. */
void progress_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Reports a bad message or blob that the run goes on without. */
void progress_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Asks for a yes, if there is a terminal to ask on. Without one it is TRUE. */
gboolean progress_confirm(const char *format, ...) G_GNUC_PRINTF(1, 2);
