#include "query/mail/heap.h"

static inline gboolean
precedes(HeapItem one, HeapItem other)
{
	return one.priority != other.priority ? one.priority > other.priority :
						one.id > other.id;
}

static void
sift_down(Heap *heap, gsize at)
{
	HeapItem *items = heap->items, sinking = items[at];

	for (gsize child; (child = at * 2 + 1) < heap->count; at = child) {
		if (child + 1 < heap->count)
			child += precedes(items[child + 1], items[child]);
		if (!precedes(items[child], sinking))
			break;
		items[at] = items[child];
	}
	items[at] = sinking;
}

const HeapItem *
heap_first(Heap *heap)
{
	if (!heap->is_ordered)
		for (gsize at = heap->count / 2; at-- > 0;)
			sift_down(heap, at);
	heap->is_ordered = TRUE;
	return heap->count > 0 ? heap->items : NULL;
}

gboolean
heap_pop(Heap *heap, HeapItem *first)
{
	if (!heap_first(heap))
		return FALSE;
	*first = heap->items[0];
	heap->items[0] = heap->items[--heap->count];
	sift_down(heap, 0);
	return TRUE;
}

void
heap_clear(Heap *heap)
{
	g_free(heap->items);
	*heap = (Heap){ 0 };
}
