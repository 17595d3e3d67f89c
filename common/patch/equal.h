/*
 * common/patch/equal.h - whether two lines of code are the same
 *
 * Stored mail has "[email]" where the repository has an address, so a posted
 * line cannot be compared with a committed one byte by byte. Lines come without
 * their sign and their newline. Any thread may call these.
 */
#pragma once

#include "common/span.h"

/*
 * Whether the lines are the same but for a final CR, and for addresses if
 * either has "[email]".
 */
gboolean patch_lines_equal(Span one, Span other);

/* Whether it has nothing like an address, so that only its bytes count. */
gboolean patch_line_is_plain(Span line);

/* Equal, but for white space and no-break spaces. */
gboolean patch_lines_alike(Span one, Span other);

/* A hash that lines share if they are alike, and so if they are equal. */
guint64 patch_line_hash(Span line);

/* Appends what is hashed: the line, redacted, without its white space. */
void patch_line_squeeze(GString *out, Span line);
