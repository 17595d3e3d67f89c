#include "indexer/embed/embed.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/json/rows.h"
#include "common/model/embeddings.h"
#include "indexer/backlog.h"
#include "indexer/db/writer.h"
#include "indexer/mail/transaction.h"
#include "indexer/progress.h"

#define TRIES 8
#define TEXTS_PER_REQUEST 64
#define ITEMS_PER_ROUND 256 /* messages, or extracts */

/* After so many refusals in a row, the fault may not be the texts'. */
#define MAX_REFUSALS 20

typedef struct {
	Db *db;
	RetryPolicy retry;
	guint dimensions, refusals;
	guint64 embedded;
	const PGresult *rows; /* of this round; the last column is the text */
	GPtrArray *vectors;   /* for each of those; NULL if it was refused */
} Embedder;

static gboolean
take_vectors(Embedder *embedder, const json_t *vectors, GError **error)
{
	guint dimensions = vector_dimensions(
		json_string_value(json_array_get(vectors, 0)));

	if (dimensions != embedder->dimensions)
		return fail(
			error, ANNALS_ERROR_SYSTEM,
			"the embeddings endpoint gave vectors of %u dimensions, not %u\n"
			"hint: What was embedded before is kept. Check the endpoint's model.",
			dimensions, embedder->dimensions);
	for (gsize i = 0; i < json_array_size(vectors); i++)
		g_ptr_array_add(embedder->vectors,
				g_strdup(json_string_value(
					json_array_get(vectors, i))));
	embedder->refusals = 0;
	embedder->embedded += json_array_size(vectors);
	return TRUE;
}

/* The vector of a text that no model would refuse. */
static json_t *
probe(const Embedder *embedder, GError **error)
{
	g_autoptr(json_t) texts = json_pack("[s]", "annals");

	return embeddings_ask(project_in_use(), texts, &embedder->retry, error);
}

/* Goes past a refused text, unless the endpoint now refuses all. */
static gboolean
leave_out(Embedder *embedder, const char *name, const GError *refusal,
	  GError **error)
{
	if (++embedder->refusals % MAX_REFUSALS == 0) {
		g_autoptr(json_t) vectors = probe(embedder, error);

		if (!vectors)
			return FALSE;
	}
	progress_warn("%s is left without an embedding: %s", name,
		      refusal->message);
	g_ptr_array_add(embedder->vectors, NULL);
	return TRUE;
}

/*
 * Asks for the rows' vectors, and has "save" store them. A request that is
 * refused is halved, until the text at fault is found.
 */
static gboolean
embed_rows(Embedder *embedder, const PGresult *rows, MailChange *save,
	   GError **error)
{
	int batch = TEXTS_PER_REQUEST;

	embedder->rows = rows;
	g_ptr_array_set_size(embedder->vectors, 0);
	for (int row; (row = (int)embedder->vectors->len) < PQntuples(rows);) {
		g_autoptr(json_t) texts = json_array();
		g_autoptr(GError) failure = NULL;

		batch = MIN(batch, PQntuples(rows) - row);
		for (int i = 0; i < batch; i++)
			json_array_append_new(
				texts,
				json_text(db_get_text(rows, row + i,
						      PQnfields(rows) - 1)));

		g_autoptr(json_t) vectors = embeddings_ask(
			project_in_use(), texts, &embedder->retry, &failure);

		if (vectors) {
			if (!take_vectors(embedder, vectors, error))
				return FALSE;
			batch = MIN(2 * batch, TEXTS_PER_REQUEST);
		} else if (failure->code != ANNALS_ERROR_INVALID &&
			   failure->code != ANNALS_ERROR_FORBIDDEN) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return FALSE;
		} else if (batch > 1) {
			batch /= 2;
		} else if (!leave_out(embedder, db_get_text(rows, row, 0),
				      failure, error)) {
			return FALSE;
		}
	}
	return mail_transaction(embedder->db, save, embedder, error);
}

static gboolean
save_chunks(Db *db, gpointer data, GError **error)
{
	/*
	 * A message may have been erased or changed while the model was at
	 * work.
	 */
	static const char sql[] =
		"INSERT INTO chunk_embeddings SELECT v.message, v.ord, v.digest, nullif(v.vector, '')::vector"
		"  FROM unnest($1, $2, $3, $4) v(message, ord, digest, vector)"
		" WHERE EXISTS (SELECT FROM message_chunks c WHERE c.message_id = v.message"
		"        AND c.ord = v.ord AND hashtextextended(content, 0) = v.digest)";
	const Embedder *embedder = data;
	int count = PQntuples(embedder->rows);
	g_autoptr(PGresult) model = embeddings_open(db, error);
	g_autoptr(Ids) messages = ids_new();
	g_autoptr(Ids) ords = ids_new();
	g_autofree gint64 *digests = g_new(gint64, count + 1);
	g_autofree const char **vectors = g_new(const char *, count + 1);

	ids_add_column(messages, embedder->rows, 1);
	ids_add_column(ords, embedder->rows, 2);
	for (int row = 0; row < count; row++) {
		digests[row] = db_get_int(embedder->rows, row, 3);
		vectors[row] = embedder->vectors->pdata[row] ?
				       embedder->vectors->pdata[row] :
				       "";
	}
	return model && db_exec(db, sql,
				DB_PARAMS(ids_param(messages), ids_param(ords),
					  db_longs(digests, count),
					  db_texts(vectors, count)),
				error);
}

/*
 * The messages that lack embeddings, newest first. As a rule they were stored
 * last, so the search widens from there until it has every chunk that is due.
 */
static gboolean
find_waiting(Db *db, Ids *waiting, GError **error)
{
	static const char sql[] =
		"WITH start AS (SELECT coalesce(max(id), 0) - $1 AS id FROM messages)"
		" SELECT array_agg(id ORDER BY sent_at DESC), (SELECT id <= 0 FROM start) OR"
		"        coalesce(sum(cardinality(chunk_spans) / 2), 0)"
		"          = counted('chunks') - counted('chunks tried')"
		"   FROM messages m WHERE id > (SELECT id FROM start) AND chunk_spans <> '{}'"
		"    AND NOT EXISTS (SELECT FROM chunk_embeddings WHERE message_id = m.id OFFSET 0)";

	for (gint64 latest = ITEMS_PER_ROUND;; latest *= 8) {
		g_autoptr(PGresult) row =
			db_query(db, sql, DB_PARAMS(db_int(latest)), error);

		if (!row)
			return FALSE;
		if (db_get_bool(row, 0, 1)) {
			ids_add_array(waiting, row, 0, 0);
			return TRUE;
		}
	}
}

static gboolean
embed_messages(Db *db, const Ids *messages, gpointer embedder, GError **error)
{
	static const char sql[] =
		"SELECT 'message ' || m.message_id, m.id, ord, hashtextextended(content, 0), content"
		"  FROM message_chunks c JOIN messages m ON m.id = c.message_id"
		" WHERE c.message_id = ANY ($1)";
	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(ids_param(messages)), error);

	return rows && embed_rows(embedder, rows, save_chunks, error);
}

static gboolean
embed_mail(Embedder *embedder, GError **error)
{
	g_autoptr(Ids) waiting = ids_new();
	Backlog backlog = { "embedding messages", waiting,
			    .max_ids = ITEMS_PER_ROUND };

	return find_waiting(embedder->db, waiting, error) &&
	       backlog_drain(embedder->db, &backlog, embed_messages, embedder,
			     error);
}

gboolean
embed_save_extract(Db *db, const char *kind, gint64 id, const char *vector,
		   GError **error)
{
	static const char sql[] =
		"WITH again AS (DELETE FROM compared_extracts WHERE kind = $1 AND id = $2)"
		" INSERT INTO extract_embeddings SELECT kind, id, $3::vector FROM extract_texts"
		"  WHERE kind = $1 AND id = $2 ON CONFLICT DO NOTHING";

	return db_exec(db, sql,
		       DB_PARAMS(db_text(kind), db_int(id), db_text(vector)),
		       error);
}

static gboolean
save_extracts(Db *db, gpointer data, GError **error)
{
	const Embedder *embedder = data;
	g_autoptr(PGresult) model = embeddings_open(db, error);
	gboolean ok = model != NULL;

	for (int row = 0; ok && row < PQntuples(embedder->rows); row++)
		ok = embed_save_extract(db, db_get_text(embedder->rows, row, 1),
					db_get_int(embedder->rows, row, 2),
					embedder->vectors->pdata[row], error);
	return ok;
}

static gboolean
embed_extracts(Embedder *embedder, GError **error)
{
	static const char sql[] =
		"SELECT kind || ' ' || id, kind, id, concat_ws(E'\\n', nullif(title, ''), body)"
		"  FROM extract_texts t WHERE NOT EXISTS"
		"       (SELECT FROM extract_embeddings WHERE kind = t.kind AND id = t.id) LIMIT $1";

	for (;;) {
		g_autoptr(PGresult) rows =
			db_query(embedder->db, sql,
				 DB_PARAMS(db_int(ITEMS_PER_ROUND)), error);

		if (!rows || PQntuples(rows) == 0)
			return rows != NULL;
		if (!embed_rows(embedder, rows, save_extracts, error))
			return FALSE;
	}
}

/* Only a superuser may install it, which the session's own user may be. */
static gboolean
install_pgvector(Db *db, GError **error)
{
	static const char sql[] =
		"DO $$ DECLARE owner name := current_user; BEGIN"
		"  SET LOCAL ROLE NONE;"
		"  CREATE EXTENSION IF NOT EXISTS vector SCHEMA annals_store;"
		"  EXECUTE format('SET LOCAL ROLE %I', owner); END $$";
	g_autoptr(GError) failure = NULL;

	if (db_script(db, sql, &failure))
		return TRUE;
	return fail(
		error, ANNALS_ERROR_NOT_FOUND,
		"pgvector is not usable in this database: %.*s\n"
		"hint: Install pgvector for this PostgreSQL, and run \"CREATE EXTENSION vector\" as a superuser. All else works without it.",
		(int)strcspn(failure->message, "\n"), failure->message);
}

static gboolean
settle_model(Embedder *embedder, gboolean reset, GError **error)
{
	const char *model = config_text(EMBED_SETTINGS "_MODEL");
	g_autoptr(json_t) vectors = probe(embedder, error);
	g_autoptr(PGresult) stored =
		vectors ?
			db_query(
				embedder->db,
				"SELECT model, dimensions FROM embedding_model",
				NULL, error) :
			NULL;
	if (!stored)
		return FALSE;

	embedder->dimensions = vector_dimensions(
		json_string_value(json_array_get(vectors, 0)));
	if (PQntuples(stored) == 0 || reset)
		return db_exec(
			embedder->db,
			"SELECT embeddings_create($1, $2::integer), count_embeddings()",
			DB_PARAMS(db_text(model), db_int(embedder->dimensions)),
			error);
	if (g_str_equal(db_get_text(stored, 0, 0), model) &&
	    db_get_int(stored, 0, 1) == embedder->dimensions)
		return TRUE;
	return fail(
		error, ANNALS_ERROR_INVALID,
		"the stored embeddings are from %s, with %" G_GINT64_FORMAT
		" dimensions, but the endpoint's are from %s, with %u\n"
		"hint: Change the settings back, or replace them all with \"annals-index embed --reset\".",
		db_get_text(stored, 0, 0), db_get_int(stored, 0, 1), model,
		embedder->dimensions);
}

/* Building it at once is many times faster than growing it row by row. */
static gboolean
make_index(const Embedder *embedder, GError **error)
{
	static const char sql[] =
		"DO $$ BEGIN IF to_regclass('chunk_embeddings_hnsw') IS NULL THEN"
		"  SET LOCAL maintenance_work_mem = '1GB';"
		"  EXECUTE (SELECT format('CREATE INDEX chunk_embeddings_hnsw ON chunk_embeddings"
		"       USING hnsw (embedding %s.%s_cosine_ops) WITH (m = 24, ef_construction = 128)',"
		"       typnamespace::regnamespace, typname)"
		"    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid"
		"   WHERE attrelid = 'chunk_embeddings'::regclass AND attname = 'embedding');"
		"  ANALYZE chunk_embeddings; END IF; END $$";

	return db_script(embedder->db, sql, error);
}

gboolean
embed_run(Db *db, gboolean reset, GError **error)
{
	g_autoptr(GPtrArray) vectors = g_ptr_array_new_with_free_func(g_free);
	Embedder embedder = { .db = db,
			      .retry = endpoint_retry_policy(TRIES),
			      .vectors = vectors };

	if (!writer_lock(db, WRITER_EMBEDDINGS, error) ||
	    !install_pgvector(db, error) ||
	    !settle_model(&embedder, reset, error) ||
	    !embed_extracts(&embedder, error) ||
	    !embed_mail(&embedder, error) || !make_index(&embedder, error))
		return FALSE;
	if (embedder.embedded)
		progress_say("embedded %" G_GUINT64_FORMAT " texts",
			     embedder.embedded);
	return TRUE;
}

json_t *
embeddings_status(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT $1 AS enabled, (SELECT model FROM embedding_model) AS \"model?\","
		"       (SELECT dimensions FROM embedding_model) AS \"dimensions?\","
		"       counted('chunks') AS chunks, chunks_embedded() AS embedded";
	g_autoptr(json_t) status = json_object();

	if (!result_put_query(status, db, sql,
			      DB_PARAMS(db_bool(endpoint_is_configured(
				      project_in_use(), EMBED_SETTINGS))),
			      error))
		return NULL;
	return g_steal_pointer(&status);
}
