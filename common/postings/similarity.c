#include "common/postings/similarity.h"

#include "common/db/ids.h"
#include "common/postings/trigram.h"

static gboolean
is_in_word(char c)
{
	return g_ascii_isalnum(c) || c & 0x80;
}

static Ids *
trigrams_of(const char *text)
{
	const Trigram padding = trigram_shift(trigram_shift(0, ' '), ' ');
	Ids *trigrams = ids_new();
	Trigram last = padding;

	for (; *text; text++) {
		if (!is_in_word(*text))
			continue;
		last = trigram_shift(last, (guint8)*text);
		ids_add(trigrams, last);
		if (!is_in_word(text[1])) {
			ids_add(trigrams, trigram_shift(last, ' '));
			last = padding;
		}
	}
	ids_sort(trigrams);
	return trigrams;
}

double
text_similarity(const char *one, const char *other)
{
	g_autoptr(Ids) these = trigrams_of(one);
	g_autoptr(Ids) those = trigrams_of(other);
	guint shared = 0;

	for (guint i = 0; i < these->len; i++)
		shared += ids_contain(those, g_array_index(these, Trigram, i));
	return shared ? (double)shared / (these->len + those->len - shared) : 0;
}
