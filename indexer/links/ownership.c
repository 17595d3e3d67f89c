/*
 * indexer/links/ownership.c - settles the patches whose evidence leaves doubt
 *
 * Say that part 1 of a patchset only adds a file, and part 2 changes that file
 * and the Makefile. Part 2 is surely ours, and part 1 goes with it. A part that
 * is surely foreign stays so, since a patchset may mix kernel and tools.
 */
#include "indexer/links/ownership.h"

#include "indexer/links/posts.h"

static gboolean
is_sure(const Post *post)
{
	return ABS(post->evidence) == EVIDENCE_SURELY_OURS;
}

static int
sum_at(GHashTable *sums, gconstpointer key)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(sums, key));
}

static void
add_to_sum(GHashTable *sums, gpointer key, int value)
{
	g_hash_table_insert(sums, key,
			    GINT_TO_POINTER(sum_at(sums, key) + value));
}

/* A set of files, each in one thread. */
static GHashTable *
files_new(void)
{
	return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

static gint64
file_key(const Post *post, guint index)
{
	return (gint64)post->thread << 32 | ids_data(post->paths)[index];
}

static void
files_add(GHashTable *files, const Post *post)
{
	for (guint i = 0; i < post->paths->len; i++) {
		gint64 key = file_key(post, i);

		g_hash_table_add(files, g_memdup2(&key, sizeof(key)));
	}
}

static gboolean
files_have_most_of(GHashTable *files, const Post *post)
{
	guint shared = 0;

	for (guint i = 0; i < post->paths->len; i++) {
		gint64 key = file_key(post, i);

		shared += g_hash_table_contains(files, &key);
	}
	return 2 * shared > post->paths->len;
}

/*
 * A patch in doubt goes with most of its patchset. In a reply, it goes with the
 * patches of its thread that are sure, if there are any.
 */
static void
follow_neighbours(const GPtrArray *posts)
{
	g_autoptr(GHashTable) by_patchset = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) by_thread = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) proposed = files_new();

	for (guint i = 0; i < posts->len; i++) {
		const Post *post = posts->pdata[i];

		/* No history can have the files that an earlier part brings. */
		if (post->evidence < 0 && files_have_most_of(proposed, post))
			continue;
		if (post->evidence > 0)
			files_add(proposed, post);
		add_to_sum(by_patchset, post->patchset, post->evidence);
		if (is_sure(post))
			add_to_sum(by_thread, GUINT_TO_POINTER(post->thread),
				   post->evidence);
	}
	for (guint i = 0; i < posts->len; i++) {
		Post *post = posts->pdata[i];
		int thread = sum_at(by_thread, GUINT_TO_POINTER(post->thread));
		int sum = post->is_reply && thread ?
				  thread :
				  sum_at(by_patchset, post->patchset);

		post->ours =
			(sum && !is_sure(post) ? sum : post->evidence) >= 0;
	}
}

/*
 * A patch may change only files that an earlier one in its thread brings. It is
 * ours if that one is, though the history has none of those files.
 */
static void
follow_files(const GPtrArray *posts)
{
	g_autoptr(GHashTable) ours = files_new();

	for (guint i = 0; i < posts->len; i++) {
		Post *post = posts->pdata[i];

		post->ours |= files_have_most_of(ours, post);
		if (post->ours)
			files_add(ours, post);
	}
}

void
ownership_decide(const GPtrArray *posts)
{
	follow_neighbours(posts);
	follow_files(posts);
}
