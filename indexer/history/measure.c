#include "indexer/history/measure.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/diff/diff.h"
#include "common/diff/layout.h"

#define MAX_CLUSTER_GAP 3

/* Hashes are summed, so that neither order nor position matters. */
static guint64
hash_lines(const Lines *lines, guint32 start, guint32 count, guint64 seed)
{
	guint64 sum = 0;

	for (guint32 i = start; i < start + count; i++)
		sum += XXH3_64bits_withSeed(lines_at(lines, i),
					    lines_size(lines, i), seed);
	return sum;
}

static guint64
hash_changed_lines(const Lines *old, const Lines *new, const GArray *hunks)
{
	guint64 sum = 0;

	for (guint i = 0; i < hunks->len; i++) {
		const Hunk *hunk = &g_array_index(hunks, Hunk, i);

		sum += hash_lines(old, hunk->old_start, hunk->old_count, '-') +
		       hash_lines(new, hunk->new_start, hunk->new_count, '+');
	}
	return sum;
}

/* Leaves the lines, without their layout, in "normalized". */
static guint64
hash_normalized(GString *normalized, const Lines *lines, guint32 start,
		guint32 count, guint64 seed)
{
	g_autofree guint32 *ends = g_new(guint32, count + 1);
	guint64 sum = 0;

	layout_normalize(normalized, lines, start, count, ends);
	for (guint32 i = 0, from = 0; i < count; from = ends[i++]) {
		from += from < ends[i] && normalized->str[from] == ' ';
		if (from < ends[i])
			sum += XXH3_64bits_withSeed(normalized->str + from,
						    ends[i] - from, seed);
	}
	return sum;
}

/*
 * Once lines are reindented, a diff pairs their braces and blank lines with the
 * wrong ones, and what one hunk loses turns up in the next. So hunks that are
 * close together are also compared as one.
 */
static void
measure_cluster(Measure *measure, const Lines *old, const Lines *new,
		const Hunk *first, const Hunk *last, guint64 seed)
{
	g_autoptr(GString) before = g_string_new(NULL);
	g_autoptr(GString) after = g_string_new(NULL);
	guint32 lines = 0, reformatted = 0;

	for (const Hunk *hunk = first; hunk <= last; hunk++) {
		measure->removed += hunk->old_count;
		measure->added += hunk->new_count;
		measure->patch_hash +=
			hash_normalized(before, old, hunk->old_start,
					hunk->old_count, seed) +
			hash_normalized(after, new, hunk->new_start,
					hunk->new_count, ~seed);
		lines += hunk->old_count + hunk->new_count;
		if (g_string_equal(before, after))
			reformatted += hunk->old_count + hunk->new_count;
	}

	if (reformatted < lines && first < last) {
		layout_normalize(before, old, first->old_start,
				 last->old_start + last->old_count -
					 first->old_start,
				 NULL);
		layout_normalize(after, new, first->new_start,
				 last->new_start + last->new_count -
					 first->new_start,
				 NULL);
		if (g_string_equal(before, after))
			reformatted = lines;
	}
	measure->reformatted += reformatted;
}

static void
measure_hunks(Measure *measure, const Lines *old, const Lines *new,
	      const GArray *hunks)
{
	const Hunk *all = (const Hunk *)hunks->data;
	guint64 seed = measure->patch_hash;

	for (guint first = 0, end = 1; first < hunks->len; first = end++) {
		while (end < hunks->len &&
		       diff_stretch_before(hunks, end, old->count).old_count <=
			       MAX_CLUSTER_GAP)
			end++;
		measure_cluster(measure, old, new, &all[first], &all[end - 1],
				seed);
	}
}

gboolean
measure_change(Change *change, BlobCache *blobs, const GArray *blamed,
	       GError **error)
{
	g_autoptr(Blob) old = blob_read(blobs, &change->old.file);
	g_autoptr(Blob) new = blob_read(blobs, &change->new.file);
	const char *path = change->new.path->text;
	Measure *measure = &change->measure;

	measure->patch_hash = XXH3_64bits(path, strlen(path));
	measure->is_binary = old->content == CONTENT_BINARY ||
			     new->content == CONTENT_BINARY;
	if (oid_equal(&old->id, &new->id))
		return TRUE;
	if (old->content != CONTENT_TEXT || new->content != CONTENT_TEXT) {
		measure->patch_hash += XXH3_64bits(&new->id, sizeof new->id);

		/*
		 * One side may be text, and have tags or removals, yet git
		 * shows no lines.
		 */
		if (blamed && blamed->len > 0)
			measure->irregular = IRREGULAR_LINES;
		return TRUE;
	}

	g_autoptr(GArray) shown = NULL;
	if (!blamed ||
	    diff_styles_may_differ(&old->lines, &new->lines, blamed)) {
		shown = diff_lines(&old->lines, &new->lines, DIFF_AS_SHOW,
				   error);
		if (!shown)
			return FALSE;
	}
	if (blamed && shown &&
	    hash_changed_lines(&old->lines, &new->lines, shown) !=
		    hash_changed_lines(&old->lines, &new->lines, blamed))
		measure->irregular = IRREGULAR_LINES;

	measure_hunks(measure, &old->lines, &new->lines,
		      shown ? shown : blamed);
	return TRUE;
}
