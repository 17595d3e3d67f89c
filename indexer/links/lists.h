/*
 * indexer/links/lists.h - a table with a list of pointers for each id
 */
#pragma once

#include <glib.h>

static inline GHashTable *
lists_new(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL,
				     (GDestroyNotify)g_ptr_array_unref);
}

/* The table owns the list, which is empty at first. */
static inline GPtrArray *
list_at(GHashTable *lists, guint32 id)
{
	GPtrArray *list = g_hash_table_lookup(lists, GUINT_TO_POINTER(id));

	if (!list) {
		list = g_ptr_array_new();
		g_hash_table_insert(lists, GUINT_TO_POINTER(id), list);
	}
	return list;
}
