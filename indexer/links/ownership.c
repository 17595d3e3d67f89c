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

/*
 * A patch in doubt goes with most of its patchset. In a reply, it goes with the
 * patches of its thread that are sure, if there are any.
 */
static void
follow_neighbours(const GPtrArray *posts)
{
	g_autoptr(GHashTable) by_patchset = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) by_thread = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < posts->len; i++) {
		const Post *post = posts->pdata[i];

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

/* The posts of the threads that have both kinds, in their order. */
static GPtrArray *
posts_of_mixed_threads(const GPtrArray *posts)
{
	g_autoptr(Ids) ours = ids_new();
	g_autoptr(Ids) foreign = ids_new();
	GPtrArray *mixed = g_ptr_array_new();

	for (guint i = 0; i < posts->len; i++) {
		const Post *post = posts->pdata[i];

		ids_add(post->ours ? ours : foreign, post->thread);
	}
	ids_sort(ours);
	ids_sort(foreign);
	for (guint i = 0; i < posts->len; i++) {
		Post *post = posts->pdata[i];

		if (ids_contain(ours, post->thread) &&
		    ids_contain(foreign, post->thread))
			g_ptr_array_add(mixed, post);
	}
	return mixed;
}

/*
 * A patch may change only files that an earlier one in its thread brings. It is
 * ours if that one is, though the history has none of those files.
 */
static gboolean
follow_files(Db *db, const GPtrArray *posts, GError **error)
{
	static const char sql[] =
		"SELECT (SELECT paths FROM patches WHERE id = patch)"
		"  FROM unnest($1) WITH ORDINALITY wanted(patch, place) ORDER BY place";
	g_autoptr(GHashTable) our_files =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(Ids) patches = ids_new();

	for (guint i = 0; i < posts->len; i++)
		ids_add(patches, ((const Post *)posts->pdata[i])->patch);

	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(ids_param(patches)), error);

	for (int row = 0; row < PQntuples(rows); row++) {
		Post *post = posts->pdata[row];
		g_auto(GStrv) paths = db_get_texts(rows, row, 0);
		guint count = g_strv_length(paths), shared = 0;

		for (guint i = 0; i < count; i++) {
			char *key = g_strdup_printf("%u %s", post->thread,
						    paths[i]);

			g_free(paths[i]);
			paths[i] = key;
			shared += g_hash_table_contains(our_files, key);
		}
		post->ours |= 2 * shared > count;
		for (guint i = 0; post->ours && i < count; i++)
			g_hash_table_add(our_files, g_strdup(paths[i]));
	}
	return rows != NULL;
}

gboolean
ownership_decide(Db *db, const GPtrArray *posts, GError **error)
{
	follow_neighbours(posts);

	g_autoptr(GPtrArray) mixed = posts_of_mixed_threads(posts);

	return mixed->len == 0 || follow_files(db, mixed, error);
}
