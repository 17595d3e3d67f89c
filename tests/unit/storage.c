/* Packed numbers, postings and the cache. */
#include "common/cache/cache.h"
#include "common/pack.h"
#include "common/postings/postings.h"
#include "indexer/postings/builder.h"

#define TEXTS 700

static void
test_pack(void)
{
	static const gint64 numbers[] = { 0,	       -1,	   1,
					  63,	       64,	   -65,
					  G_MAXUINT32, G_MININT64, G_MAXINT64 };
	g_autoptr(GByteArray) out = g_byte_array_new();

	pack_uint(out, 300);
	pack_int(out, -2);
	g_assert_cmpmem(out->data, out->len, "\xac\x02\x03", 3);

	for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++) {
		pack_int(g_byte_array_set_size(out, 0), numbers[i]);
		g_assert_cmpuint(out->len, <=, PACK_MAX_BYTES);

		Unpacker whole = unpacker(out->data, out->len);
		g_assert_cmpint(unpack_int(&whole), ==, numbers[i]);
		g_assert_false(whole.damaged || unpack_more(&whole));

		Unpacker cut = unpacker(out->data, out->len - 1);
		g_assert_cmpint(unpack_int(&cut), ==, 0);
		g_assert_true(cut.damaged);
	}

	Unpacker endless =
		unpacker("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01", 11);
	Unpacker few = unpacker("ab", 2);
	g_assert_cmpuint(unpack_uint(&endless), ==, 0);
	g_assert_null(unpack_bytes(&few, G_MAXUINT64));
	g_assert_true(endless.damaged && few.damaged);
}

/* Early letters are common, so that some lists are bitmaps and some gaps. */
static char *
random_text(GRand *random, int size)
{
	static const char bytes[] = "aA\nbcdefghijklmnopqrstuvw\xe9";
	char *text = g_malloc0(size + 1);

	for (int i = 0; i < size; i++)
		text[i] = bytes[g_rand_int_range(
			random, 0, g_rand_int_range(random, 1, sizeof bytes))];
	return text;
}

static const guint8 *
lend_page(guint32 number, gsize *size, gpointer pages)
{
	const GByteArray *page = ((GPtrArray *)pages)->pdata[number];

	*size = page->len;
	return page->data;
}

static gboolean
holds(const char *folded_text, const char *word, int start)
{
	g_autofree char *three = g_ascii_strdown(word + start, 3);

	return !strchr(three, '\n') && strstr(folded_text, three);
}

/* The two trigrams of a word of four bytes, both or either. */
static void
check_word(GPtrArray *pages, char *const *texts, const char *word,
	   gboolean both)
{
	g_autoptr(GArray) trigrams = g_array_new(FALSE, FALSE, sizeof(Trigram));
	g_autoptr(GPtrArray) children = g_ptr_array_new();
	TrigramQuery query = { both ? TRIGRAM_ALL_OF : TRIGRAM_ONE_OF, trigrams,
			       children };
	Trigram trigram = 0;

	for (int i = 0; i < 4; i++) {
		trigram = trigram_shift(trigram, word[i]);
		if (i >= 2)
			g_array_append_val(trigrams, trigram);
	}

	g_autofree Bitset *selected = postings_select(&query, TEXTS, pages->len,
						      lend_page, pages, NULL);
	for (int i = 0; i < TEXTS; i++)
		g_assert_cmpint(!!bitset_has(selected, i), ==,
				holds(texts[i], word, 0) +
						holds(texts[i], word, 1) >
					both);
}

static void
test_postings(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(PostingsBuilder) builder = postings_builder_new();
	g_auto(GStrv) texts = g_new0(char *, TEXTS + 1);

	for (int i = 0; i < TEXTS; i++) {
		g_autofree char *text = random_text(random, i % 200);

		postings_builder_add(builder, text, strlen(text));
		texts[i] = g_ascii_strdown(text, -1);
	}

	g_autoptr(GPtrArray) pages = postings_builder_pages(builder);
	g_assert_cmpuint(pages->len, >, 1);
	for (int i = 0; i < 300; i++) {
		g_autofree char *word = random_text(random, 4);

		check_word(pages, texts, word, i % 2);
	}
}

static guint freed;

static void
count_freed(gpointer value G_GNUC_UNUSED)
{
	freed++;
}

static void
put(guint64 id, gsize kilobytes)
{
	Cached *value = cached_new(kilobytes << 10, count_freed);

	cache_put((CacheKey){ 1, id, 0 }, value);
	cached_unref(value);
}

static gboolean
has(CacheKey key)
{
	Cached *value = cache_get(key);
	gboolean found = value != NULL;

	cached_unref(value);
	return found;
}

static void
test_cache(void)
{
	put(1, 300);
	put(2, 300);
	put(3, 300);

	Cached *held = cache_get((CacheKey){ 1, 1, 0 });
	put(4, 300);
	g_assert_false(has((CacheKey){ 1, 2, 0 }));
	g_assert_true(has((CacheKey){ 1, 3, 0 }));
	g_assert_false(has((CacheKey){ 2, 3, 0 }) ||
		       has((CacheKey){ 1, 3, 1 }));
	g_assert_cmpuint(freed, ==, 1);

	/* Neither a second copy nor a value over the limit displaces any. */
	gsize room = cache_room();
	put(3, 300);
	put(5, 2000);
	g_assert_cmpuint(cache_room(), ==, room);
	g_assert_cmpuint(freed, ==, 3);

	put(6, 1000);
	g_assert_false(has((CacheKey){ 1, 1, 0 }));
	g_assert_cmpuint(freed, ==, 5);
	cached_unref(held);
	g_assert_cmpuint(freed, ==, 6);
}

int
main(int argc, char **argv)
{
	g_setenv("ANNALS_CACHE_MB", "1", TRUE);
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/pack", test_pack);
	g_test_add_func("/postings", test_postings);
	g_test_add_func("/cache", test_cache);
	return g_test_run();
}
