#include "indexer/extracts/lookalikes.h"

#include <math.h>

#include "common/postings/similarity.h"

#define LEAST_NAME 0.2

PGresult *
lookalikes_load(Db *db, const char *kind, GError **error)
{
	return db_query(db,
			"SELECT id, title FROM extract_texts"
			" WHERE kind = $1 AND merged_into IS NULL ORDER BY id",
			DB_PARAMS(db_text(kind)), error);
}

static int
compare_lookalikes(gconstpointer one, gconstpointer other)
{
	const Lookalike *a = one, *b = other;
	double of_a = lookalike_is_near(a) + fmax(a->name, a->semantic);
	double of_b = lookalike_is_near(b) + fmax(b->name, b->semantic);

	return (of_a < of_b) - (of_a > of_b);
}

GArray *
lookalikes_find(Db *db, const PGresult *names, const char *kind,
		const char *name, const char *vector, GError **error)
{
	static const char sql[] =
		"SELECT * FROM (SELECT id, (1e4 * (1 - distance))::integer FROM"
		"   (SELECT e.id, embedding <=> $2::vector AS distance"
		"      FROM extract_embeddings e JOIN extract_texts USING (kind, id)"
		"     WHERE kind = $1 AND merged_into IS NULL ORDER BY 2 LIMIT 50) near"
		"  WHERE distance < 'NaN') known ORDER BY id";
	g_autoptr(PGresult) near =
		vector ? db_query(db, sql,
				  DB_PARAMS(db_text(kind), db_text(vector)),
				  error) :
			 NULL;
	if (vector && !near)
		return NULL;

	GArray *found = g_array_new(FALSE, FALSE, sizeof(Lookalike));
	int next = 0;

	for (int row = 0; row < PQntuples(names); row++) {
		Lookalike lookalike = {
			db_get_int(names, row, 0),
			text_similarity(name, db_get_text(names, row, 1)), NAN
		};

		while (next < PQntuples(near) &&
		       db_get_int(near, next, 0) < lookalike.id)
			next++;
		if (next < PQntuples(near) &&
		    db_get_int(near, next, 0) == lookalike.id)
			lookalike.semantic =
				(double)db_get_int(near, next, 1) / 1e4;
		if (lookalike.name >= LEAST_NAME || lookalike.semantic > 0)
			g_array_append_val(found, lookalike);
	}
	g_array_sort(found, compare_lookalikes);
	return found;
}
