#include "common/model/embeddings.h"

#include <float.h>
#include <math.h>

#include "common/error.h"

#define MAX_DIMENSIONS 4000

/* While a tool's caller waits. */
#define CALL_TRIES 2
#define CALL_TIMEOUT_MS 5000

static json_t *
vector_of(const json_t *numbers)
{
	g_autoptr(GString) text = g_string_new(NULL);
	char digits[G_ASCII_DTOSTR_BUF_SIZE];
	const json_t *number;
	gsize i;

	json_array_foreach(numbers, i, number) {
		if (!json_is_number(number) ||
		    fabs(json_number_value(number)) > FLT_MAX)
			return NULL;
		g_string_append_c(text, i ? ',' : '[');
		g_string_append(
			text,
			g_ascii_formatd(digits, sizeof(digits), "%.7g",
					(float)json_number_value(number)));
	}
	return text->len ? json_string(g_string_append_c(text, ']')->str) :
			   NULL;
}

/* The API may answer in any order, and numbers each embedding. */
static json_t *
read_answer(const Project *project, const json_t *answer, gsize count,
	    GError **error)
{
	const json_t *data = json_object_get(answer, "data"), *item;
	gsize wanted = (gsize)project_int(project, EMBED_SETTINGS "_DIM"), i;
	g_autoptr(json_t) vectors = json_array();

	if (json_array_size(data) != count)
		return fail_null(
			error, ANNALS_ERROR_SYSTEM,
			"the embeddings endpoint gave %zu embeddings for %zu texts\n"
			"hint: Check " EMBED_SETTINGS "_URL.",
			json_array_size(data), count);
	for (i = 0; i < count; i++)
		json_array_append_new(vectors, json_null());
	json_array_foreach(data, i, item) {
		const json_t *numbers = json_object_get(item, "embedding");
		gsize place = json_object_get(item, "index") ?
				      (gsize)json_get_int(item, "index") :
				      i;
		g_autoptr(json_t) vector = vector_of(numbers);

		if (!vector || !json_is_null(json_array_get(vectors, place)))
			return fail_null(
				error, ANNALS_ERROR_SYSTEM,
				"the embeddings endpoint's item %zu is not an array of numbers with an index of its own\n"
				"hint: Check " EMBED_SETTINGS "_URL.",
				i);
		wanted = wanted ? wanted :
				  MIN(json_array_size(numbers), MAX_DIMENSIONS);
		if (json_array_size(numbers) != wanted)
			return fail_null(
				error, ANNALS_ERROR_SYSTEM,
				"the embeddings endpoint gave a vector of %zu dimensions, not %zu\n"
				"hint: Check " EMBED_SETTINGS
				"_MODEL and " EMBED_SETTINGS
				"_DIM, which may be at most %d.",
				json_array_size(numbers), wanted,
				MAX_DIMENSIONS);
		json_array_set(vectors, place, vector);
	}
	return g_steal_pointer(&vectors);
}

json_t *
embeddings_ask(const Project *project, json_t *texts, const RetryPolicy *retry,
	       GError **error)
{
	g_autoptr(Endpoint) endpoint =
		endpoint_new(project, EMBED_SETTINGS, "embeddings", error);
	g_autoptr(json_t) request = json_pack("{s:O}", "input", texts);

	/*
	 * Not every model takes this, so it is sent only if it was asked for.
	 */
	if (project_int(project, EMBED_SETTINGS "_DIM"))
		json_put_int(request, "dimensions",
			     project_int(project, EMBED_SETTINGS "_DIM"));

	g_autoptr(json_t) answer =
		endpoint ? endpoint_ask(endpoint, request, retry, error) : NULL;

	return answer ? read_answer(project, answer, json_array_size(texts),
				    error) :
			NULL;
}

guint
vector_dimensions(const char *vector)
{
	guint count = 1;

	for (; *vector; vector++)
		count += *vector == ',';
	return count;
}

char *
extract_text(const char *title, const char *body)
{
	return g_strconcat(title, *title ? "\n" : "", body, NULL);
}

void
embeddings_fetch(ToolCall *call, json_t *texts)
{
	RetryPolicy retry = endpoint_retry_policy(CALL_TRIES);
	g_autoptr(json_t) owned = texts;
	g_autoptr(GError) error = NULL;

	if (!endpoint_is_configured(call->project, EMBED_SETTINGS) ||
	    json_array_size(owned) == 0)
		return;
	retry.try_ms = retry.total_ms = CALL_TIMEOUT_MS;
	retry.cancelled = &call->cancelled;

	json_t *vectors = embeddings_ask(call->project, owned, &retry, &error);

	if (vectors)
		json_put(call->fetched, "vectors", vectors);
	else if (call->for_stranger)
		json_put_text(call->fetched, "why",
			      "the embeddings endpoint failed");
	else
		json_put_bytes(call->fetched, "why", error->message,
			       strcspn(error->message, "\n"));
}

PGresult *
embeddings_open(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT model, dimensions, extnamespace::regnamespace::text,"
		"       extnamespace::regnamespace::name = ANY (current_schemas(false)),"
		"       current_setting('search_path')"
		"  FROM embedding_model, pg_extension WHERE extname = 'vector'";
	g_autoptr(PGresult) row = db_query(db, sql, NULL, error);

	if (!row || PQntuples(row) == 0 || db_get_bool(row, 0, 3))
		return g_steal_pointer(&row);

	/* SET takes no parameter; PostgreSQL has quoted the schemas' names. */
	g_autofree char *set =
		g_strconcat("SET LOCAL search_path = ", db_get_text(row, 0, 4),
			    ", ", db_get_text(row, 0, 2), NULL);

	return db_script(db, set, error) ? g_steal_pointer(&row) : NULL;
}

gboolean
embeddings_take(ToolCall *call, Vectors *vectors, GError **error)
{
	const json_t *fetched = json_object_get(call->fetched, "vectors");

	*vectors = (Vectors){ VECTORS_ABSENT, "no embeddings endpoint is set",
			      NULL };
	if (!endpoint_is_configured(call->project, EMBED_SETTINGS))
		return TRUE;

	g_autoptr(PGresult) stored = embeddings_open(call->db, error);
	if (!stored)
		return FALSE;

	const char *first = json_string_value(json_array_get(fetched, 0));

	if (PQntuples(stored) == 0)
		vectors->why = "\"annals-index embed\" has not run";
	else if (!first)
		*vectors =
			(Vectors){ VECTORS_FAILED,
				   json_get_text(call->fetched, "why"), NULL };
	else if (g_strcmp0(db_get_text(stored, 0, 0),
			   project_text(call->project,
					EMBED_SETTINGS "_MODEL")) != 0 ||
		 db_get_int(stored, 0, 1) != vector_dimensions(first))
		*vectors = (Vectors){
			VECTORS_FOREIGN,
			"the stored embeddings are of another model or dimension than the endpoint's",
			NULL
		};
	else
		*vectors = (Vectors){ VECTORS_READY, NULL, fetched };
	return TRUE;
}

const char *
vectors_at(const Vectors *vectors, gsize index)
{
	return json_string_value(json_array_get(vectors->vectors, index));
}
