/*
 * indexer/mail/input/separator.h - where one message of an mbox ends
 *
 * Files do not name their dialect, and many escape nothing, so "From " begins
 * a message only where a sender, a date and a header follow.
 */
#pragma once

#include "indexer/mail/input/window.h"

typedef struct {
	gint64 time;	    /* 0 if it gives none */
	gboolean is_exact;  /* the time is the delivery's, not an export's */
	gboolean is_commit; /* written by git format-patch */
} Separator;

/* Reads the line that "text" begins with, "From " included. */
Separator separator_parse(Span text);

/*
 * The offset of the separator after the window's first byte, or of the file's
 * end; but it stops looking soon after "limit". "of_commits" says that the file
 * is git format-patch's, whose separators otherwise belong to a message's text.
 */
gsize separator_find(Window *window, gboolean of_commits, gsize limit);
