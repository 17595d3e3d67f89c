/*
 * indexer/reviews/tags.h - the tags that a reply's text gives
 *
 * A tag is a line such as "Reviewed-by: Ann <[email]>" among the sender's own
 * words. Whether Ann is the sender is left to the caller. Any thread may call
 * these.
 */
#pragma once

#include "common/span.h"

#define FIXES_KEY "Fixes"

/* The spans are the body's. */
typedef struct {
	char *key;  /* FIXES_KEY, or one that ends in "-by"; spelt one way */
	Span name;  /* empty beside a bare address; of a fix, the commit */
	Span start; /* its text before the address; empty if it has none */
	gboolean is_conditional; /* as after "With that fixed:" */
	gboolean is_for_series;	 /* as after "For the series:" */
} ReviewTag;

/* Whether a line begins with a tag's key. */
gboolean line_is_tag(Span line);

/* The ReviewTags of a reply's body. "has_patch" is as in annals.messages. */
GArray *review_tags_find(Span body, gboolean has_patch);
