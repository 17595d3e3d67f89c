/*
 * A chunk index may select too much, but never leaves out a line that has a
 * word.
 */
#include "common/postings/chunk_index.h"

#include "common/text/lines.h"

#define WORDS 4000

static GString *
random_text(GRand *rand, gsize size)
{
	GString *text = g_string_new(NULL);

	while (text->len < size) {
		int words = g_rand_int_range(rand, 0, 50) ?
				    g_rand_int_range(rand, 0, 6) :
				    300;

		while (words-- > 0)
			g_string_append_printf(
				text, "W%04x ",
				g_rand_int_range(rand, 0, WORDS));
		g_string_append_c(text, '\n');
	}
	return text;
}

/* Returns how many bytes were selected. */
static gsize
check_word(const ChunkIndex *chunk_index, const Lines *lines, const char *word)
{
	g_autoptr(GArray) trigrams = g_array_new(FALSE, FALSE, sizeof(Trigram));
	g_autoptr(GPtrArray) children = g_ptr_array_new();
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(TextRange));
	g_autofree gboolean *selected = g_new0(gboolean, lines->count);
	Trigram trigram = 0;
	gsize bytes = 0;

	for (gsize i = 0; word[i]; i++) {
		trigram = trigram_shift(trigram, word[i]);
		if (i >= 2)
			g_array_append_val(trigrams, trigram);
	}
	if (!chunk_index_select(
		    chunk_index,
		    &(TrigramQuery){ TRIGRAM_ALL_OF, trigrams, children },
		    ranges))
		return lines->size;

	for (guint i = 0; i < ranges->len; i++) {
		TextRange range = g_array_index(ranges, TextRange, i);

		g_assert_cmpuint(range.offset, ==, lines->starts[range.line]);
		g_assert_cmpuint(range.offset + range.size, ==,
				 lines->starts[range.line + range.lines]);
		while (range.lines-- > 0)
			selected[range.line++] = TRUE;
		bytes += range.size;
	}
	for (guint32 i = 0; i < lines->count; i++)
		g_assert_true(selected[i] ||
			      !span_find(lines_span(lines, i), word));
	return bytes;
}

static void
check_size(gconstpointer size)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	g_autoptr(GString) text = random_text(rand, GPOINTER_TO_SIZE(size));
	g_autofree ChunkIndex *chunk_index =
		chunk_index_new((Span){ text->str, text->len });
	g_auto(Lines) lines = { 0 };
	gsize bytes = 0, asked = 0;

	lines_init(&lines, text->str, text->len);
	for (int i = 0; i < WORDS; i += 37, asked++) {
		g_autofree char *word = g_strdup_printf("W%04x ", i);

		bytes += check_word(chunk_index, &lines, word);
	}
	g_assert_cmpuint(bytes / asked, <, text->len / 2);
}

int
main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_data_func("/chunk-index/one-group", GSIZE_TO_POINTER(30000),
			     check_size);
	g_test_add_data_func("/chunk-index/full-group", GSIZE_TO_POINTER(65535),
			     check_size);
	g_test_add_data_func("/chunk-index/many-groups",
			     GSIZE_TO_POINTER(300000), check_size);
	return g_test_run();
}
