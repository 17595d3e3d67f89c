#include "indexer/reviews/tags.h"

#include "common/mail/redact.h"
#include "indexer/mail/parse/clean.h"
#include "indexer/phrase.h"

#define MAX_KEY_BYTES 40
#define MAX_LINE_BYTES 300
#define MIN_SHA_DIGITS 7

/* Each block and each tag may take a pass over the reply. */
#define MAX_BLOCKS 200
#define MAX_TAGS 200

/* Matching a phrase takes quadratic time at worst. */
#define MAX_SENTENCE_BYTES 1000

/* How many lines above and below a block of tags can qualify it. */
#define NEAR_LINES 4

/* A sentence this short, as "Looks good.", leaves the one before in force. */
#define SHORT_SENTENCE_BYTES 45

/* clang-format off */

#define CLAUSE \
	"(?:^|[,;:(] ?|\\b(?:and|but|so|then|otherwise|good|fine|ok|me|lgtm) )"
#define MENDED \
	"(?:fix(?:e[sd]|-?ups?)?|address(?:ed)?|change[sd]?|add(?:ed|ition)" \
	"|updated?|remov(?:ed|al)|dropped|resolved|done|applied|corrected" \
	"|renamed|reworded|moved|adjusted|amended|implemented|folded|squashed" \
	"|sorted|tweak(?:s|ed)?|cleaned|handled|nits?|rebased?|gone|in place" \
	"|improved|expanded|extended|rewritten|rephrased|documented|explained" \
	"|taken care|dealt with|incorporated|clarified|modifications?|reverted)\\b"

/* Words that set a condition wherever they stand near the tag. */
static Phrase condition = { .pattern =
	CLAUSE "with(?! (?:this|these|the|your|both) (?:\\w+ )?(?:patch|series))"
	"(?! (?:no|or|that said)\\b)(?: \\S+){0,10}? " MENDED
	"|" CLAUSE "(?:with|after) (?:that|those|these)(?! (?:said|patch))"
	"(?: \\w+){0,4}(?:[,:]|$| you| feel| please)"
	"|\\b(?:once|when|if) " MENDED "|\\bafter (?:fix|address|add|remov|updat|chang|dropp)ing\\b"
	"|\\b(?:once|after|when|if) (?:you(?:'ve)?|that|this|these|those|it|they|the)"
	"(?:'s|'re|(?: \\S+){0,6}? (?:is|are|gets?|been))? (?:also |just )?" MENDED
	"|" CLAUSE "(?:provided|providing|assuming|modulo|pending|subject to)\\b"
	"|\\b(?:as|so) long as\\b|\\bcondition(?:al)? (?:on|that)\\b"
};

/* Words that do so only where they lead straight to it. */
static Phrase leading_condition = { .pattern =
	CLAUSE "(?:if|once)\\b(?! (?:again|more|not|needed|necessary)\\b)"
	"(?![^,]*\\b(?:want|like|wish|helps?|useful|matters|late)\\b)"
	"(?:.*\\b(?:good|fine|ok|lgtm|add)\\b.*|.*[^.?!]|)$"
	"|(?:\\bthen,?|^(?:please )?(?:fix|add|drop|remove|rename|change)\\b.* and)"
	" (?:you can|feel free)|^(?:and )?then,? (?:please )?add\\b"
};

static Phrase whole_series = { .pattern =
	"\\b(?:(?:for|to) (?:the|this)|whole|entire|full) (?:patch[ -]?)?(?:series|set)\\b"
	"|\\bfor (?:all|both) (?:the |\\d+ )?patches\\b"
};

/* As in "I have not read the whole series" or "Thanks for the series". */
static Phrase not_whole_series = { .pattern =
	"\\b(?:not|rest|except|this (?:patch|one)|thanks? (?:you )?for)\\b|n't\\b"
};

/* clang-format on */

/* Takes a tag's key and its colon off the front. Empty if there is none. */
static Span
take_key(Span *text)
{
	Span rest = span_trim_start(*text);
	gsize size = 0;

	while (g_ascii_isalpha(span_at(rest, size)) ||
	       (size > 0 && span_at(rest, size) == '-'))
		size++;

	Span key = span_head(rest, size);
	Span suffix = span_from(key, size - MIN(size, strlen("-by")));

	if (span_at(rest, size) != ':' || size > MAX_KEY_BYTES ||
	    !(span_is_nocase(suffix, "-by") || span_is_nocase(key, FIXES_KEY)))
		return span_head(rest, 0);
	*text = span_trim(span_from(rest, size + 1));
	return key;
}

gboolean
line_is_tag(Span line)
{
	return take_key(&line).size > 0;
}

static gboolean
starts_with_sha(Span text)
{
	gsize digits = 0;

	while (g_ascii_isxdigit(span_at(text, digits)))
		digits++;
	return digits >= MIN_SHA_DIGITS;
}

/*
 * Reads the person who is named at the start of "value", and returns the rest
 * of the line. A mailer may have wrapped the address onto the next.
 */
static Span
read_person(ReviewTag *tag, Span value, Span body)
{
	gsize size = 0;

	while (size < value.size && !byte_in(value.data[size], "<[#"))
		size++;
	tag->name = span_head(value, size);
	while (byte_in(span_at(tag->name, 0), "\"' "))
		tag->name = span_from(tag->name, 1);
	while (byte_in(span_last(tag->name), "\"'(\\ \t"))
		tag->name.size--;

	Span after = span_trim_start(
		span_between(value.data + size, span_end(body)));

	span_take(&after, "<");
	span_take(&after, "mailto:");
	if (!span_starts(after, REDACTED)) {
		tag->start.size = 0;
		return span_from(value, size);
	}
	tag->start = span_between(tag->start.data, after.data);
	span_take(&after, REDACTED);
	span_take(&after, ">");
	return span_first_line(after);
}

static void
append_words(GString *out, Span text)
{
	for (Span word; (word = span_take_word(&text)).size;)
		g_string_append_printf(out, "%s%.*s", out->len ? " " : "",
				       (int)MIN(word.size, MAX_LINE_BYTES),
				       word.data);
}

/* Takes the last sentence off the end of text that is on one line. */
static Span
take_last_sentence(Span *text)
{
	gsize start = text->size;

	while (start > 0 && !(start >= 2 && text->data[start - 1] == ' ' &&
			      byte_in(text->data[start - 2], ".?!")))
		start--;

	Span sentence = span_from(*text, start);

	*text = span_trim_end(span_head(*text, start));
	return span_from(sentence, sentence.size - MIN(sentence.size,
						       MAX_SENTENCE_BYTES));
}

/* What the sender says around a block of tags. */
typedef struct {
	gboolean is_conditional, is_for_series;
} Terms;

static gboolean
speaks_of_series(Span sentence)
{
	return phrase_is_in(&whole_series, sentence) &&
	       !phrase_is_in(&not_whole_series, sentence);
}

static void
read_lead(Terms *terms, Span lead)
{
	Span last = take_last_sentence(&lead);

	terms->is_for_series |= speaks_of_series(last);
	terms->is_conditional |= phrase_is_in(&condition, last) ||
				 phrase_is_in(&leading_condition, last);
	if (last.size <= SHORT_SENTENCE_BYTES) {
		Span before = take_last_sentence(&lead);

		terms->is_for_series |= speaks_of_series(before);
		terms->is_conditional |= phrase_is_in(&condition, before);
	}
}

/* What follows a tag counts only where it goes on with the same thought. */
static void
read_tail(Terms *terms, Span tail)
{
	static const char *const openings[] = { "With ",     "For ",
						"Provided ", "Assuming ",
						"As long ",  NULL };

	while (byte_in(span_at(tail, 0), "#([.,-> \t"))
		tail = span_from(tail, 1);
	if (!g_ascii_islower(span_at(tail, 0)) &&
	    !span_starts_any(tail, openings))
		return;

	tail = span_head(tail, MAX_SENTENCE_BYTES);

	const char *stop = span_find(tail, ". ");
	Span first = stop ? span_between(tail.data, stop) : tail;

	terms->is_for_series |= speaks_of_series(first);
	terms->is_conditional |= phrase_is_in(&condition, first) ||
				 span_starts(first, "if ") ||
				 span_starts(first, "once ");
}

typedef struct {
	Span body;
	gboolean has_patch;
	const Span *lines; /* the sender's own, down to the signature */
	guint count;
	GArray *tags;
} Reading;

/* Of the block of lines from "first" to before "end". */
static Terms
read_terms(const Reading *reading, guint first, guint end)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const Span *lines = reading->lines;
	Terms terms = { 0 };
	guint top = first;

	while (top > 0 && first - top <= NEAR_LINES &&
	       !line_is_tag(lines[top - 1]))
		top--;
	for (guint i = top; i < first; i++) {
		append_words(text, lines[i]);

		/* The end of a paragraph is that of a sentence. */
		if (!lines[i].size && i + 1 < first && text->len &&
		    !byte_in(text->str[text->len - 1], ".?!,:"))
			g_string_append_c(text, '.');
	}
	read_lead(&terms, span_of_string(text));

	guint at = end;

	g_string_truncate(text, 0);
	while (at < MIN(end + NEAR_LINES, reading->count) &&
	       !line_is_tag(lines[at]) && (lines[at].size || !text->len))
		append_words(text, lines[at++]);
	at += at < reading->count && !lines[at].size;

	/* An open sentence leads to the next block, if there is one. */
	if (at == reading->count || !line_is_tag(lines[at]) ||
	    span_ends(span_of_string(text), "."))
		read_tail(&terms, span_of_string(text));
	return terms;
}

static void
add_tag(Reading *reading, Span line, Terms terms)
{
	Span value = line, key = take_key(&value);
	ReviewTag tag = { .name = value,
			  .start = span_between(key.data, value.data) };

	if (line.size > MAX_LINE_BYTES || reading->tags->len == MAX_TAGS)
		return;
	if (!span_is_nocase(key, FIXES_KEY))
		read_tail(&terms, read_person(&tag, value, reading->body));
	else if (!starts_with_sha(value))
		return;
	tag.key = g_ascii_strdown(key.data, (gssize)key.size);
	tag.key[0] = g_ascii_toupper(tag.key[0]);
	tag.is_conditional = terms.is_conditional;
	tag.is_for_series = terms.is_for_series;
	g_array_append_val(reading->tags, tag);
}

/* "With that fixed, Reviewed-by: Ann". Other tags within prose are talk. */
static void
add_tag_after_condition(Reading *reading, Span line)
{
	const char *suffix = span_find(line, "-by: ");
	Span lead = span_between(line.data, suffix ? suffix : line.data);
	Terms terms = { 0 };

	while (lead.size && span_last(lead) != ' ')
		lead.size--;

	Span rest = span_from(line, lead.size);

	lead = span_trim(lead);
	if (!lead.size || !line_is_tag(rest) || !span_ends(line, ">") ||
	    !(byte_in(span_last(lead), ",:") || span_ends(lead, " add")))
		return;
	read_lead(&terms, lead);
	if (terms.is_conditional)
		add_tag(reading, rest, terms);
}

/* Whether a block is the end of a commit's message that the sender pasted. */
static gboolean
ends_commit_message(const Reading *reading, guint first, guint end)
{
	static const char *const headers[] = { "Author: ", "From: ",
					       "Subject: ", NULL };
	gboolean is_signed = FALSE;

	for (guint i = first; i < end; i++)
		is_signed |= span_starts_nocase(
			span_trim_start(reading->lines[i]), "Signed-off-by:");
	for (guint i = 0; is_signed && i < first; i++)
		if (span_starts_any(span_trim_start(reading->lines[i]),
				    headers))
			return TRUE;
	return is_signed && (reading->has_patch ||
			     span_starts(reading->lines[first], "    "));
}

/* Reads the block that begins at line "first", and returns where it ends. */
static guint
take_block(Reading *reading, guint first)
{
	static const char *const others[] = { "Cc: ",	  "CC: ", "Link: ",
					      "Closes: ", "<",	  NULL };
	guint end = first;

	while (end < reading->count &&
	       (line_is_tag(reading->lines[end]) ||
		span_starts_any(span_trim_start(reading->lines[end]), others)))
		end++;
	if (ends_commit_message(reading, first, end))
		return end;

	Terms terms = read_terms(reading, first, end);

	for (guint i = first; i < end; i++)
		if (line_is_tag(reading->lines[i]))
			add_tag(reading, reading->lines[i], terms);
	return end;
}

static void
tag_clear(gpointer data)
{
	g_free(((ReviewTag *)data)->key);
}

GArray *
review_tags_find(Span body, gboolean has_patch)
{
	static const char *const keys[] = { "-by:", "-By:", "-BY:", "ixes:",
					    NULL };
	GArray *tags = g_array_new(FALSE, FALSE, sizeof(ReviewTag));

	g_array_set_clear_func(tags, tag_clear);
	if (!span_has_any(body, keys))
		return tags;

	const char *signature = span_find(body, "\n-- \n");
	g_autoptr(GArray) own = clean_lines(
		signature ? span_between(body.data, signature) : body);
	Reading reading = { body, has_patch, (const Span *)own->data, own->len,
			    tags };

	for (guint at = 0, blocks = 0;
	     at < reading.count && blocks < MAX_BLOCKS;) {
		if (line_is_tag(reading.lines[at])) {
			at = take_block(&reading, at);
			blocks++;
		} else {
			add_tag_after_condition(&reading,
						span_trim(reading.lines[at++]));
		}
	}
	return tags;
}
