/*
 * indexer/reviews/sender.h - where the text of a reply names its own sender
 *
 * Texts are valid UTF-8. Any thread may call these.
 */
#pragma once

#include "common/span.h"

/*
 * Whether two names have the same words, in any order and case. What stands in
 * parentheses, as an employer does, is left out.
 */
gboolean names_agree(Span one, Span other);

/*
 * Whether the text begins with that address, or with one that reaches the same
 * person: "ann+dev@mail.example.org" is as good as "ann@example.org".
 */
gboolean text_starts_with_address(Span text, const char *address);

/* Where a line stands among the sender's own words. */
typedef enum {
	LINE_WITHIN,	/* more of them follow */
	LINE_LAST,	/* none follow */
	LINE_LAST_APART /* and a blank line parts it from those above */
} LinePlace;

/* Whether a line only takes leave, as "Thanks," and "- Ann" do. */
gboolean line_is_sign_off(Span line, LinePlace place, Span sender);
