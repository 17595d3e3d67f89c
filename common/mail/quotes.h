/*
 * common/mail/quotes.h - whether a quote is in a message, and whose it is
 *
 * A quote must be a run of the text's whole words and punctuation. These may
 * differ: wrapping and spacing, ">" at the start of lines, letter case, the
 * style of quotation marks and dashes, marks and stops around the whole quote,
 * and an address where the stored text has "[email]". Nothing may be left out
 * of its middle, since an ellipsis could hide a "not".
 *
 * The sender's own words are what the parser kept as body_clean, and a subject
 * that is not a reply's. Texts are valid UTF-8. Any thread may call these.
 */
#pragma once

#include <glib.h>

/* Columns of annals.messages. */
typedef struct {
	const char *subject, *body_clean, *body;
	gboolean is_reply;
} QuoteSource;

typedef enum {
	QUOTE_ABSENT,
	QUOTE_NOT_OWN, /* only in quoted or forwarded text, a diff, a footer */
	QUOTE_OWN,
} QuotePlace;

QuotePlace quote_place(const QuoteSource *message, const char *quote);

/*
 * For a quote that was taken while the message still showed "ann at x.org": a
 * new string with "[email]" for each address, or for the part of one that it
 * begins or ends in. NULL if no such form is in the sender's own words.
 */
char *quote_redact(const QuoteSource *message, const char *quote);

/* For any text, such as a commit's message. A quote of no words is in none. */
gboolean quote_is_in(const char *text, const char *quote);

/* The same in words, to follow "the quote": "is not in the message". */
const char *quote_place_describe(QuotePlace place);
