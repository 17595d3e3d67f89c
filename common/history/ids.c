#include "common/history/ids.h"

static int
compare_ids(gconstpointer a, gconstpointer b)
{
	guint32 left = *(const guint32 *)a, right = *(const guint32 *)b;

	return (left > right) - (left < right);
}

void
ids_sort_unique(GArray *ids)
{
	guint32 *id = ids_data(ids);
	guint kept = 0;

	g_array_sort(ids, compare_ids);
	for (guint i = 0; i < ids->len; i++)
		if (kept == 0 || id[kept - 1] != id[i])
			id[kept++] = id[i];
	g_array_set_size(ids, kept);
}

guint
ids_position(const GArray *ids, guint32 id)
{
	guint low = 0, high = ids->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (ids_data(ids)[middle] < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
