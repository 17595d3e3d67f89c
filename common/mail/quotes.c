/*
 * common/mail/quotes.c - whether a quote is in a message, and whose it is
 *
 * Both texts become tokens, each a word or one mark, with a space on either
 * side. A substring of that form can neither begin nor end inside a word.
 */
#include "common/mail/quotes.h"

#include "common/mail/redact.h"

static gunichar
plain_form(gunichar c)
{
	switch (g_unichar_type(c)) {
	case G_UNICODE_INITIAL_PUNCTUATION:
	case G_UNICODE_FINAL_PUNCTUATION:
		return '\'';
	case G_UNICODE_DASH_PUNCTUATION:
		return '-';
	default:
		break;
	}
	switch (c) {
	case '"':
	case '`':
	case 0x02bc: /* the apostrophe that is a letter */
	case 0x201a: /* low quotation marks */
	case 0x201e:
	case 0x2032: /* prime */
		return '\'';
	case 0x2212: /* minus */
		return '-';
	default:
		return g_unichar_tolower(c);
	}
}

/* In scripts without spaces, a line may be broken after any character. */
static gboolean
is_letter(gunichar c)
{
	return (c == '_' || g_unichar_isalnum(c) || g_unichar_ismark(c)) &&
	       c != 0x02bc && !g_unichar_iswide(c);
}

/* So that "can" is not found in "can't", nor "5" in "1.5". */
static gboolean
joins(gunichar before, gunichar mark, gunichar after)
{
	if (mark == '\'')
		return is_letter(before) && is_letter(after);
	return (mark == '.' || mark == ',') && g_unichar_isdigit(before) &&
	       g_unichar_isdigit(after);
}

/* Readers never see these: the outbound filter drops some, fonts the rest. */
static gboolean
is_invisible(gunichar c)
{
	return g_unichar_type(c) == G_UNICODE_FORMAT ||
	       (g_unichar_iscntrl(c) && !g_unichar_isspace(c));
}

static char *
tokens_of(const char *text)
{
	g_autofree char *composed =
		g_str_is_ascii(text) ?
			NULL :
			g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
	GString *out = g_string_new(NULL);
	gunichar before = ' ';
	gboolean in_word = FALSE;

	for (const char *at = composed ? composed : text; *at;) {
		gunichar c = plain_form(g_utf8_get_char(at));

		at = g_utf8_next_char(at);
		if (is_invisible(c))
			continue;

		gboolean of_word =
			is_letter(c) || joins(before, c, g_utf8_get_char(at));

		/* "--" is a dash, and two apostrophes are a quotation mark. */
		gboolean repeats = c == before && (c == '-' || c == '\'');

		if (!g_unichar_isspace(c) && !repeats) {
			if (!of_word || !in_word)
				g_string_append_c(out, ' ');
			g_string_append_unichar(out, c);
		}
		in_word = of_word;
		before = c;
	}
	g_string_append_c(out, ' ');
	return g_string_free(out, FALSE);
}

/* Without the marks that a writer puts around it. NULL if it has no word. */
static char *
quote_tokens(const char *quote)
{
	g_autofree char *tokens = tokens_of(quote);
	Span span = span_of(tokens);

	while (byte_in(span_at(span, 1), "'.") && span_at(span, 2) == ' ')
		span = span_from(span, 2);
	while (span.size >= 3 && byte_in(span.data[span.size - 2], "'.,;:") &&
	       span.data[span.size - 3] == ' ')
		span.size -= 2;
	for (const char *at = span.data; at < span_end(span);
	     at = g_utf8_next_char(at))
		if (g_unichar_isalnum(g_utf8_get_char(at)))
			return span_dup(span);
	return NULL;
}

static char *
without_quote_marks(const char *text)
{
	GString *out = g_string_new(NULL);
	Span rest = span_of(text);

	while (rest.size) {
		Span line = span_take_line(&rest);

		while (byte_in(span_at(line, 0), "> \t"))
			line = span_from(line, 1);
		g_string_append_len(out, line.data, (gssize)line.size);
		g_string_append_c(out, '\n');
	}
	return g_string_free(out, FALSE);
}

static gboolean
tokens_hold(const char *tokens, const char *quote)
{
	g_autofree char *wanted = quote_tokens(quote);

	return wanted && strstr(tokens, wanted);
}

/* A Message-ID in a URL looks like an address and stays, so try both ways. */
static gboolean
tokens_hold_redacted(const char *tokens, const char *quote)
{
	if (tokens_hold(tokens, quote))
		return TRUE;
	if (!redact_may_change(span_of(quote)))
		return FALSE;

	g_autofree char *redacted =
		redact_string((const char *[]){ NULL }, g_strdup(quote));

	return tokens_hold(tokens, redacted);
}

gboolean
quote_is_in(const char *text, const char *quote)
{
	g_autofree char *tokens = tokens_of(text);

	/* Rewrapping can bring the ">" of "a > b" to the start of a line. */
	if (tokens_hold_redacted(tokens, quote))
		return TRUE;

	g_autofree char *bare_quote = without_quote_marks(quote);
	g_autofree char *bare_text = without_quote_marks(text);
	g_autofree char *bare_tokens = tokens_of(bare_text);

	return tokens_hold_redacted(bare_tokens, bare_quote);
}

/* A line of a patch, pasted without ">". Not "+1", nor an item of a list. */
static gboolean
is_pasted_change(Span line)
{
	Span code = span_from(line, 1);

	return byte_in(span_at(line, 0), "+-") &&
	       (span_starts(code, "\t") || span_starts(code, "    ") ||
		(byte_in(span_last(span_trim_end(code)), ";{}") &&
		 (span_starts(line, "+") || !span_starts(code, " ") ||
		  span_find(code, "("))));
}

/* Each stretch between such lines is tried alone: no quote may span one. */
static gboolean
is_in_own_words(const char *text, const char *quote)
{
	const char *start = text;

	for (Span rest = span_of(text); rest.size > 0;) {
		Span line = span_take_line(&rest);

		if (!is_pasted_change(line))
			continue;

		g_autofree char *stretch =
			span_dup(span_between(start, line.data));

		if (*stretch && quote_is_in(stretch, quote))
			return TRUE;
		start = rest.data;
	}
	return quote_is_in(start, quote);
}

QuotePlace
quote_place(const QuoteSource *message, const char *quote)
{
	if (is_in_own_words(message->body_clean, quote))
		return QUOTE_OWN;
	if (quote_is_in(message->subject, quote))
		return message->is_reply ? QUOTE_NOT_OWN : QUOTE_OWN;
	return quote_is_in(message->body, quote) ? QUOTE_NOT_OWN : QUOTE_ABSENT;
}

static char *
redact_match(const char *text, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);

	return g_regex_replace_literal(regex, text, -1, 0, REDACTED, 0, NULL);
}

char *
quote_redact(const QuoteSource *message, const char *quote)
{
	static const char first[] = "^\\W*(([\\w.+-]+ )?at )?[\\w.-]*\\w";
	static const char last[] = "[\\w.+-]+( at( [\\w.-]+)?)?\\W*$";
	g_autofree char *whole =
		redact_string((const char *[]){ NULL }, g_strdup(quote));

	if (quote_place(message, whole) == QUOTE_OWN)
		return g_steal_pointer(&whole);
	if (quote_place(message, quote) == QUOTE_OWN)
		return g_strdup(quote);

	g_autofree char *at_start = redact_match(whole, first);
	g_autofree char *at_end = redact_match(whole, last);
	g_autofree char *at_both = redact_match(at_start, last);
	const char *forms[] = { at_start, at_end, at_both };

	for (gsize i = 0; i < G_N_ELEMENTS(forms); i++)
		if (quote_place(message, forms[i]) == QUOTE_OWN)
			return g_strdup(forms[i]);
	return NULL;
}

const char *
quote_place_describe(QuotePlace place)
{
	static const char *const phrases[] = {
		[QUOTE_ABSENT] = "is not in the message, word for word",
		[QUOTE_NOT_OWN] =
			"is in the message, but not in its sender's own words: it is quoted, forwarded, or in a diff or signature",
		[QUOTE_OWN] = "is in the sender's own words",
	};

	return phrases[place];
}
