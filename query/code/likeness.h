/*
 * query/code/likeness.h - which old line each line of a changed file was
 *
 * Both fill in "sources", which has an entry for each new line, and leave alone
 * those that are not NO_SOURCE.
 */
#pragma once

#include "common/bitset.h"
#include "common/text/lines.h"

#define NO_SOURCE G_MAXUINT32

/*
 * relayout.c: for lines that only changed in layout, though they were joined
 * or split. A line that gained a word or a sign has no source.
 */
gboolean trace_relayout(const Lines *old, const Lines *new, guint32 *sources,
			GError **error);

/*
 * likeness.c: for the "wanted" lines, the guess that git blame makes for an
 * ignored revision.
 */
gboolean trace_likeness(const Lines *old, const Lines *new,
			const Bitset *wanted, guint32 *sources, GError **error);
