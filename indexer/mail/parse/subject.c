/*
 * indexer/mail/parse/subject.c - what a subject says besides its topic
 */
#include "indexer/mail/parse/subject.h"

#define DISTINCT_WORDS 3
#define DISTINCT_LETTERS 12

static const char *const reply_words[] = {
	"re", "aw", "sv",   "antw", "antwort", "odp",  "res",  "rif", "ynt",
	"vs", "r",  "回复", "答复", "回覆",    "答覆", "返信", "Отв", NULL
};
static const char *const forward_words[] = { "fwd", "fw",   "wg",   "tr",
					     "enc", "转发", "轉寄", NULL };

/* Takes off "Re:", "RE :", "Re[2]:" or "Re^2:", in any of these words. */
static gboolean
take_prefix(Span *subject, const char *const *words)
{
	for (; *words; words++) {
		if (!span_starts_nocase(*subject, *words))
			continue;

		Span rest = span_from(*subject, strlen(*words));

		while (byte_in(span_at(rest, 0), "[]()^0123456789 "))
			rest = span_from(rest, 1);
		if (span_take(&rest, ":") || span_take(&rest, "：")) {
			*subject = rest;
			return TRUE;
		}
	}
	return FALSE;
}

/* The bracket that closes the one at the start; NULL if there is none. */
static const char *
closing_bracket(Span text)
{
	int depth = 0;

	for (gsize i = 0; i < text.size; i++) {
		depth += (text.data[i] == '[') - (text.data[i] == ']');
		if (depth == 0)
			return text.data + i;
	}
	return span_find(text, "]");
}

/*
 * Takes off words of the prefix that lack their brackets, or one of them:
 * "PATCH v2: ", "PATCH 1/3] ", or the first word of "RESEND [PATCH]".
 */
static gboolean
take_bare_prefix(Span *text, Prefix *prefix)
{
	Prefix read = *prefix;
	gsize size = 0;

	while (size < text->size && !byte_in(text->data[size], ":[])"))
		size++;
	if (size == text->size || !prefix_read(&read, span_head(*text, size)))
		return FALSE;

	Span rest = span_from(*text, size + (text->data[size] != '['));

	/* "RFC: locks" and "Fix: locks" are topics. */
	if (size > 0 && !span_starts(span_trim(rest), "[") &&
	    read.version.size == prefix->version.size &&
	    read.part == prefix->part)
		return FALSE;
	if (rest.size == text->size || rest.size == 0)
		return FALSE;
	*prefix = read;
	*text = rest;
	return TRUE;
}

/* Takes one mark off the subject. Returns FALSE if only the topic is left. */
static gboolean
take_mark(Subject *subject)
{
	Span *text = &subject->topic;

	if (take_prefix(text, reply_words))
		return subject->is_reply = TRUE;
	if (span_starts_nocase(*text, "re [")) {
		*text = span_from(*text, strlen("re"));
		return subject->is_reply = TRUE;
	}
	if (take_prefix(text, forward_words))
		return TRUE;
	if (span_ends(*text, "(fwd)")) {
		text->size -= strlen("(fwd)");
		return TRUE;
	}
	if (!span_starts(*text, "["))
		return take_bare_prefix(text, &subject->prefix);

	Span inside = span_from(*text, 1);
	const char *close = closing_bracket(*text);

	if (!close)
		return FALSE;
	if (take_prefix(&inside, forward_words)) {
		*text = span_head(inside, inside.size - span_ends(inside, "]"));
		return TRUE;
	}
	prefix_read(&subject->prefix, span_between(inside.data, close));
	if (close + 1 == span_end(*text))
		return FALSE;
	*text = span_between(close + 1, span_end(*text));
	return TRUE;
}

Subject
subject_read(const char *text)
{
	Subject subject = { span_trim(span_of(text)), FALSE, PREFIX_EMPTY };
	Prefix *prefix = &subject.prefix;

	while (take_mark(&subject))
		subject.topic = span_trim(subject.topic);

	/* In "[BUG v6.1]" and "[PATCH stable v6.1]" it is a release. */
	if (prefix->is_backport || !(prefix->is_patch || prefix->is_rfc))
		prefix_make_decimal_a_release(prefix);
	return subject;
}

/* The 3 of a word such as "v3" or "(v3)". In prose, "v3.1" is a release. */
static Span
version_of_word(Span word)
{
	Prefix prefix = PREFIX_EMPTY;
	guint number;

	prefix_read(&prefix, word);

	Span rest = prefix.version;

	span_take_number(&rest, &number);
	return rest.size ? span_head(word, 0) : prefix.version;
}

Span
subject_take_last_version(Span *topic)
{
	Span before = *topic;

	while (before.size && !byte_in(span_last(before), " ,(["))
		before.size--;

	Span version = version_of_word(span_from(*topic, before.size));

	while (byte_in(span_last(before), " ,([-"))
		before.size--;
	if (!version.size || !before.size || span_ends(before, " for"))
		return span_head(version, 0);
	*topic = before;
	return version;
}

/*
 * "Locks (v2)" and "Locks, v2" give a version, but "Use protocol v2" may not.
 */
static Span
version_set_apart(Span topic)
{
	Span rest = topic;
	Span version = subject_take_last_version(&rest);
	Span gap = version.size ? span_between(span_end(rest), version.data) :
				  version;

	return span_starts_nocase(span_trim(gap), "v") ? span_head(version, 0) :
							 version;
}

static Span
version_in_prose(Span topic)
{
	Span version = span_head(topic, 0);

	while (topic.size && !version.size)
		version = version_of_word(span_take_word(&topic));
	return version;
}

static gboolean
is_distinct(const char *key)
{
	int words = 0, letters = 0;
	gboolean in_word = FALSE;

	for (const char *p = key; *p; p = g_utf8_next_char(p)) {
		gunichar character = g_utf8_get_char(p);

		if (g_unichar_isalnum(character)) {
			words += !in_word;
			letters++;
			in_word = TRUE;
		} else if (character == ' ') {
			in_word = FALSE;
		}
	}
	return words >= DISTINCT_WORDS && letters >= DISTINCT_LETTERS;
}

gboolean
subject_parse(MailMessage *message)
{
	Subject subject = subject_read(message->subject);
	const Prefix *prefix = &subject.prefix;
	Span topic = subject.topic;
	Span version = prefix->version;

	/* After "[PATCH 2/5]", a "(v2)" is the version of that part alone. */
	if (!version.size && (prefix->part < 1 || prefix->total < 2))
		version = version_set_apart(topic);

	gboolean is_sure = version.size > 0;

	/* Whoever writes a prefix puts the version there. */
	if (!is_sure && !prefix->is_patch && !prefix->is_rfc &&
	    prefix->part < 0)
		version = version_in_prose(topic);
	message->is_reply = subject.is_reply;
	message->subject_version = version.size ? span_dup(version) : NULL;
	message->subject_part = prefix->part;
	message->subject_total = prefix->total;
	message->subject_key = g_utf8_strdown(topic.data, (gssize)topic.size);
	message->key_is_distinct = is_distinct(message->subject_key);
	return is_sure;
}
