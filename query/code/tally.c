#include "query/code/tally.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/parallel.h"

#define ITEM_OVERHEAD_BYTES 96

struct Tally {
	GPtrArray *sorted;
	GHashTable *by_worker[]; /* sets of TallyItem */
};

static guint
item_hash(gconstpointer data)
{
	const TallyItem *item = data;

	return (guint)XXH3_64bits(item->text.data, item->text.size);
}

static gboolean
item_equal(gconstpointer a, gconstpointer b)
{
	return span_compare(((const TallyItem *)a)->text,
			    ((const TallyItem *)b)->text) == 0;
}

Tally *
tally_new(void)
{
	Tally *tally = g_malloc(sizeof *tally +
				parallel_workers() * sizeof(GHashTable *));

	tally->sorted = g_ptr_array_new();
	for (guint i = 0; i < parallel_workers(); i++)
		tally->by_worker[i] = g_hash_table_new_full(
			item_hash, item_equal, g_free, NULL);
	return tally;
}

void
tally_free(Tally *tally)
{
	for (guint i = 0; i < parallel_workers(); i++)
		g_hash_table_unref(tally->by_worker[i]);
	g_ptr_array_unref(tally->sorted);
	g_free(tally);
}

static gsize
add_count(GHashTable *items, TallyItem seen)
{
	TallyItem *item = g_hash_table_lookup(items, &seen);
	gsize taken = item ? 0 : ITEM_OVERHEAD_BYTES + seen.text.size;

	if (!item) {
		item = g_malloc(sizeof *item + seen.text.size);
		*item = (TallyItem){ { memcpy(item + 1, seen.text.data,
					      seen.text.size),
				       seen.text.size },
				     0 };
		g_hash_table_add(items, item);
	}
	item->count += seen.count;
	return taken;
}

gsize
tally_add(Tally *tally, guint worker, Span text)
{
	return add_count(tally->by_worker[worker], (TallyItem){ text, 1 });
}

static int
compare_commonest_first(gconstpointer a, gconstpointer b)
{
	const TallyItem *left = *(TallyItem *const *)a,
			*right = *(TallyItem *const *)b;

	if (left->count != right->count)
		return left->count > right->count ? -1 : 1;
	return span_compare(left->text, right->text);
}

const GPtrArray *
tally_sorted(Tally *tally)
{
	GHashTableIter each;
	gpointer item;

	for (guint i = 1; i < parallel_workers(); i++) {
		g_hash_table_iter_init(&each, tally->by_worker[i]);
		while (g_hash_table_iter_next(&each, &item, NULL))
			add_count(tally->by_worker[0], *(TallyItem *)item);
	}
	g_hash_table_iter_init(&each, tally->by_worker[0]);
	while (g_hash_table_iter_next(&each, &item, NULL))
		g_ptr_array_add(tally->sorted, item);
	g_ptr_array_sort(tally->sorted, compare_commonest_first);
	return tally->sorted;
}
