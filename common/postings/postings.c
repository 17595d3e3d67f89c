#include "common/postings/postings.h"

#include "common/error.h"
#include "common/pack.h"

typedef struct {
	guint32 text_count, page_count;
	PostingsPageFunc page;
	gpointer data;
	gboolean damaged;
} Lookup;

void
postings_pages_for(const TrigramQuery *query, guint32 page_count, Bitset *pages)
{
	if (query->op == TRIGRAM_ANYTHING)
		return;
	for (guint i = 0; i < query->trigrams->len; i++)
		bitset_add(pages, trigram_hash(g_array_index(query->trigrams,
							     Trigram, i),
					       page_count));
	for (guint i = 0; i < query->children->len; i++)
		postings_pages_for(query->children->pdata[i], page_count,
				   pages);
}

static void
read_list(Lookup *lookup, Unpacker list, gboolean is_bitmap, Bitset *texts)
{
	gsize size = (gsize)(list.end - list.next);
	gsize words = bitset_words(lookup->text_count);

	if (is_bitmap) {
		memcpy(texts, list.next, MIN(size, words * sizeof *texts));
		for (gsize i = 0; i < words; i++)
			texts[i] = GUINT64_FROM_LE(texts[i]);
		return;
	}
	for (guint64 after = 0; unpack_more(&list);) {
		after += unpack_uint(&list);
		if (after - 1 < lookup->text_count)
			bitset_add(texts, after - 1);
		else
			unpack_reject(&list);
	}
	lookup->damaged |= list.damaged;
}

static Bitset *
texts_with(Lookup *lookup, Trigram trigram)
{
	Bitset *texts = bitset_new(lookup->text_count);
	gsize size = 0;
	const guint8 *bytes = lookup->page(
		trigram_hash(trigram, lookup->page_count), &size, lookup->data);
	Unpacker page = unpacker(bytes, size);

	while (unpack_more(&page)) {
		guint64 listed = unpack_uint(&page);
		guint64 header = unpack_uint(&page);
		const guint8 *list = unpack_bytes(&page, header / 2);

		if (list && listed == trigram) {
			read_list(lookup, unpacker(list, header / 2),
				  header % 2 == 1, texts);
			break;
		}
	}
	lookup->damaged |= page.damaged;
	return texts;
}

static Bitset *
evaluate(Lookup *lookup, const TrigramQuery *query)
{
	gsize words = bitset_words(lookup->text_count);
	Bitset *texts = bitset_new(lookup->text_count);
	gboolean unite = query->op == TRIGRAM_ONE_OF;

	if (!unite)
		memset(texts, 0xff, words * sizeof *texts);
	if (query->op == TRIGRAM_ANYTHING)
		return texts;

	guint leaves = query->trigrams->len;
	for (guint i = 0; i < leaves + query->children->len; i++) {
		g_autofree Bitset *term =
			i < leaves ?
				texts_with(lookup,
					   g_array_index(query->trigrams,
							 Trigram, i)) :
				evaluate(lookup,
					 query->children->pdata[i - leaves]);
		Bitset any = 0;

		for (gsize w = 0; w < words; w++) {
			texts[w] =
				unite ? texts[w] | term[w] : texts[w] & term[w];
			any |= texts[w];
		}
		if (!unite && !any)
			break;
	}
	return texts;
}

Bitset *
postings_select(const TrigramQuery *query, guint32 text_count,
		guint32 page_count, PostingsPageFunc page, gpointer data,
		GError **error)
{
	Lookup lookup = { text_count, page_count, page, data, FALSE };
	g_autofree Bitset *texts = evaluate(&lookup, query);

	if (lookup.damaged)
		return fail_null(error, ANNALS_ERROR_DAMAGED,
				 "a page of the trigram index is damaged");
	return g_steal_pointer(&texts);
}
