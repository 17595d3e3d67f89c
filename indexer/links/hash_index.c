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
	HashIndex *hash_index = g_new0(HashIndex, 1);

	hash_index->entries =
		g_array_sized_new(FALSE, FALSE, sizeof(HashEntry), 1);
	return hash_index;
}

void
hash_index_free(HashIndex *hash_index)
{
	g_array_unref(hash_index->entries);
	g_free(hash_index);
}

void
hash_index_add(HashIndex *hash_index, guint32 hash, guint32 number)
{
	HashEntry entry = { hash, number };

	g_array_append_val(hash_index->entries, entry);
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
hash_index_seal(HashIndex *hash_index)
{
	HashEntry *entries = (HashEntry *)hash_index->entries->data;
	guint count = hash_index->entries->len;
	g_autofree HashEntry *spare = g_new0(HashEntry, count + 1);

	distribute(entries, spare, count, 0, hash_index->starts);
	distribute(spare, entries, count, DIGIT_BITS, hash_index->starts);
}

static const HashEntry *
first_from(const HashIndex *hash_index, guint32 hash, guint32 number)
{
	const HashEntry *entries = (const HashEntry *)hash_index->entries->data;
	guint32 low = hash_index->starts[hash >> DIGIT_BITS];
	guint32 high = hash_index->starts[(hash >> DIGIT_BITS) + 1];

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
hash_index_find(const HashIndex *hash_index, guint32 hash, guint32 from,
		guint32 to)
{
	return (HashRange){ first_from(hash_index, hash, from),
			    first_from(hash_index, hash, MAX(from, to)) };
}
