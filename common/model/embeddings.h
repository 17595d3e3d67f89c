/*
 * common/model/embeddings.h - texts as vectors
 *
 * A vector is a JSON string in pgvector's notation, as "[0.5,-1]".
 */
#pragma once

#include "common/db/db.h"
#include "common/model/endpoint.h"
#include "common/tool/tool.h"

#define EMBED_SETTINGS "ANNALS_EMBED"

/* A new array of a vector for each string of "texts", all of one length. */
json_t *embeddings_ask(const Project *project, json_t *texts,
		       const RetryPolicy *retry, GError **error);

guint vector_dimensions(const char *vector);

/* The text that stands for a row of extract_texts. The caller frees it. */
char *extract_text(const char *title, const char *body);

/*
 * For Tool.fetch: embeds "texts", which it takes over, within 5 seconds. Does
 * nothing without an endpoint.
 */
void embeddings_fetch(ToolCall *call, json_t *texts);

typedef enum {
	VECTORS_READY,
	VECTORS_ABSENT,	 /* no endpoint is set, or nothing is embedded */
	VECTORS_FAILED,	 /* the endpoint did not answer */
	VECTORS_FOREIGN, /* the stored ones are another model's */
} VectorState;

typedef struct {
	VectorState state;
	const char *why; /* unless they are ready: a clause; the call owns it */
	const json_t *vectors;
} Vectors;

/*
 * For Tool.run: whether what was fetched can be compared with what is stored.
 */
gboolean embeddings_take(ToolCall *call, Vectors *vectors, GError **error);

/* One of them, or NULL unless they are ready. */
const char *vectors_at(const Vectors *vectors, gsize index);

/*
 * The row of embedding_model, if there is one. pgvector's types and operators
 * can then be named, until the transaction ends.
 */
PGresult *embeddings_open(Db *db, GError **error);
