/*
 * indexer/embed/embed.h - the embeddings of mail and extracts
 */
#pragma once

#include "indexer/status.h"

/*
 * Embeds what lacks an embedding, the newest mail first, and commits as it
 * goes. If the endpoint's model is not the stored one it fails, unless told to
 * "reset".
 */
gboolean embed_run(Db *db, gboolean reset, GError **error);

StatusFunc embeddings_status;

/* Stores one extract's vector, which may be NULL. Needs embeddings_open(). */
gboolean embed_save_extract(Db *db, const char *kind, gint64 id,
			    const char *vector, GError **error);
