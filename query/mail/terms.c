#include "query/mail/terms.h"

#include "common/error.h"

#define CURLY_OPEN "\xe2\x80\x9c"
#define CURLY_CLOSE "\xe2\x80\x9d"

static gboolean
add_words(Terms *terms, const char *text, gsize size, gboolean is_phrase,
	  gboolean excluded, GError **error)
{
	WordScan scan = words_scan(text, size);
	guint first = terms->word_count;

	for (const WordKeys *word; (word = words_next(&scan));) {
		if (terms->word_count == MAX_QUERY_WORDS)
			return fail(error, ANNALS_ERROR_LIMIT,
				    "the query has more than %d words\n"
				    "hint: Keep the most telling ones.",
				    MAX_QUERY_WORDS);
		terms->excluded[terms->word_count] = excluded;
		terms->words[terms->word_count++] = *word;
	}
	if ((is_phrase || excluded) && terms->word_count > first)
		terms->phrases[terms->phrase_count++] =
			(Phrase){ first, terms->word_count - first, excluded };
	return TRUE;
}

gboolean
terms_parse(Terms *terms, const char *query, GError **error)
{
	g_autofree char *valid = g_utf8_make_valid(query, -1);
	g_autoptr(GString) text = g_string_new(valid);

	g_string_replace(text, CURLY_OPEN, "\"", 0);
	g_string_replace(text, CURLY_CLOSE, "\"", 0);
	*terms = (Terms){ .whole = words_whole_key(text->str) };

	for (const char *at = text->str; *(at += strspn(at, " \t\r\n"));) {
		/* "--force" is a flag, and "-1" a number. */
		gboolean excluded = at[0] == '-' &&
				    (g_ascii_isalpha(at[1]) || at[1] == '"' ||
				     at[1] == '_' || at[1] & 0x80);
		const char *start = at + excluded;
		const char *close =
			*start == '"' ? strchr(start + 1, '"') : NULL;

		at = close ? close + 1 : start + strcspn(start, " \t\r\n");
		if (!add_words(terms, start, (gsize)(at - start), close != NULL,
			       excluded, error))
			return FALSE;
	}

	for (guint i = 0; i < terms->word_count; i++)
		if (!terms->excluded[i])
			return TRUE;
	return fail(
		error, ANNALS_ERROR_INVALID,
		"the query \"%s\" has no word to look for\n"
		"hint: Quote a word that begins with \"-\". To list threads without a query, use list_threads.",
		valid);
}

const Phrase *
terms_first_required(const Terms *terms)
{
	for (guint i = 0; i < terms->phrase_count; i++)
		if (!terms->phrases[i].excluded)
			return &terms->phrases[i];
	return NULL;
}

static gboolean
word_has(const WordKeys *word, WordKey key)
{
	for (const WordKey *part = word->parts; *part; part++)
		if (*part == key)
			return TRUE;
	return word->key == key;
}

/* Follows every partial match at once: bit i is one of i + 1 words. */
const char *
words_find(const char *text, const WordKeys *words, guint count)
{
	WordScan scan = words_scan(text, strlen(text));
	const char *starts[MAX_QUERY_WORDS];
	guint64 partial = 0;
	gsize seen = 0;

	for (const WordKeys *word; (word = words_next(&scan));) {
		guint64 longer = 0;

		starts[seen++ % MAX_QUERY_WORDS] = scan.start;
		for (guint64 open = partial << 1 | 1; open; open &= open - 1) {
			int i = __builtin_ctzll(open);

			if (count == 1 ? word_has(word, words[0].key) :
					 word->key == words[i].key)
				longer |= (guint64)1 << i;
		}
		if (longer >> (count - 1) & 1)
			return starts[(seen - count) % MAX_QUERY_WORDS];
		partial = longer;

		/*
		 * Once for each run of bytes between white space, or this is
		 * quadratic.
		 */
		if (!partial && g_ascii_isspace(*scan.next))
			words_skip_to(&scan, words, count == 1);
	}
	return NULL;
}
