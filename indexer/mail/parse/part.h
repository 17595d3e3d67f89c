/*
 * indexer/mail/parse/part.h - what a MIME part's header says of it
 */
#pragma once

#include <gmime/gmime.h>

#include "indexer/mail/parse/headers.h"

typedef struct {
	char *type;		  /* "text/plain", in lower case */
	char *charset, *boundary; /* or NULL */
	char *filename;		  /* or NULL; yet to go through header_text() */
	GMimeContentEncoding encoding;
	gboolean is_attached;
	gboolean is_flowed, deletes_space;
} Part;

Part part_describe(const Headers *headers, const char *default_type);
void part_clear(Part *part);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Part, part_clear)

/*
 * The Spans of a multipart's children; none if the boundary is never used. A
 * last child that is not closed runs to the end.
 *
 * GMime's parser could do this, but it has no limits. It takes 200 MB for each
 * megabyte of tiny parts, and overflows the stack on one very long field. It
 * also drops the text of a part that lacks a header.
 */
GArray *part_split(Span body, const char *boundary);
