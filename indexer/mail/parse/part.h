/*
 * indexer/mail/parse/part.h - what a MIME part's header says of it
 */
#pragma once

#include "indexer/mail/parse/headers.h"

typedef struct {
	char *type;			     /* "text/plain", in lower case */
	char *charset, *boundary, *filename; /* or NULL */
	gboolean is_attached;
	gboolean is_flowed, deletes_space;
} Part;

Part part_describe(const Headers *headers, const char *default_type);
void part_clear(Part *part);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Part, part_clear)

/*
 * The Spans of a multipart's children; none if the boundary is never used. A
 * last child that is not closed runs to the end.
 */
GArray *part_split(Span body, const char *boundary);
