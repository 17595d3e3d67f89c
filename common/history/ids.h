/*
 * common/history/ids.h - the numbers that name things in one generation
 *
 * Each kind counts from 1, and 0 is none. A rebuild numbers them anew, so
 * nothing outside the generation may keep one.
 */
#pragma once

#include <glib.h>

typedef guint32 CommitId; /* greater than its parents' */
typedef guint32 PathId;
typedef guint32 VersionId;
typedef guint32 LineageId;
typedef guint32 BlockId;

/* An array of any of them. */
static inline GArray *
ids_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(guint32));
}

static inline void
ids_add(GArray *ids, guint32 id)
{
	g_array_append_val(ids, id);
}

static inline guint32 *
ids_data(const GArray *ids)
{
	return (guint32 *)ids->data;
}

/* Sorts them, and drops repeats. */
void ids_sort_unique(GArray *ids);

/* Where "id" is in sorted "ids", or would go. */
guint ids_position(const GArray *ids, guint32 id);

static inline gboolean
ids_has(const GArray *sorted, guint32 id)
{
	guint at = ids_position(sorted, id);

	return at < sorted->len && ids_data(sorted)[at] == id;
}
