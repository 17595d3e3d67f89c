/*
 * common/diff/layout.h - lines in a form that ignores their layout
 *
 * Reindenting, rewrapping a comment, and joining or splitting lines all leave
 * it the same. White space goes, but for one space between two words; so do a
 * line's final backslash and the leader that continues a comment.
 */
#pragma once

#include "common/text/lines.h"

/*
 * Sets "out" to "count" lines without their layout. If "ends" is not NULL, it
 * gets the length of "out" after each line.
 */
void layout_normalize(GString *out, const Lines *lines, guint32 start,
		      guint32 count, guint32 *ends);
