/*
 * The input is read as each packed format of the history store in turn. What a
 * decoder accepts must be safe for its readers, and must come back the same
 * when it is packed and decoded again.
 *
 * The first byte is the number of lines that a block or a version should have.
 */
#include "common/history/delta.h"
#include "common/history/version.h"
#include "common/postings/postings.h"
#include "tests/fuzz/fuzz.h"

#define LAST_ID 100 /* of each kind */
#define TEXTS 100

static const Store store = { .last_commit = LAST_ID,
			     .last_version = LAST_ID,
			     .last_lineage = LAST_ID,
			     .last_block = LAST_ID };

static Unpacker
bytes_of(Span packed)
{
	return unpacker(packed.data, packed.size);
}

static void
check_tags(Span packed, guint32 lines)
{
	g_autofree Tag *tags = g_new(Tag, packed.size / 4);
	g_autofree Tag *again = g_new(Tag, packed.size / 4);
	g_autoptr(GByteArray) out = g_byte_array_new();
	guint32 count = tags_unpack(bytes_of(packed), tags, lines, LAST_ID);
	Block block = { .tags = tags, .tag_count = count };

	if (count == 0)
		return;
	for (guint32 i = 0; i < count; i++)
		for (guint32 n = 0; n < tags[i].count; n++)
			g_assert_cmpuint(
				block_tag(&block, tags[i].first + n).commit, ==,
				tags[i].commit);
	tags_pack(out, tags, count);
	g_assert_cmpuint(tags_unpack(unpacker(out->data, out->len), again,
				     lines, LAST_ID),
			 ==, count);
	g_assert_cmpmem(again, count * sizeof(Tag), tags, count * sizeof(Tag));
}

static void
check_removals(Span packed)
{
	g_autoptr(GArray) first = g_array_new(FALSE, FALSE, sizeof(Removal));
	g_autoptr(GArray) again = g_array_new(FALSE, FALSE, sizeof(Removal));
	g_autoptr(GByteArray) out = g_byte_array_sized_new(packed.size + 1);

	if (!removals_unpack(bytes_of(packed), first, LAST_ID))
		return;
	removals_pack(out, (const Removal *)first->data, first->len);
	g_assert_true(
		removals_unpack(unpacker(out->data, out->len), again, LAST_ID));
	g_assert_cmpmem(again->data, again->len * sizeof(Removal), first->data,
			first->len * sizeof(Removal));
}

/* Its runs must hold as many lines as version_instances() makes room for. */
static Version *
decode_version(Span packed, const Version *base, guint32 lines)
{
	g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(Run));
	guint64 total = 0;

	if (!pieces_apply(bytes_of(packed), base, lines, runs))
		return NULL;

	Version *version =
		cached_new(sizeof *version + runs->len * sizeof(Run), NULL);

	version->run_count = runs->len;
	for (guint i = 0; i < runs->len; i++) {
		Run run = g_array_index(runs, Run, i);

		g_assert_cmpuint(run.first + run.count, <=, BLOCK_BYTES);
		version->runs[i] = run;
		total += run.count;
	}
	g_assert_cmpuint(total, ==, lines);
	return version;
}

static void
check_pieces(Span packed, guint32 lines)
{
	static const Piece of_base[] = { { 1, 0, 5 },
					 { 2, 7, 1 },
					 { 1, 9, 90 } };
	g_autoptr(GByteArray) out = g_byte_array_new();

	pieces_pack(out, of_base, G_N_ELEMENTS(of_base));

	g_autoptr(Version) base = decode_version(
		(Span){ (const char *)out->data, out->len }, NULL, 96);

	g_assert_nonnull(base);
	cached_unref(decode_version(packed, base, lines));
	cached_unref(decode_version(packed, NULL, lines));
}

/* A tree is made in one pass over the entries; a path is found by halves. */
static void
check_tree(Span packed)
{
	Delta *delta = delta_unpack(&store, 0, (const guint8 *)packed.data,
				    packed.size);
	g_autoptr(GByteArray) out = g_byte_array_sized_new(packed.size + 1);

	if (!delta)
		return;
	for (guint32 i = 0; i < delta->count; i++)
		g_assert_true(delta_find(delta, delta->entries[i].path) ==
			      &delta->entries[i]);
	delta_pack(out, delta);

	Delta *again = delta_unpack(&store, 0, out->data, out->len);

	g_assert_cmpmem(again->entries, again->count * sizeof(DeltaEntry),
			delta->entries, delta->count * sizeof(DeltaEntry));
	cached_unref(again);
	cached_unref(delta);
}

static const guint8 *
lend_page(guint32 number G_GNUC_UNUSED, gsize *size, gpointer page)
{
	*size = ((Span *)page)->size;
	return (const guint8 *)((Span *)page)->data;
}

/* The texts with all of "count" trigrams from "first" on; NULL if damaged. */
static Bitset *
select_texts(Span page, Trigram first, guint count)
{
	g_autoptr(GArray) trigrams = g_array_new(FALSE, FALSE, sizeof(Trigram));
	g_autoptr(GPtrArray) children = g_ptr_array_new();
	TrigramQuery query = { TRIGRAM_ALL_OF, trigrams, children };

	for (Trigram trigram = first; trigram < first + count; trigram++)
		g_array_append_val(trigrams, trigram);
	return postings_select(&query, TEXTS, 1, lend_page, &page, NULL);
}

static void
check_postings(Span page)
{
	g_autofree Bitset *one = select_texts(page, 1, 1);
	g_autofree Bitset *other = select_texts(page, 2, 1);
	g_autofree Bitset *both = select_texts(page, 1, 2);

	for (gsize i = 0; one && other && i < bitset_words(TEXTS); i++)
		g_assert_cmphex(both[i], ==, one[i] & other[i]);
}

void
fuzz_target(Span input)
{
	guint32 lines = (guint8)span_at(input, 0);
	Span packed = span_from(input, 1);

	check_tags(packed, lines);
	check_removals(packed);
	check_pieces(packed, lines);
	check_tree(packed);
	check_postings(packed);
}
