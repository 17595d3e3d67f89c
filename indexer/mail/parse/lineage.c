/*
 * indexer/mail/parse/lineage.c - what a posting says of other postings
 *
 * A cover letter links to much else: reports, prerequisites, the same feature
 * in another project. So a link counts only if its caption says "an earlier
 * version" and nothing more. "Link to v1:" does, and "Needs v1 of foo:" does
 * not.
 */
#include "indexer/mail/parse/lineage.h"

#include "common/mail/msgid.h"
#include "indexer/mail/parse/prefix.h"

#define MAX_IDS 32
#define MAX_CHANGE_ID_BYTES 200
#define MAX_CAPTION_BYTES 200
#define MAX_FOOTNOTES 100

typedef struct {
	const MailRules *rules;
	Span body;
	GPtrArray *superseded, *prerequisites;
	guint footnotes_left; /* each takes a search of the body */
} Reading;

/* Takes off the next run of letters and digits, or a "v1.1". */
static Span
take_caption_word(Span *text)
{
	gsize size = 0;

	while (text->size && !g_ascii_isalnum(text->data[0]))
		*text = span_from(*text, 1);
	while (g_ascii_isalnum(span_at(*text, size)) ||
	       (span_at(*text, size) == '.' &&
		g_ascii_isdigit(span_at(*text, size + 1))))
		size++;

	Span word = span_head(*text, size);

	*text = span_from(*text, size);
	return word;
}

static gboolean
means_earlier_version(Span caption)
{
	static const char *const earlier[] = {
		"version",  "versions",	  "revision",  "revisions",
		"previous", "previously", "prev",      "supersedes",
		"replaces", "obsoletes",  "iteration", "iterations",
		"posting",  "postings",	  NULL
	};
	static const char *const filler[] = {
		"a",	    "and",    "are",	   "at",      "available",
		"be",	    "can",    "changelog", "changes", "cover",
		"earlier",  "find",   "first",	   "for",     "found",
		"from",	    "here",   "in",	   "initial", "is",
		"it",	    "last",   "letter",	   "link",    "links",
		"lore",	    "my",     "of",	   "old",     "older",
		"original", "posted", "prior",	   "s",	      "see",
		"sent",	    "series", "set",	   "since",   "the",
		"this",	    "thread", "to",	   "was",     "were",
		"you",	    NULL
	};
	gboolean names_version = FALSE;

	for (Span word; (word = take_caption_word(&caption)).size;) {
		Prefix prefix = PREFIX_EMPTY;

		if (span_is_any_nocase(word, earlier))
			names_version = TRUE;
		else if (prefix_read(&prefix, word))
			names_version |= prefix.version.size || prefix.is_rfc;
		else if (!span_is_any_nocase(word, filler) &&
			 !g_ascii_isdigit(word.data[0]))
			return FALSE;
	}
	return names_version;
}

static gboolean
has_letter(Span text)
{
	for (gsize i = 0; i < text.size; i++)
		if (g_ascii_isalpha(text.data[i]))
			return TRUE;
	return FALSE;
}

/* Whether text[index] ends a sentence, a clause or a paragraph. */
static gboolean
ends_clause(Span text, gsize index)
{
	char next = span_at(text, index + 1);

	return (byte_in(text.data[index], ".;,") && g_ascii_isspace(next)) ||
	       (text.data[index] == '\n' && next == '\n');
}

/*
 * The words that lead up to a place in the body: on its line, or else on the
 * last line that has any.
 */
static Span
caption_before(Span body, const char *place)
{
	Span text = span_between(body.data, place);
	gsize start = text.size;
	gboolean has_words = FALSE;

	for (; start > 0 && text.size - start < MAX_CAPTION_BYTES; start--) {
		char byte = text.data[start - 1];

		if (has_words && (byte == '\n' || ends_clause(text, start - 1)))
			break;
		has_words |= g_ascii_isalpha(byte);
	}
	return span_from(text, start);
}

/* For the footnote "[1] URL", the words before the text's own "[1]". */
static Span
caption_of_footnote(Reading *reading, Span lead)
{
	const char *open = span_find(lead, "["), *close = span_find(lead, "]");

	if (!open || close < open || reading->footnotes_left == 0)
		return span_of("");
	reading->footnotes_left--;

	g_autofree char *mark = span_dup(span_between(open, close + 1));
	const char *cited =
		span_find(span_between(reading->body.data, open), mark);

	return cited ? caption_before(reading->body, cited) : span_of("");
}

static void
add_id(const Reading *reading, GPtrArray *ids, Span word)
{
	while (byte_in(span_last(word), ".,;)>]"))
		word.size--;
	while (byte_in(span_at(word, 0), "(<["))
		word = span_from(word, 1);

	g_autofree char *text = span_dup(word);
	g_autofree char *id =
		strstr(text, "://") ?
			msgid_in_url(text, reading->rules->id_follows) :
			g_strdup(text);
	char *normal = id && strchr(id, '@') && ids->len < MAX_IDS ?
			       msgid_normalize(id, NULL) :
			       NULL;

	if (normal)
		g_ptr_array_add(ids, normal);
}

static void
add_ids(const Reading *reading, GPtrArray *ids, Span words)
{
	for (Span word; (word = span_take_word(&words)).size;)
		add_id(reading, ids, word);
}

static void
read_link(Reading *reading, Span line)
{
	const char *start = span_find(line, "://");

	if (!start)
		return;
	while (start > line.data && g_ascii_isalpha(start[-1]))
		start--;

	Span lead = span_between(line.data, start);
	Span rest = span_between(start, span_end(line));
	Span url = span_take_word(&rest);
	Span caption = !has_letter(lead) && span_find(lead, "[") ?
			       caption_of_footnote(reading, lead) :
			       caption_before(reading->body, start);

	/* "Link: URL # v1" */
	if (has_letter(rest) && byte_in(span_at(span_trim(rest), 0), "#[("))
		caption = means_earlier_version(rest) ? rest : caption;
	if (means_earlier_version(caption))
		add_id(reading, reading->superseded, url);
}

static char *
change_id_of(Span value)
{
	Span id = span_take_word(&value);

	for (gsize i = 0; i < id.size; i++)
		if (!is_name_byte(id.data[i]) && !byte_in(id.data[i], "-."))
			return NULL;
	return span_has_digit(id) && id.size <= MAX_CHANGE_ID_BYTES ?
		       span_dup(id) :
		       NULL;
}

static gboolean
take_key(Span *line, const char *key)
{
	if (!span_starts_nocase(*line, key))
		return FALSE;
	*line = span_from(*line, strlen(key));
	return TRUE;
}

/* Takes over the array. */
static GStrv
ids_or_null(GPtrArray *ids)
{
	if (ids->len > 0)
		g_ptr_array_add(ids, NULL);
	return (GStrv)g_ptr_array_free(ids, ids->len == 0);
}

void
lineage_parse(const MailRules *rules, const Headers *headers, Span body,
	      MailMessage *message)
{
	Reading reading = { rules, body, g_ptr_array_new(), g_ptr_array_new(),
			    MAX_FOOTNOTES };
	gboolean in_diff = FALSE;

	add_ids(&reading, reading.superseded,
		headers->fields[FIELD_SUPERSEDES]);
	while (body.size) {
		Span line = span_take_line(&body);

		/* b4 writes the change-id below a lone patch's diff. */
		in_diff |= span_starts(line, "@@ -");
		if (take_key(&line, "change-id:")) {
			g_free(message->change_id);
			message->change_id = change_id_of(line);
		} else if (take_key(&line, "supersedes:")) {
			add_ids(&reading, reading.superseded, line);
		} else if (take_key(&line, "based-on:") ||
			   take_key(&line, "prerequisite-message-id:")) {
			add_ids(&reading, reading.prerequisites, line);
		} else if (!in_diff && !span_starts(line, ">")) {
			read_link(&reading, line);
		}
	}
	message->supersedes = ids_or_null(reading.superseded);
	message->based_on = ids_or_null(reading.prerequisites);
}
