/*
 * common/history/checksum.h - what tells a damaged row from a sound one
 *
 * Nearly any bytes decode to something, so bounds alone would let a damaged
 * packed column give a wrong answer.
 */
#pragma once

#include <glib.h>

/*
 * Of a packed column and the numbers that say what it means. Among those should
 * be the row's key, so that one row cannot pass for another.
 */
#define ROW_CHECKSUM(packed, size, ...)                                        \
	row_checksum(packed, size, (const guint64[]){ __VA_ARGS__ },           \
		     sizeof((const guint64[]){ __VA_ARGS__ }) /                \
			     sizeof(guint64))

gint64 row_checksum(const void *packed, gsize size, const guint64 *numbers,
		    gsize count);
