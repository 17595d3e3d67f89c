#include "query/mail/names.h"

#include "common/bitset.h"
#include "common/error.h"
#include "common/postings/similarity.h"

#define SCORE_WHOLE_WORDS 0.88
#define SCORE_SUBSTRING 0.7

#define NAMES_BETWEEN_CLOCK_READS 64

struct NameQuery {
	char *padded, *bare; /* folded, with and without the outer spaces */
	Bitset *bigrams;     /* of "padded" */
	guint bigram_count;
};

/* Every name of every author, folded. */
typedef struct {
	Cached cached;
	Ids *authors, *starts; /* of each name */
	GString *texts;	       /* each ends with a NUL */
} Names;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Names, cached_unref)

/* Appends its words, without case or accents, each between spaces. */
static void
append_folded(GString *folded, const char *name)
{
	g_autofree char *cased =
		g_str_is_ascii(name) ? NULL : g_utf8_casefold(name, -1);
	g_autofree char *apart =
		cased ? g_utf8_normalize(cased, -1, G_NORMALIZE_ALL) :
			g_ascii_strdown(name, -1);

	g_string_append_c(folded, ' ');
	for (const char *at = apart; at && *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		if (g_ascii_isalnum(*at))
			g_string_append_c(folded, *at);
		else if (g_unichar_isalnum(c))
			g_string_append_unichar(folded, c);
		else if (!g_unichar_ismark(c) &&
			 folded->str[folded->len - 1] != ' ')
			g_string_append_c(folded, ' ');
	}
	if (folded->str[folded->len - 1] != ' ')
		g_string_append_c(folded, ' ');
}

static char *
fold(const char *name)
{
	GString *folded = g_string_new(NULL);

	append_folded(folded, name);
	return g_string_free(folded, FALSE);
}

/* Setting the bit of case folds all that a trigram does, and a little more. */
static gsize
bigram_at(const char *text)
{
	return ((gsize)(guint8)text[0] << 8 | (guint8)text[1]) | 0x2020;
}

NameQuery *
name_query_new(const char *text)
{
	NameQuery *query = g_new0(NameQuery, 1);

	query->padded = fold(text);
	query->bare = g_strstrip(g_strdup(query->padded));
	query->bigrams = bitset_new(G_MAXUINT16);
	for (const char *at = query->padded; at[1]; at++) {
		query->bigram_count +=
			!bitset_has(query->bigrams, bigram_at(at));
		bitset_add(query->bigrams, bigram_at(at));
	}
	return query;
}

void
name_query_free(NameQuery *query)
{
	g_free(query->padded);
	g_free(query->bare);
	g_free(query->bigrams);
	g_free(query);
}

/*
 * No less than text_similarity(), and far quicker: each shared trigram ends in
 * a shared bigram, and the query has at least as many trigrams as bigrams.
 */
static double
similarity_bound(const NameQuery *query, const char *folded)
{
	guint shared = 0;

	for (const char *at = folded; at[1]; at++)
		shared += bitset_has(query->bigrams, bigram_at(at));
	return (double)shared / query->bigram_count;
}

static double
score_folded(const NameQuery *query, const char *folded, double if_equal)
{
	if (!*query->bare)
		return 0;

	gboolean holds = strstr(folded, query->bare) != NULL;
	if (!holds && SCORE_WHOLE_WORDS * similarity_bound(query, folded) <
			      NAME_SCORE_LEAST)
		return 0;
	if (g_str_equal(folded, query->padded))
		return if_equal;
	if (strstr(folded, query->padded))
		return SCORE_WHOLE_WORDS;

	double similarity =
		SCORE_WHOLE_WORDS * text_similarity(folded, query->padded);
	return holds ? MAX(similarity, SCORE_SUBSTRING) : similarity;
}

double
name_score(const NameQuery *query, const char *name, double if_equal)
{
	g_autofree char *folded = fold(name);

	return score_folded(query, folded, if_equal);
}

static void
names_clear(gpointer data)
{
	Names *names = data;

	g_array_unref(names->authors);
	g_array_unref(names->starts);
	g_string_free(names->texts, TRUE);
}

static Names *
load_names(Db *db, const MailScope *scope, GError **error)
{
	static const char sql[] =
		"SELECT author_id, name FROM author_names UNION ALL"
		" SELECT id, display_name FROM authors a"
		"  WHERE merged_into IS NULL AND NOT EXISTS (SELECT FROM author_names"
		"        WHERE author_id = a.id AND name = display_name)";
	CacheKey key = mail_cache_key(scope, MAIL_NAMES);
	Names *names = cache_get(key);
	if (names)
		return names;

	g_autoptr(PGresult) rows = db_query(db, sql, NULL, error);
	if (!rows)
		return NULL;

	names = cached_new(sizeof *names, names_clear);
	names->authors = ids_new();
	names->starts = ids_new();
	names->texts = g_string_new(NULL);
	ids_add_column(names->authors, rows, 0);
	for (int row = 0; row < PQntuples(rows); row++) {
		ids_add(names->starts, (guint32)names->texts->len);
		append_folded(names->texts, db_get_text(rows, row, 1));
		g_string_append_c(names->texts, '\0');
	}
	names->cached.size += names->texts->allocated_len +
			      2 * sizeof(guint32) * names->authors->len;
	cache_put(key, names);
	return names;
}

static const char *
name_at(const Names *names, guint index)
{
	return names->texts->str + ids_data(names->starts)[index];
}

Ids *
names_like(ToolCall *call, const MailScope *scope, const NameQuery *query,
	   GError **error)
{
	g_autoptr(Names) names = load_names(call->db, scope, error);
	g_autoptr(Ids) authors = ids_new();

	if (!names)
		return NULL;
	for (guint i = 0; i < names->authors->len; i++) {
		const char *name = name_at(names, i);

		if (i % NAMES_BETWEEN_CLOCK_READS == 0 &&
		    tool_out_of_time(call))
			return fail_null(
				error, ANNALS_ERROR_LIMIT,
				"the search for an author ran out of time\n"
				"hint: Give a shorter name, or the author's id.");

		/* A name without letters has no score, but may be equal. */
		if (*query->bare ?
			    score_folded(query, name, 1) >= NAME_SCORE_LEAST :
			    g_str_equal(name, query->padded))
			ids_add(authors, ids_data(names->authors)[i]);
	}
	ids_sort(authors);
	return g_steal_pointer(&authors);
}

Ids *
names_holding(Db *db, const MailScope *scope, const char *part, GError **error)
{
	g_autoptr(Names) names = load_names(db, scope, error);
	if (!names)
		return NULL;

	g_autofree char *bare = g_strstrip(fold(part));
	Ids *authors = ids_new();
	for (guint i = 0; i < names->authors->len; i++)
		if (strstr(name_at(names, i), bare))
			ids_add(authors, ids_data(names->authors)[i]);
	return authors;
}
