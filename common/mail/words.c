#include "common/mail/words.h"

#include <libstemmer.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/span.h"

#define KEY_BITS 48

/* A longer run is encoded data, and only its start counts. */
#define MAX_WORD_BYTES 96

/* Stemming costs ten times the rest, and most words of a text are not new. */
#define CACHE_SLOTS (1 << 15)

struct WordCache {
	struct sb_stemmer *stemmer;
	struct {
		guint64 spelling;
		WordKeys keys;
	} slots[CACHE_SLOTS];
};

typedef enum {
	CHAR_GAP,
	CHAR_WORD,
	CHAR_ALONE,
} CharClass;

static void
cache_free(gpointer data)
{
	WordCache *cache = data;

	sb_stemmer_delete(cache->stemmer);
	g_free(cache);
}

WordScan
words_scan(const char *text, gsize size)
{
	static GPrivate own_cache = G_PRIVATE_INIT(cache_free);
	WordCache *cache = g_private_get(&own_cache);

	if (!cache) {
		cache = g_new0(WordCache, 1);
		cache->stemmer = sb_stemmer_new("english", "UTF_8");
		g_private_set(&own_cache, cache);
	}
	return (WordScan){ text, text, text + size, cache };
}

static CharClass
wide_class(const char *text)
{
	gunichar c = g_utf8_get_char(text);

	if (!g_unichar_isalnum(c) && !g_unichar_ismark(c))
		return CHAR_GAP;
	switch (g_unichar_get_script(c)) {
	case G_UNICODE_SCRIPT_HAN:
	case G_UNICODE_SCRIPT_HIRAGANA:
	case G_UNICODE_SCRIPT_KATAKANA:
	case G_UNICODE_SCRIPT_THAI:
		return CHAR_ALONE;
	default:
		return CHAR_WORD;
	}
}

/* Lower case without accents, so that "Alvaro" finds "Álvaro". */
static char *
fold(const char *word, gsize size)
{
	char *lower = g_ascii_strdown(word, (gssize)size);

	if (g_str_is_ascii(lower))
		return lower;
	g_free(lower);

	g_autofree char *valid = g_utf8_make_valid(word, (gssize)size);
	g_autofree char *cased = g_utf8_casefold(valid, -1);
	g_autofree char *apart = g_utf8_normalize(cased, -1, G_NORMALIZE_ALL);
	GString *folded = g_string_new(NULL);

	for (const char *at = apart; *at; at = g_utf8_next_char(at))
		if (!g_unichar_ismark(g_utf8_get_char(at)))
			g_string_append_unichar(folded, g_utf8_get_char(at));
	return g_string_free(folded, FALSE);
}

/* Stemming may change a stem's last two letters, as in "dying" and "die". */
static void
keep_prefix(WordKeys *keys, const char *stem, gsize length)
{
	gsize kept = length > 2 ? length - 2 : MIN(length, 1);

	memcpy(keys->prefix, stem, MIN(kept, sizeof keys->prefix - 1));
}

/* Sets the prefix of "word_keys" too, unless that is NULL. */
static WordKey
key_of(WordCache *cache, const char *word, gsize size, WordKeys *word_keys)
{
	g_autofree char *folded = fold(word, size);
	const sb_symbol *stem = sb_stemmer_stem(
		cache->stemmer, (const sb_symbol *)folded, (int)strlen(folded));
	gsize length = (gsize)sb_stemmer_length(cache->stemmer);

	if (word_keys)
		keep_prefix(word_keys, (const char *)stem, length);
	return (XXH3_64bits(stem, length) >> (64 - KEY_BITS)) + 1;
}

/* "XLogInsert" has humps at the L and the I. */
static gboolean
is_hump(const char *word, gsize at, gsize size)
{
	if (!g_ascii_isupper(word[at]))
		return FALSE;
	if (g_ascii_islower(word[at - 1]))
		return TRUE;

	/* The s of "LSNs" begins no part. */
	return g_ascii_isalnum(word[at - 1]) && at + 2 < size &&
	       g_ascii_islower(word[at + 1]) && g_ascii_islower(word[at + 2]);
}

static void
analyse(WordCache *cache, const char *word, gsize size, WordKeys *keys)
{
	guint parts = 0;
	gsize start = 0;

	while (word[size - 1] == '_')
		size--;
	*keys = (WordKeys){ 0 };
	keys->key = key_of(cache, word, size, keys);

	for (gsize at = 1; at <= size && parts < WORD_MAX_PARTS; at++) {
		if (at < size && word[at] != '_' && !is_hump(word, at, size))
			continue;
		if (at > start && at - start < size)
			keys->parts[parts++] =
				key_of(cache, word + start, at - start, NULL);
		start = at < size && word[at] == '_' ? at + 1 : at;
	}
}

/* A dot between digits stays in the word, as in "9.6". */
static inline const char *
word_end(const char *at, const char *end)
{
	while (at < end) {
		if (is_name_byte(*at) ||
		    (*at == '.' && g_ascii_isdigit(at[-1]) && at + 1 < end &&
		     g_ascii_isdigit(at[1])))
			at++;
		else if (*at & 0x80 && wide_class(at) == CHAR_WORD)
			at = g_utf8_next_char(at);
		else
			break;
	}
	return at;
}

const WordKeys *
words_next(WordScan *scan)
{
	const char *at = scan->next;
	CharClass class = CHAR_GAP;

	while (at < scan->end) {
		class = *at & 0x80	     ? wide_class(at) :
			g_ascii_isalnum(*at) ? CHAR_WORD :
					       CHAR_GAP;
		if (class != CHAR_GAP)
			break;
		at = *at & 0x80 ? g_utf8_next_char(at) : at + 1;
	}
	if (class == CHAR_GAP)
		return NULL;

	scan->start = at;
	scan->next = class == CHAR_ALONE ? g_utf8_next_char(at) :
					   word_end(at, scan->end);

	gsize size = MIN((gsize)(scan->next - at), MAX_WORD_BYTES);
	guint64 spelling = XXH3_64bits(at, size);
	WordKeys *keys = &scan->cache->slots[spelling % CACHE_SLOTS].keys;
	guint64 *held = &scan->cache->slots[spelling % CACHE_SLOTS].spelling;

	if (*held != spelling) {
		analyse(scan->cache, at, size, keys);
		*held = spelling;
	}
	return keys;
}

/*
 * Any character beyond ASCII may fold to a letter of the prefix. Scanning can
 * always begin again after white space.
 */
void
words_skip_to(WordScan *scan, const WordKeys *word, gboolean or_part)
{
	const char *at = scan->next;
	char initial = (char)(word->prefix[0] | 0x20);

	if (!word->prefix[0])
		return;
	for (; at < scan->end && !(*at & 0x80); at++)
		if ((*at | 0x20) == initial &&
		    (or_part || at == scan->next || !g_ascii_isalnum(at[-1])) &&
		    span_starts_nocase(span_between(at, scan->end),
				       word->prefix))
			break;
	while (at > scan->next && !g_ascii_isspace(at[-1]))
		at--;
	scan->next = at;
}

WordKey
words_whole_key(const char *text)
{
	WordScan scan = words_scan(text, strlen(text));
	guint64 hash = 0;

	for (const WordKeys *word; (word = words_next(&scan));) {
		guint64 key = GUINT64_TO_LE(word->key);

		hash = XXH3_64bits_withSeed(&key, sizeof key, hash);
	}
	return hash ? (hash >> (64 - KEY_BITS)) + 1 : 0;
}
