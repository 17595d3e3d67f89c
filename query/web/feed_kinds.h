/*
 * query/web/feed_kinds.h - each feed, as a view of one tool's result
 */
#pragma once

#include "common/json/fields.h"
#include "query/web/atom.h"

typedef struct {
	AtomFeed atom;
	const json_t *args, *result;
	const char *base;   /* "/p/NAME", or empty */
	GPtrArray *strings; /* what "atom" points to, besides those two */
} Feed;

typedef struct {
	const char *name; /* it is served at /feed/NAME */
	const char *tool;

	/* The argument that the rest of the URL's path gives, or NULL. */
	const char *operand;
	const char *missing; /* the refusal if there is no rest, or NULL */

	const char *const *arguments; /* those that the URL may give */
	const char *presets;	      /* a JSON object, which they override */

	/* Of a tool that lists the oldest first: the field with the total. */
	const char *total;

	/* Sets the title and the page, and adds the entries. */
	void (*fill)(Feed *feed);
} FeedKind;

/* Ends with { 0 }. */
extern const FeedKind feed_kinds[];
