#include "query/mail/search.h"

#include "common/error.h"
#include "common/json/rows.h"
#include "common/text/utf8.h"
#include "query/mail/columns.h"
#include "query/mail/passage.h"

#define PASSAGES_PER_THREAD 3
#define PASSAGE_CHARACTERS 320

/* How many messages are looked up at once, and how many texts. */
#define FIRST_SLICE 64
#define LARGEST_SLICE 4096
#define TEXTS_AT_ONCE 32

/* All that the word index has of the message "m". */
#define SQL_ALL_TEXT                                                              \
	"concat_ws(E'\\n', m.body,"                                               \
	"  (SELECT string_agg(concat_ws(E'\\n', filename, content), E'\\n'"       \
	"                     ORDER BY ord)"                                      \
	"     FROM attachments WHERE message_id = m.id),"                         \
	"  (SELECT string_agg(concat_ws(' ', filename,"                           \
	"                     array_to_string(paths, ' ')), E'\\n' ORDER BY ord)" \
	"     FROM patches WHERE message_id = m.id))"

/* The index has no positions, so phrases are looked for in the text. */
enum {
	VERDICT_UNKNOWN,
	VERDICT_HAS_PHRASES,
	VERDICT_LACKS_PHRASES
};

static gboolean
check_time(const Search *search, GError **error)
{
	return !tool_out_of_time(search->call) ||
	       fail(error, ANNALS_ERROR_LIMIT,
		    "the search ran out of time\n"
		    "hint: A phrase of common words is slow; add a rarer word to it, or give dates.");
}

/* Rows of id, thread_id, subject and text. */
static PGresult *
load_texts(const Search *search, const guint32 *ids, guint count,
	   GError **error)
{
	static const char sql[] = "SELECT id, thread_id, subject, " SQL_ALL_TEXT
				  " FROM messages m WHERE id = ANY ($1)";

	if (!check_time(search, error))
		return NULL;
	return db_query(search->call->db, sql,
			DB_PARAMS(db_ints(ids, MIN(count, TEXTS_AT_ONCE))),
			error);
}

static gboolean
has_phrase(const Search *search, const Phrase *phrase, const PGresult *texts,
	   int row)
{
	const WordKeys *words = search->terms.words + phrase->first;

	return words_find(db_get_text(texts, row, 2), words, phrase->count) ||
	       words_find(db_get_text(texts, row, 3), words, phrase->count);
}

static const Phrase *
first_required(const Terms *terms)
{
	for (guint i = 0; i < terms->phrase_count; i++)
		if (!terms->phrases[i].excluded)
			return &terms->phrases[i];
	return NULL;
}

/* Sets *matches for the first of "ids", and reads ahead among the others. */
static gboolean
verify(Search *search, const guint32 *ids, guint count, gboolean *matches,
       GError **error)
{
	const Standing *standing = ranking_standing(search->ranking, ids[0]);
	const Terms *terms = &search->terms;

	if (first_required(terms) && standing->verdict == VERDICT_UNKNOWN) {
		g_autoptr(PGresult) texts =
			load_texts(search, ids, count, error);

		if (!texts)
			return FALSE;
		for (int row = 0; row < PQntuples(texts); row++) {
			gboolean has_all = TRUE;

			for (guint i = 0; has_all && i < terms->phrase_count;
			     i++)
				has_all = terms->phrases[i].excluded ||
					  has_phrase(search, &terms->phrases[i],
						     texts, row);
			ranking_standing(search->ranking,
					 (guint32)db_get_int(texts, row, 0))
				->verdict = has_all ? VERDICT_HAS_PHRASES :
						      VERDICT_LACKS_PHRASES;
		}
	}
	*matches = standing->verdict != VERDICT_LACKS_PHRASES;
	return TRUE;
}

static gboolean
add_excluded(Search *search, const Phrase *phrase, Ids *threads, GError **error)
{
	g_autoptr(Ids) having = ranking_having(search->ranking, phrase);

	if (phrase->count == 1)
		return ids_query(
			threads, search->call->db,
			"SELECT DISTINCT thread_id FROM messages WHERE id = ANY ($1)",
			DB_PARAMS(ids_param(having)), error);

	for (guint done = 0; done < having->len; done += TEXTS_AT_ONCE) {
		g_autoptr(PGresult) texts =
			load_texts(search, ids_data(having) + done,
				   having->len - done, error);

		if (!texts)
			return FALSE;
		for (int row = 0; row < PQntuples(texts); row++)
			if (has_phrase(search, phrase, texts, row))
				ids_add(threads,
					(guint32)db_get_int(texts, row, 1));
	}
	return TRUE;
}

typedef struct {
	Ids *excluded, *best;
	GHashTable *taken;
	guint wanted;
} Choice;

static gboolean
choose_from(Search *search, Choice *choice, const Ids *slice, GError **error)
{
	static const char sql[] =
		"SELECT m.* FROM unnest($1) WITH ORDINALITY wanted(id, n), LATERAL"
		"  (SELECT id, thread_id FROM messages WHERE id = wanted.id"
		"      AND ($2 IS NULL OR $2 = ANY (lists)) LIMIT 1) m ORDER BY n";
	g_autoptr(PGresult) rows = db_query(
		search->call->db, sql,
		DB_PARAMS(ids_param(slice), db_text(search->scope.list)),
		error);
	g_autoptr(Ids) ids = ids_new();

	if (!rows)
		return FALSE;
	ids_add_column(ids, rows, 0);

	for (guint i = 0; i < ids->len && choice->best->len < choice->wanted;
	     i++) {
		const guint32 *id = ids_data(ids) + i;
		guint32 thread = (guint32)db_get_int(rows, (int)i, 1);
		gboolean matches = FALSE;

		/* The dash of a subject, "handle -EAGAIN", excludes nothing. */
		if (g_hash_table_contains(choice->taken,
					  GUINT_TO_POINTER(thread)) ||
		    (ids_contain(choice->excluded, thread) &&
		     !ranking_standing(search->ranking, *id)->is_subject))
			continue;
		if (!verify(search, id, ids->len - i, &matches, error))
			return FALSE;
		if (matches) {
			g_hash_table_add(choice->taken,
					 GUINT_TO_POINTER(thread));
			ids_add(choice->best, thread);
		}
	}
	return TRUE;
}

Ids *
search_best_threads(Search *search, guint count, GError **error)
{
	g_autoptr(Ids) excluded = ids_new();
	g_autoptr(Ids) best = ids_new();
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
	Choice choice = { excluded, best, taken, count };

	for (guint i = 0; i < search->terms.phrase_count; i++)
		if (search->terms.phrases[i].excluded &&
		    !add_excluded(search, &search->terms.phrases[i], excluded,
				  error))
			return NULL;
	ids_sort(excluded);

	for (guint size = FIRST_SLICE; best->len < count;
	     size = MIN(size * 4, LARGEST_SLICE)) {
		g_autoptr(Ids) slice = ids_new();

		for (guint32 id;
		     slice->len < size && (id = ranking_next(search->ranking));)
			ids_add(slice, id);
		if (slice->len == 0)
			break;
		if (!check_time(search, error) ||
		    !choose_from(search, &choice, slice, error))
			return NULL;
	}
	return g_steal_pointer(&best);
}

static int
compare_standings(gconstpointer a, gconstpointer b, gpointer ranking)
{
	return ranking_precedes(ranking, *(const guint32 *)a,
				*(const guint32 *)b) ?
		       -1 :
		       1;
}

/* Adds the best few of one thread's messages. */
static gboolean
pick_matches(Search *search, Ids *members, Ids *picked, GError **error)
{
	guint most = picked->len + PASSAGES_PER_THREAD;

	g_array_sort_with_data(members, compare_standings, search->ranking);
	for (guint i = 0; i < members->len && picked->len < most; i++) {
		const guint32 *id = ids_data(members) + i;
		gboolean matches = FALSE;

		if (!verify(search, id, members->len - i, &matches, error))
			return FALSE;
		if (matches)
			ids_add(picked, *id);
	}
	g_array_set_size(members, 0);
	return TRUE;
}

static Ids *
pick_all_matches(Search *search, const Ids *threads, GError **error)
{
	static const char sql[] =
		"SELECT n, m.id FROM unnest($1) WITH ORDINALITY wanted(id, n),"
		"  LATERAL (SELECT id FROM messages WHERE thread_id = wanted.id"
		"              AND ($2 IS NULL OR $2 = ANY (lists)) OFFSET 0) m"
		" ORDER BY n";
	g_autoptr(PGresult) rows = db_query(
		search->call->db, sql,
		DB_PARAMS(ids_param(threads), db_text(search->scope.list)),
		error);
	g_autoptr(Ids) members = ids_new();
	g_autoptr(Ids) picked = ids_new();

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		guint32 id = (guint32)db_get_int(rows, row, 1);

		if (ranking_standing(search->ranking, id)->score > 0)
			ids_add(members, id);
		if ((row + 1 == PQntuples(rows) ||
		     db_get_int(rows, row + 1, 0) !=
			     db_get_int(rows, row, 0)) &&
		    !pick_matches(search, members, picked, error))
			return NULL;
	}
	return rows ? g_steal_pointer(&picked) : NULL;
}

static const char *
nearest_chunk(const Search *search, guint32 message, const char *own)
{
	for (int row = 0; row < PQntuples(search->nearest); row++)
		if (db_get_int(search->nearest, row, NEAREST_MESSAGE) ==
		    message)
			return own +
			       utf8_prefix_chars(
				       own, strlen(own),
				       (gsize)db_get_int(search->nearest, row,
							 NEAREST_START));
	return own;
}

/* "all" is NULL if the own words are known to do. */
static char *
cut_passage(const Search *search, guint32 message, const char *own,
	    const char *all, guint characters)
{
	const Standing *standing = ranking_standing(search->ranking, message);
	const Phrase *phrase = first_required(&search->terms);
	guint word =
		standing->own_word ? standing->own_word : standing->other_word;
	const char *texts[] = { own, all };

	for (gsize i = 0;
	     (phrase || word) && i < G_N_ELEMENTS(texts) && texts[i]; i++) {
		const char *spot =
			words_find(texts[i],
				   search->terms.words +
					   (phrase ? phrase->first : word - 1),
				   phrase ? phrase->count : 1);

		if (spot)
			return passage_around(texts[i], spot, characters);
	}
	own = nearest_chunk(search, message, own ? own : "");
	return passage_around(own, own, characters);
}

char *
search_own_passage(const Search *search, guint32 message, const char *own,
		   guint characters)
{
	return cut_passage(search, message, own, NULL, characters);
}

gboolean
search_put_matches(Search *search, const Ids *threads, json_t *objects,
		   GError **error)
{
	static const char sql[] =
		"SELECT m.id AS _id, array_position($4, m.thread_id) - 1 AS _thread,"
		"  body_clean AS _own,"
		"  CASE WHEN m.id = ANY ($3) THEN " SQL_ALL_TEXT
		" END AS _all,"
		"  m.message_id, " SQL_AUTHOR
		" AS author, m.sent_at, m.archive_url"
		"  FROM unnest($2) WITH ORDINALITY wanted(id, n), LATERAL"
		"       (SELECT * FROM messages WHERE id = wanted.id LIMIT 1) m"
		" ORDER BY n";
	g_autoptr(Ids) picked = pick_all_matches(search, threads, error);
	g_autoptr(Ids) in_full = ids_new();

	if (!picked)
		return FALSE;
	for (guint i = 0; i < picked->len; i++) {
		guint32 id = ids_data(picked)[i];

		if (first_required(&search->terms) ||
		    !ranking_standing(search->ranking, id)->own_word)
			ids_add(in_full, id);
	}
	for (guint i = 0; i < threads->len; i++)
		json_put_array(json_array_get(objects, i), "matches");

	g_autoptr(PGresult) rows = db_query(
		search->call->db, sql,
		DB_PARAMS(db_time(search->scope.until), ids_param(picked),
			  ids_param(in_full), ids_param(threads)),
		error);
	for (int row = 0; rows && row < PQntuples(rows); row++) {
		json_t *thread = json_array_get(
			objects, (gsize)db_get_int(rows, row, 1));
		json_t *match =
			json_push_object(json_object_get(thread, "matches"));
		g_autofree char *passage = cut_passage(
			search, (guint32)db_get_int(rows, row, 0),
			db_get_text(rows, row, 2), db_get_text(rows, row, 3),
			PASSAGE_CHARACTERS);

		result_put_row(match, rows, row);
		json_put_text(match, "passage", passage);
	}
	return rows != NULL;
}

Ids *
search_best_messages(Search *search, guint count, GError **error)
{
	g_autoptr(Ids) best = ids_new();

	for (guint32 id;
	     best->len < count && (id = ranking_next(search->ranking));) {
		gboolean matches = FALSE;

		if (!verify(search, &id, 1, &matches, error))
			return NULL;
		if (matches)
			ids_add(best, id);
	}
	return g_steal_pointer(&best);
}

gboolean
search_rank(Search *search, const char *query, const Mode *mode, guint32 author,
	    GError **error)
{
	Db *db = search->call->db;
	g_autoptr(Ids) own = ids_new();
	g_autoptr(Ids) nearest = ids_new();

	if (!terms_parse(&search->terms, query, error) ||
	    !(search->ranking =
		      ranking_new(db, &search->scope, &search->terms, error)) ||
	    (author &&
	     !ids_query(own, db, "SELECT id FROM messages WHERE author_id = $1",
			DB_PARAMS(db_int(author)), error)))
		return FALSE;
	if (author)
		ranking_restrict(search->ranking, own);
	if (!mode->vector)
		return TRUE;
	search->nearest = nearest_messages(db, &search->scope, author,
					   mode->vector, error);
	if (!search->nearest)
		return FALSE;
	ids_add_column(nearest, search->nearest, NEAREST_MESSAGE);
	ranking_fuse(search->ranking, nearest, mode->by_words);
	return TRUE;
}

void
search_clear(Search *search)
{
	g_clear_pointer(&search->ranking, ranking_free);
	g_clear_pointer(&search->nearest, PQclear);
}
