#include "query/extracts/finding.h"

#include "query/mail/paths.h"

/* Past either of these, an extract is not about the topic at all. */
#define FARTHEST "0.7"
#define BEYOND_BEST "0.25"

/*
 * Each extract that may be returned, with each text that finds it: its own, and
 * with $5 those of a position's feature or decision. $4 has the features that
 * the paths allow, or is NULL.
 */
#define SQL_FINDS                                                                                    \
	"WITH allowed AS NOT MATERIALIZED (SELECT * FROM ("                                          \
	"  SELECT 'feature' AS kind, id, id AS feature_id, NULL::integer AS decision_id,"            \
	"         0 AS author_id, as_of FROM features WHERE merged_into IS NULL"                     \
	"  UNION ALL SELECT 'decision', id, feature_id, NULL, 0, as_of"                              \
	"    FROM decisions WHERE merged_into IS NULL"                                               \
	"  UNION ALL SELECT 'position', id, coalesce(feature_id, (SELECT feature_id"                 \
	"         FROM decisions WHERE id = p.decision_id)), decision_id, author_id, as_of"          \
	"    FROM positions p) e"                                                                    \
	"  WHERE as_of < $1 AND kind = coalesce($2, kind) AND $3 IN (0, author_id)"                  \
	"    AND ($4 IS NULL OR feature_id = ANY ($4))),"                                            \
	" finds AS NOT MATERIALIZED (SELECT kind, id, kind AS text_kind, id AS text_id FROM allowed" \
	"  UNION ALL SELECT kind, id, 'feature', feature_id FROM allowed WHERE $5"                   \
	"  UNION ALL SELECT kind, id, 'decision', decision_id FROM allowed WHERE $5)"

static const char by_words_sql[] = SQL_FINDS
	" SELECT f.kind, f.id FROM finds f"
	"   JOIN extract_texts t ON t.kind = f.text_kind AND t.id = f.text_id AND t.as_of < $1,"
	"        " SQL_ANY_WORD("$6") " words"
	"  WHERE extract_words(title, body) @@ words GROUP BY 1, 2"
	"  ORDER BY sum(ts_rank(extract_words(title, body), words)) DESC, 1, 2 LIMIT 200";

static const char by_meaning_sql[] = SQL_FINDS
	" SELECT kind, id FROM (SELECT f.kind, f.id, min(embedding <=> $6::vector) AS distance,"
	"          min(min(embedding <=> $6::vector)) OVER () AS best FROM finds f"
	"     JOIN extract_texts t ON t.kind = f.text_kind AND t.id = f.text_id AND t.as_of < $1"
	"     JOIN annals_store.extract_embeddings e ON e.kind = t.kind AND e.id = t.id GROUP BY 1, 2) near"
	"  WHERE distance <= $7::float8"
	"    AND (NOT $5 OR distance <= least(" FARTHEST ", best + " BEYOND_BEST
	"))"
	"  ORDER BY distance, 1, 2 LIMIT 200";

static const char by_paths_sql[] = SQL_FINDS
	" SELECT kind, id FROM allowed"
	"  ORDER BY array_position($4, feature_id), as_of DESC, id LIMIT 200";

/* The features with a file that the paths name, those with the most first. */
static gboolean
find_features(Db *db, const ExtractQuery *query, Ids *features, GError **error)
{
	static const char sql[] =
		"SELECT feature_id FROM feature_files WHERE shown_at < $1 AND path = ANY ($2)"
		" GROUP BY 1 ORDER BY count(DISTINCT path) DESC, 1";
	g_auto(GStrv) paths = NULL;

	return paths_among(db, "SELECT DISTINCT path FROM feature_files",
			   query->paths, &paths, error) &&
	       ids_query(features, db, sql,
			 DB_PARAMS(db_time(query->until),
				   patched_paths_param(paths)),
			 error);
}

static Found *
found_for(GArray *all, const char *kind, gint64 id)
{
	Found fresh = { .kind = g_intern_string(kind), .id = id };

	for (guint i = 0; i < all->len; i++)
		if (g_array_index(all, Found, i).kind == fresh.kind &&
		    g_array_index(all, Found, i).id == id)
			return &g_array_index(all, Found, i);
	g_array_append_val(all, fresh);
	return &g_array_index(all, Found, all->len - 1);
}

/* Fuses one more ranking in. "sought" is the statement's $6, if it has one. */
static gboolean
fuse(GArray *all, Db *db, const ExtractQuery *query, const char *sql,
     const Ids *features, const char *sought, GError **error)
{
	gboolean has_paths = *query->paths && (query->needs_paths || !sought);
	double weight = sought && query->mode->by_words && query->mode->vector ?
				0.5 :
				1;
	g_autoptr(PGresult) rows = db_query(
		db, sql,
		DB_PARAMS(db_time(query->until), db_text(query->kind),
			  db_int(query->author),
			  db_optional(has_paths, ids_param(features)),
			  db_bool(!query->needs_paths), db_text(sought),
			  db_text(query->mode->farthest)),
		error);

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		Found *found = found_for(all, db_get_text(rows, row, 0),
					 db_get_int(rows, row, 1));

		found->score += weight / (FUSION_RANK + row + 1);
		found->by_topic |= sought != NULL;
		found->by_paths |= !sought;
	}
	return rows != NULL;
}

static int
compare_scores(gconstpointer one, gconstpointer other)
{
	const Found *a = one, *b = other;

	return (a->score < b->score) - (a->score > b->score);
}

GArray *
extracts_find(Db *db, const ExtractQuery *query, GError **error)
{
	g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Found));
	g_autoptr(Ids) features = ids_new();
	const Mode *mode = query->mode;

	if ((*query->paths && !find_features(db, query, features, error)) ||
	    (mode->by_words && !fuse(all, db, query, by_words_sql, features,
				     query->text, error)) ||
	    (mode->vector && !fuse(all, db, query, by_meaning_sql, features,
				   mode->vector, error)) ||
	    (*query->paths && !query->needs_paths &&
	     !fuse(all, db, query, by_paths_sql, features, NULL, error)))
		return NULL;
	g_array_sort(all, compare_scores);
	return g_steal_pointer(&all);
}
