/*
 * indexer/mail/parse/subject.c - what a subject says besides its topic
 */
#include "indexer/mail/parse/subject.h"

#include "indexer/mail/parse/series.h"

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

static char *
find_version(Span text)
{
	for (gsize i = 0; i < text.size; i++) {
		Span before = span_head(text, i), version;

		if ((!g_ascii_isalnum(span_last(before)) ||
		     span_ends(before, "PATCH") || span_ends(before, "RFC") ||
		     span_ends(before, "PATCHSET")) &&
		    series_version_at(span_from(text, i), &version))
			return span_dup(version);
	}
	return NULL;
}

/* "PATCH net-next v2 03/12" */
static void
read_tag(Span tag, MailMessage *message)
{
	if (!message->subject_version)
		message->subject_version = find_version(tag);
	while (tag.size && message->subject_part < 0) {
		guint part, total;

		if (!span_take_number(&tag, &part)) {
			tag = span_from(tag, 1);
		} else if (span_take(&tag, "/") &&
			   span_take_number(&tag, &total) && total < 10000 &&
			   part <= total + 10) {
			message->subject_part = (int)part;
			message->subject_total = (int)total;
		}
	}
}

/* What is left without the prefixes and tags. */
static Span
read_prefixes(Span subject, MailMessage *message)
{
	for (;;) {
		subject = span_trim(subject);

		Span inside = span_from(subject, 1);
		const char *close = span_find(subject, "]");

		if (take_prefix(&subject, reply_words)) {
			message->is_reply = TRUE;
		} else if (take_prefix(&subject, forward_words)) {
			continue;
		} else if (span_ends(subject, "(fwd)")) {
			subject.size -= strlen("(fwd)");
		} else if (!span_starts(subject, "[") || !close) {
			return subject;
		} else if (take_prefix(&inside, forward_words)) {
			subject = span_head(
				inside, inside.size - span_ends(inside, "]"));
		} else {
			read_tag(span_between(inside.data, close), message);
			if (close + 1 == span_end(subject))
				return subject;
			subject = span_between(close + 1, span_end(subject));
		}
	}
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
	message->subject_part = message->subject_total = -1;

	Span topic = read_prefixes(span_of(message->subject), message);
	gboolean is_tagged = message->subject_version != NULL;

	message->subject_key = g_utf8_strdown(topic.data, (gssize)topic.size);
	message->key_is_distinct = is_distinct(message->subject_key);
	if (!is_tagged)
		message->subject_version = find_version(topic);
	return is_tagged;
}
