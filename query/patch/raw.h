/*
 * query/patch/raw.h - posted patches as git apply takes them
 *
 * A patch that git would take is given as it is. Any other is written anew, as
 * a unified diff in git's form. docs/links.md says what that mends.
 */
#pragma once

#include "query/patch/original.h"
#include "query/patch/patch.h"

/* Writes the parts of one series, in order. */
typedef struct {
	Origins origins;
	GHashTable *added; /* private; NULL at first */
} RawWriter;

/* Closes its origins too. */
void raw_writer_clear(RawWriter *writer);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RawWriter, raw_writer_clear)

/*
 * Appends the changes to "paths", or with NULL to all. The patch is left in the
 * encoding of its files.
 */
gboolean raw_append(RawWriter *writer, GString *out, Patch *patch, GStrv paths,
		    GError **error);
