/*
 * query/web/atom.h - writing an Atom feed (RFC 4287)
 *
 * Texts may hold any bytes. They pass the outbound filter, and are written as
 * text, never as markup.
 */
#pragma once

#include <glib.h>

#define ATOM_TYPE "application/atom+xml"

typedef struct {
	const char *id, *title, *author;
	const char *updated; /* as date_format_time() writes it */
	const char *page;
	const char *related; /* another page, or NULL */
	const char *text;    /* its line breaks and spaces are kept */
} AtomEntry;

typedef struct {
	const char *id, *title, *self;
	const char *page; /* or NULL */
	GArray *entries;
} AtomFeed;

/*
 * Sorts the entries, the newest first, and appends the document. The same feed
 * always gives the same bytes. Fails if libxml2 cannot be loaded.
 */
gboolean atom_write(GString *out, const AtomFeed *feed, GError **error);
