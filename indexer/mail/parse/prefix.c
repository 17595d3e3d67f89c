#include "indexer/mail/parse/prefix.h"

#define SEPARATORS " \t,;[](){}"
#define JOINERS "-_/:.+&*#"

/* An extra patch is sometimes sent as 6/5. */
#define MAX_EXTRA_PARTS 10
#define MAX_TOTAL 9999

static gboolean
is_word_end(Span text)
{
	return !text.size || byte_in(text.data[0], SEPARATORS);
}

static void
skip_any(Span *text, const char *bytes)
{
	while (byte_in(span_at(*text, 0), bytes))
		*text = span_from(*text, 1);
}

/* In these lists, a word stands before any shorter one that it begins with. */
static gboolean
take_any(Span *text, const char *const *words)
{
	for (; *words; words++)
		if (span_starts_nocase(*text, *words)) {
			*text = span_from(*text, strlen(*words));
			return TRUE;
		}
	return FALSE;
}

static gboolean
take_keyword(Span *text, Prefix *prefix)
{
	static const char *const patch[] = { "patchset", "patches", "patch",
					     NULL };
	static const char *const draft[] = { "rfc", "rft", "wip", "poc", NULL };
	static const char *const again[] = { "resend",	"resent",  "repost",
					     "rebased", "updated", "changed",
					     "fixed",	"fix",	   "subject",
					     NULL };

	if (take_any(text, patch))
		return prefix->is_patch = TRUE;
	if (take_any(text, draft))
		return prefix->is_rfc = TRUE;
	return take_any(text, again);
}

/* "2", "6a", "1.1" or a date, but not the release "6.17" nor the chip "850". */
static gboolean
take_version_number(Span *text)
{
	guint number;
	gsize digits = span_take_number(text, &number);

	if (digits == 0 || (digits > 2 && digits != 8))
		return FALSE;
	if (span_at(*text, 0) == '.' && g_ascii_isdigit(span_at(*text, 1))) {
		*text = span_from(*text, 1);
		return span_take_number(text, &number) == 1;
	}
	if (byte_in(span_at(*text, 0), "abc") &&
	    !g_ascii_isalnum(span_at(*text, 1)))
		*text = span_from(*text, 1);
	return TRUE;
}

static gboolean
is_decimal(Span version)
{
	return span_find(version, ".") != NULL;
}

/* A small reroll of v6 may be called v6.1, but they seldom go on to v6.4. */
static gboolean
is_like_release(Span version)
{
	return span_at(version, 1) == '.' && span_at(version, 0) != '0' &&
	       span_at(version, 2) >= '4';
}

void
prefix_make_decimal_a_release(Prefix *prefix)
{
	if (!is_decimal(prefix->version))
		return;
	prefix_add_name(prefix, prefix->version);
	prefix->version.size = 0;
}

static gboolean
take_version(Span *text, Prefix *prefix)
{
	static const char *const words[] = { "version", "ver",	"revision",
					     "rev",	"take", "try",
					     "v",	NULL };
	Span rest = *text;

	if (!take_any(&rest, words))
		return FALSE;
	skip_any(&rest, " .#");

	const char *start = rest.data;

	if (!take_version_number(&rest))
		return FALSE;

	Span version = span_between(start, rest.data);

	/* Beside "v2", a "v6.1" is a release. */
	prefix_make_decimal_a_release(prefix);
	if (is_like_release(version) ||
	    (prefix->version.size && is_decimal(version)))
		prefix_add_name(prefix, version);
	else if (!prefix->version.size)
		prefix->version = version;
	*text = rest;
	return TRUE;
}

/* "3/12" or "3 of 12" */
static gboolean
take_part(Span *text, Prefix *prefix)
{
	static const char *const words[] = { "/", "of", NULL };
	Span rest = *text;
	guint part, total;

	if (!span_take_number(&rest, &part))
		return FALSE;
	skip_any(&rest, " ");
	if (!take_any(&rest, words))
		return FALSE;
	skip_any(&rest, " ");
	if (!span_take_number(&rest, &total) || total > MAX_TOTAL ||
	    part > total + MAX_EXTRA_PARTS)
		return FALSE;
	if (prefix->part < 0) {
		prefix->part = (int)part;
		prefix->total = (int)total;
	}
	*text = rest;
	return TRUE;
}

/* It takes and changes nothing unless the whole word is understood. */
static gboolean
take_known_word(Span *text, Prefix *prefix)
{
	Prefix read = *prefix;
	Span rest = *text;

	for (skip_any(&rest, JOINERS); !is_word_end(rest);
	     skip_any(&rest, JOINERS))
		if (!take_keyword(&rest, &read) &&
		    !take_version(&rest, &read) && !take_part(&rest, &read))
			return FALSE;
	*prefix = read;
	*text = rest;
	return TRUE;
}

static guint32
hash_word(Span word)
{
	guint32 hash = 1;

	for (gsize i = 0; i < word.size; i++)
		hash = hash * 33 + (guchar)g_ascii_tolower(word.data[i]);
	return hash;
}

/* The "5.10" of "linux-5.10.y". */
static void
add_releases(Prefix *prefix, Span word)
{
	while (word.size) {
		const char *start = word.data;
		guint number;

		if (!span_take_number(&word, &number)) {
			word = span_from(word, 1);
		} else if (span_take(&word, ".") &&
			   span_take_number(&word, &number)) {
			prefix->releases +=
				hash_word(span_between(start, word.data));
			prefix->is_backport |= span_starts(word, ".y") ||
					       span_starts(word, ".x");
		}
	}
}

void
prefix_add_name(Prefix *prefix, Span word)
{
	static const char *const backport[] = { "stable", "autosel", "backport",
						NULL };

	for (gsize i = 0; i < word.size; i++)
		if (i == 0 || !g_ascii_isalpha(word.data[i - 1]))
			prefix->is_backport |= span_starts_any_nocase(
				span_from(word, i), backport);
	prefix->is_patch |= span_starts_nocase(word, "patch-");
	prefix->names += hash_word(word);
	add_releases(prefix, word);
}

gboolean
prefix_read(Prefix *prefix, Span words)
{
	gboolean is_understood = TRUE, after_for = FALSE;

	for (skip_any(&words, SEPARATORS); words.size;
	     skip_any(&words, SEPARATORS)) {
		const char *start = words.data;

		/* "for v17" names a release. */
		if (!after_for && take_known_word(&words, prefix))
			continue;
		while (!is_word_end(words))
			words = span_from(words, 1);

		Span name = span_between(start, words.data);

		prefix_add_name(prefix, name);
		after_for = span_is_nocase(name, "for");
		is_understood = FALSE;
	}
	return is_understood;
}
