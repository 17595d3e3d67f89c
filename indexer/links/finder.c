#include "indexer/links/finder.h"

#define DIGIT_BITS 16
#define DIGITS (1U << DIGIT_BITS)

struct Finder {
	GArray *entries;
	guint32 starts[DIGITS + 1]; /* by the high half of the hash */
};

Finder *
finder_new(void)
{
	Finder *finder = g_new0(Finder, 1);

	finder->entries =
		g_array_sized_new(FALSE, FALSE, sizeof(FinderEntry), 1);
	return finder;
}

void
finder_free(Finder *finder)
{
	g_array_unref(finder->entries);
	g_free(finder);
}

void
finder_add(Finder *finder, guint32 hash, guint32 number)
{
	FinderEntry entry = { hash, number };

	g_array_append_val(finder->entries, entry);
}

/* One pass of a radix sort, which keeps the numbers of a hash in order. */
static void
distribute(const FinderEntry *from, FinderEntry *to, guint count, guint shift,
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
finder_seal(Finder *finder)
{
	FinderEntry *entries = (FinderEntry *)finder->entries->data;
	guint count = finder->entries->len;
	g_autofree FinderEntry *spare = g_new0(FinderEntry, count + 1);

	distribute(entries, spare, count, 0, finder->starts);
	distribute(spare, entries, count, DIGIT_BITS, finder->starts);
}

static const FinderEntry *
first_from(const Finder *finder, guint32 hash, guint32 number)
{
	const FinderEntry *entries = (const FinderEntry *)finder->entries->data;
	guint32 low = finder->starts[hash >> DIGIT_BITS];
	guint32 high = finder->starts[(hash >> DIGIT_BITS) + 1];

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

FinderRange
finder_find(const Finder *finder, guint32 hash, guint32 from, guint32 to)
{
	return (FinderRange){ first_from(finder, hash, from),
			      first_from(finder, hash, MAX(from, to)) };
}
