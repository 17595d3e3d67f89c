/*
 * common/diff/essence.h - what is left of lines when layout is ignored
 *
 * Reindenting, rewrapping a comment, and joining or splitting lines all leave
 * it the same. White space goes, but for one space between two words; so do a
 * line's final backslash and the leader that continues a comment.
 */
#pragma once

#include "common/text/lines.h"

/*
 * Sets "out" to the essence of "count" lines. If "ends" is not NULL, it gets
 * the length of "out" after each line.
 */
void essence_of(GString *out, const Lines *lines, guint32 start, guint32 count,
		guint32 *ends);
