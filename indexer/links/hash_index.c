#include "indexer/links/hash_index.h"

#define DIGIT_BITS 16
#define DIGITS (1U << DIGIT_BITS)

struct HashIndex {
	GArray *entries;
	guint32 starts[DIGITS + 1]; /* by the high half of the hash */
};

HashIndex *
hash_index_new(void)
{
	HashIndex *index = g_new0(HashIndex, 1);

	index->entries = g_array_sized_new(FALSE, FALSE, sizeof(HashEntry), 1);
	return index;
}

void
hash_index_free(HashIndex *index)
{
	g_array_unref(index->entries);
	g_free(index);
}

void
hash_index_add(HashIndex *index, guint32 hash, guint32 number)
{
	HashEntry entry = { hash, number };

	g_array_append_val(index->entries, entry);
}

/* One pass of a radix sort, which keeps the numbers of a hash in order. */
static void
distribute(const HashEntry *from, HashEntry *to, guint count, guint shift,
	   guint32 *starts)
{
	memset(starts, 0, (DIGITS + 1) * sizeof(*starts));
	for (guint i = 0; i < count; i++)
		starts[(from[i].hash >> shift) % DIGITS]++;
	for (guint digit = 1; digit <= DIGITS; digit++)
		starts[digit] += starts[digit - 1];
	for (guint i = count; i-- > 0;)
		to[--starts[(from[i].hash >> shift) % DIGITS]] = from[i];
}

void
hash_index_seal(HashIndex *index)
{
	HashEntry *entries = (HashEntry *)index->entries->data;
	guint count = index->entries->len;
	g_autofree HashEntry *spare = g_new0(HashEntry, count + 1);

	distribute(entries, spare, count, 0, index->starts);
	distribute(spare, entries, count, DIGIT_BITS, index->starts);
}

static const HashEntry *
first_from(const HashIndex *index, guint32 hash, guint32 number)
{
	const HashEntry *entries = (const HashEntry *)index->entries->data;
	guint32 low = index->starts[hash >> DIGIT_BITS];
	guint32 high = index->starts[(hash >> DIGIT_BITS) + 1];

	while (low < high) {
		guint32 middle = low + (high - low) / 2;

		if (entries[middle].hash < hash ||
		    (entries[middle].hash == hash &&
		     entries[middle].number < number))
			low = middle + 1;
		else
			high = middle;
	}
	return entries + low;
}

HashRange
hash_index_find(const HashIndex *index, guint32 hash, guint32 from, guint32 to)
{
	return (HashRange){ first_from(index, hash, from),
			    first_from(index, hash, MAX(from, to)) };
}
