/*
 * query/mail/heap.h - the first few of many, without sorting them all
 */
#pragma once

#include <glib.h>

typedef struct {
	guint64 priority;
	guint32 id;
} HeapItem;

/* Yields the greatest priority first, and of equals the greatest id. */
typedef struct {
	HeapItem *items;
	gsize count;
	gboolean is_ordered;
} Heap;

static inline Heap
heap_new(gsize capacity)
{
	return (Heap){ .items = g_new(HeapItem, capacity + 1) };
}

/* Within the capacity. The next look at the heap orders all of it anew. */
static inline void
heap_add(Heap *heap, guint64 priority, guint32 id)
{
	heap->items[heap->count++] = (HeapItem){ priority, id };
	heap->is_ordered = FALSE;
}

/* NULL if it is empty. */
const HeapItem *heap_first(Heap *heap);

/* FALSE once it is empty. */
gboolean heap_pop(Heap *heap, HeapItem *first);

void heap_clear(Heap *heap);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Heap, heap_clear)
