#include "indexer/history/trailers.h"

#include "common/span.h"
#include "common/text/utf8.h"

#define MAX_VALUE_BYTES 500

typedef struct {
	const char *spellings[4]; /* the first is the one stored */
	gboolean names_people;
} Key;

static const Key keys[] = {
	{ { "Author", "Authors" }, TRUE },
	{ { "Co-authored-by" }, TRUE },
	{ { "Reviewed-by", "Reviewer", "Reviewers" }, TRUE },
	{ { "Reported-by" }, TRUE },
	{ { "Tested-by" }, TRUE },
	{ { "Suggested-by" }, TRUE },
	{ { "Diagnosed-by" }, TRUE },
	{ { "Analyzed-by" }, TRUE },
	{ { "Acked-by" }, TRUE },
	{ { "Helped-by" }, TRUE },
	{ { "Signed-off-by" }, TRUE },
	{ { "Discussion" }, FALSE },
	{ { "Link" }, FALSE },
	{ { "Message-ID" }, FALSE },
	{ { "Backpatch-through", "Backpatch", "Backpatch-to" }, FALSE },
	{ { "Security" }, FALSE },
	{ { "Bug" }, FALSE },
	{ { "Fixes" }, FALSE },
	{ { "Closes" }, FALSE },
};

/* Takes a known key and its colon off the front of a line. */
static const Key *
take_key(Span *line)
{
	const char *colon = span_find(*line, ":");

	for (gsize i = 0; colon && i < G_N_ELEMENTS(keys); i++)
		if (span_is_any_nocase(span_between(line->data, colon),
				       keys[i].spellings)) {
			*line = span_between(colon + 1, span_end(*line));
			return &keys[i];
		}
	return NULL;
}

static void
append_words(GString *out, Span text)
{
	for (Span word; (word = span_take_word(&text)).size > 0;) {
		if (out->len > 0)
			g_string_append_c(out, ' ');
		g_string_append_len(out, word.data, (gssize)word.size);
	}
}

static void
add_value(json_t *trailers, const Key *key, const GString *value)
{
	gsize size = utf8_prefix_bytes(value->str, value->len, MAX_VALUE_BYTES);

	if (size > 0)
		json_append_to(trailers, key->spellings[0],
			       json_stringn(value->str, size));
}

/* An address is in angle brackets, or is a word with an at sign. */
static void
add_person(json_t *trailers, const Key *key, Span person)
{
	g_autoptr(GString) name = g_string_new(NULL);
	const char *bracket = span_find(person, "<");

	if (bracket)
		person = span_between(person.data, bracket);
	for (Span word; (word = span_take_word(&person)).size > 0;)
		if (!span_find(word, "@") &&
		    !(name->len == 0 && span_is(word, "and")))
			append_words(name, word);
	add_value(trailers, key, name);
}

static void
add_people(json_t *trailers, const Key *key, const GString *list)
{
	const char *start = list->str;
	int depth = 0;

	for (const char *next = start; *next; next++) {
		depth += byte_in(*next, "(<") -
			 (depth > 0 && byte_in(*next, ")>"));

		/*
		 * Some lists have only "and", or a line break, after an
		 * address.
		 */
		gboolean ends_person =
			*next == ',' ||
			(*next == '>' && next[strcspn(next, ",(<")] == '<');
		if (ends_person && depth == 0) {
			add_person(trailers, key, span_between(start, next));
			start = next + 1;
		}
	}
	add_person(trailers, key, span_of(start));
}

/* In a header that was pasted from "git log", a date follows the author. */
static gboolean
is_pasted_author(Span line, Span rest)
{
	return span_take(&line, "Author:") &&
	       (span_take(&rest, "Date:") || span_take(&rest, "AuthorDate:"));
}

json_t *
trailers_parse(const char *utf8_message)
{
	g_autoptr(GString) value = g_string_new(NULL);
	json_t *trailers = json_object();
	Span rest = span_of(utf8_message);

	span_take_line(&rest);
	while (rest.size > 0) {
		Span line = span_take_line(&rest);
		const Key *key =
			is_pasted_author(line, rest) ? NULL : take_key(&line);

		if (!key)
			continue;
		append_words(g_string_truncate(value, 0), line);
		while (byte_in(span_at(rest, 0), " \t") &&
		       span_trim(span_first_line(rest)).size > 0)
			append_words(value, span_take_line(&rest));

		if (key->names_people)
			add_people(trailers, key, value);
		else
			add_value(trailers, key, value);
	}
	return trailers;
}
