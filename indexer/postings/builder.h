/*
 * indexer/postings/builder.h - makes a segment of common/postings/postings.h
 */
#pragma once

#include "common/postings/postings.h"

typedef struct PostingsBuilder PostingsBuilder;

PostingsBuilder *postings_builder_new(void);
void postings_builder_free(PostingsBuilder *builder);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PostingsBuilder, postings_builder_free)

/* How many texts were added. The caller stops at SEGMENT_MAX_TEXTS. */
guint32 postings_builder_count(const PostingsBuilder *builder);

/* Indexes the next text. */
void postings_builder_add(PostingsBuilder *builder, const char *text,
			  gsize size);

/* Returns the pages, at least one, each a GByteArray. */
GPtrArray *postings_builder_pages(const PostingsBuilder *builder);
