#include "indexer/postings/builder.h"

#include "common/pack.h"

/* Small enough that a lookup reads little else, on average. */
#define PAGE_BYTES 3072

typedef struct {
	Trigram trigram;
	guint32 size, capacity;
	guint8 *gaps;
} List;

struct PostingsBuilder {
	guint32 count;
	GArray *lists;

	/*
	 * By trigram, counting from 1. Text uses few of the possible trigrams,
	 * so most of these tables is never touched and costs no memory.
	 */
	guint16 *last_text;
	guint32 *list_number;
};

PostingsBuilder *
postings_builder_new(void)
{
	PostingsBuilder *builder = g_new0(PostingsBuilder, 1);

	builder->lists = g_array_new(FALSE, FALSE, sizeof(List));
	builder->last_text = g_new0(guint16, TRIGRAM_COUNT);
	builder->list_number = g_new0(guint32, TRIGRAM_COUNT);
	return builder;
}

void
postings_builder_free(PostingsBuilder *builder)
{
	for (guint i = 0; i < builder->lists->len; i++)
		g_free(g_array_index(builder->lists, List, i).gaps);
	g_array_unref(builder->lists);
	g_free(builder->last_text);
	g_free(builder->list_number);
	g_free(builder);
}

guint32
postings_builder_count(const PostingsBuilder *builder)
{
	return builder->count;
}

static void
post(PostingsBuilder *builder, Trigram trigram)
{
	if (!builder->list_number[trigram]) {
		List empty = { .trigram = trigram };

		g_array_append_val(builder->lists, empty);
		builder->list_number[trigram] = builder->lists->len;
	}

	List *list = &g_array_index(builder->lists, List,
				    builder->list_number[trigram] - 1);
	if (list->capacity - list->size < PACK_MAX_BYTES) {
		list->capacity += list->capacity / 2 + 2 * PACK_MAX_BYTES;
		list->gaps = g_realloc(list->gaps, list->capacity);
	}
	list->size +=
		pack_uint_to(list->gaps + list->size,
			     builder->count - builder->last_text[trigram]);
	builder->last_text[trigram] = (guint16)builder->count;
}

void
postings_builder_add(PostingsBuilder *builder, const char *text, gsize size)
{
	const guint16 *last_text = builder->last_text;
	guint32 number = ++builder->count;
	Trigram trigram = 0;
	gsize column = 0;

	g_assert(number <= SEGMENT_MAX_TEXTS);
	for (gsize i = 0; i < size; i++) {
		trigram = trigram_shift(trigram, (guint8)text[i]);
		column = text[i] == '\n' ? 0 : column + 1;
		if (last_text[trigram] != number && column >= 3)
			post(builder, trigram);
	}
}

static void
append_list(GByteArray *page, const List *list, guint32 bitmap_size)
{
	pack_uint(page, list->trigram);
	if (list->size <= bitmap_size) {
		pack_uint(page, (guint64)list->size * 2);
		g_byte_array_append(page, list->gaps, list->size);
		return;
	}

	g_autofree guint8 *bitmap = g_malloc0(bitmap_size);
	Unpacker gaps = unpacker(list->gaps, list->size);
	for (guint64 after = 0; unpack_more(&gaps);) {
		after += unpack_uint(&gaps);
		bitmap[(after - 1) / 8] |= (guint8)(1 << (after - 1) % 8);
	}
	pack_uint(page, (guint64)bitmap_size * 2 + 1);
	g_byte_array_append(page, bitmap, bitmap_size);
}

GPtrArray *
postings_builder_pages(const PostingsBuilder *builder)
{
	const List *lists = (const List *)builder->lists->data;
	guint32 bitmap_size = builder->count / 8 + 1;
	gsize total = 0;

	for (guint i = 0; i < builder->lists->len; i++)
		total += sizeof(Trigram) + MIN(lists[i].size, bitmap_size);

	GPtrArray *pages = g_ptr_array_new_with_free_func(
		(GDestroyNotify)g_byte_array_unref);
	while (pages->len < MIN(total / PAGE_BYTES + 1, SEGMENT_MAX_PAGES))
		g_ptr_array_add(pages, g_byte_array_new());

	for (guint i = 0; i < builder->lists->len; i++)
		append_list(pages->pdata[trigram_hash(lists[i].trigram,
						      pages->len)],
			    &lists[i], bitmap_size);
	return pages;
}
