#include "query/mail/meaning.h"

#include "common/error.h"
#include "common/model/embeddings.h"

#define NEAREST_CHUNKS "300"

/* Up to so many messages, comparing them all is quick, and it misses none. */
#define EXACT_MESSAGES 10000

gboolean
mode_settle(Mode *mode, ToolCall *call, GError **error)
{
	const char *name = tool_arg_text(call, "mode");
	Vectors vectors;

	*mode = FULLTEXT_MODE;
	if (g_str_equal(name, "fulltext"))
		return TRUE;
	if (!embeddings_take(call, &vectors, error))
		return FALSE;
	if (vectors.state == VECTORS_READY)
		*mode = (Mode){ name, g_str_equal(name, "hybrid"),
				vectors_at(&vectors, 0),
				project_text(call->project,
					     "ANNALS_EMBED_MAX_DISTANCE") };
	else if (vectors.state == VECTORS_ABSENT &&
		 g_str_equal(name, "semantic"))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"semantic search is unavailable: %s\nhint: Use the mode fulltext.",
			vectors.why);
	else if (vectors.state != VECTORS_ABSENT || !call->for_person)
		tool_note(call, "Only full text was searched: %s.",
			  vectors.why ? vectors.why : "the query is empty");
	return TRUE;
}

#define SQL_IN_SCOPE                                                           \
	" m.sent_at < $1 AND m.sent_at >= $2"                                  \
	" AND ($3 IS NULL OR $3 = ANY (m.lists)) AND $4 IN (0, m.author_id)"

/* A vector of zeros has no direction, and its distance is NaN. */
#define SQL_BEST_CHUNKS(chunks)                                                \
	"SELECT id, start, distance <= $6::float8"                             \
	"  FROM (SELECT DISTINCT ON (m.id) m.id,"                              \
	"       m.chunk_spans[2 * ord + 1] AS start, distance, m.sent_at"      \
	"  FROM (" chunks " LIMIT " NEAREST_CHUNKS                             \
	") c, LATERAL"                                                         \
	"       (SELECT * FROM messages WHERE id = c.message_id OFFSET 0) m"   \
	" WHERE distance < 'NaN'"                                              \
	" ORDER BY m.id, distance) best ORDER BY distance, sent_at DESC, id"

static const char exact_sql[] = SQL_BEST_CHUNKS(
	"SELECT e.* FROM messages m, LATERAL (SELECT message_id, ord,"
	"       embedding <=> (SELECT $5::vector) AS distance"
	"  FROM annals_store.chunk_embeddings WHERE message_id = m.id OFFSET 0) e"
	" WHERE" SQL_IN_SCOPE " ORDER BY distance");

static const char indexed_sql[] = SQL_BEST_CHUNKS(
	"SELECT message_id, ord, embedding <=> $5::vector AS distance FROM annals_store.chunk_embeddings e"
	" WHERE (SELECT" SQL_IN_SCOPE
	" FROM messages m WHERE m.id = e.message_id)"
	" ORDER BY embedding <=> $5::vector");

/*
 * Left alone, the index gives its best few and the filter then empties them.
 * From 0.8 on, pgvector can go on until it has enough.
 */
static gboolean
widen_search(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT FROM pg_extension WHERE extname = 'vector'"
		" AND string_to_array(extversion, '.')::integer[] >= '{0,8}'";
	g_autoptr(PGresult) is_recent = db_query(db, sql, NULL, error);

	return is_recent &&
	       db_script(
		       db,
		       "SET LOCAL hnsw.ef_search = 1000; SET LOCAL enable_sort = off",
		       error) &&
	       (PQntuples(is_recent) == 0 ||
		db_script(db, "SET LOCAL hnsw.iterative_scan = relaxed_order",
			  error));
}

PGresult *
nearest_messages(Db *db, const MailScope *scope, guint32 author,
		 const Mode *mode, GError **error)
{
	static const char count_sql[] =
		"SELECT count(*) FROM (SELECT FROM messages m WHERE" SQL_IN_SCOPE
		" LIMIT $5) few";
	gboolean is_filtered = author || scope->list || scope->since > 0 ||
			       scope->until < END_OF_TIME;
	DbParam params[] = { db_time(scope->until),  db_time(scope->since),
			     db_text(scope->list),   db_int(author),
			     db_int(EXACT_MESSAGES), db_text(mode->farthest),
			     { .type = DB_END } };
	g_autoptr(PGresult) count =
		is_filtered ? db_query(db, count_sql, params, error) : NULL;

	if (is_filtered && !count)
		return NULL;
	params[4] = db_text(mode->vector);
	if (is_filtered && db_get_int(count, 0, 0) < EXACT_MESSAGES)
		return db_query(db, exact_sql, params, error);

	g_autoptr(PGresult) rows =
		widen_search(db, error) ?
			db_query(db, indexed_sql, params, error) :
			NULL;

	if (!rows || !db_script(db, "SET LOCAL enable_sort = on", error))
		return NULL;
	if (is_filtered && PQntuples(rows) < 100)
		return db_query(db, exact_sql, params, error);
	return g_steal_pointer(&rows);
}
