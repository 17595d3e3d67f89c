/*
 * indexer/links/choices.c - from all the pairs to the table patch_links
 */
#include "indexer/links/judge.h"
#include "indexer/links/replace.h"
#include "indexer/links/stages.h"

/*
 * A patch is spoken for once a commit has this much of it, and is this alike.
 */
#define CLAIMED 0.8
#define CLAIM_MARGIN 0.15

enum {
	COMMIT,
	GROUP,
	SHA,
	COMMITTED,
	PATCH,
	WEIGHT,
	COMMIT_SHARE,
	PATCH_SHARE,
	FILE_SHARE,
	TITLES,
	IS_EXACT,
	SAME_AUTHOR,
	SAME_DATE,
	IS_CITED
};

/* Where committers are the authors in git, the message credits the poster. */
static const char pairs_sql[] =
	"SELECT c.id, coalesce(b.head, c.id), c.sha, c.committed_at, l.patch_id,"
	"       l.weight, l.commit_share, l.patch_share, l.file_share, l.titles,"
	"       l.is_exact, lower(c.author_name) = lower(m.from_name)"
	"        OR (m.from_name LIKE '% %' AND m.from_name <> c.committer_name"
	"            AND strpos(c.message, m.from_name) > 0),"
	"       c.authored_at = m.sent_at,"
	"       (c.sha, m.thread_id) IN (SELECT t.sha, cited.thread_id"
	"          FROM commit_mentions t"
	"          JOIN messages cited ON cited.message_id = t.value"
	"         WHERE t.kind = 'message')"
	"  FROM link_pairs l JOIN history_commit c ON c.id = l.commit"
	"  JOIN patches p ON p.id = l.patch_id"
	"  JOIN messages m ON m.id = p.message_id"
	"  LEFT JOIN history_backpatch b"
	"    ON b.generation = c.generation AND b.commit = c.id"
	" WHERE c.generation = $1 AND c.branch IS NOT NULL"
	" ORDER BY c.id, m.sent_at, m.message_id, p.ord";

typedef struct {
	double likeness;
	gint64 group;
} Claim;

typedef struct {
	const Posts *posts;
	const PGresult *rows;
	Pair *pairs;	       /* by row */
	GHashTable *by_commit; /* the Links of those that have any */
	GHashTable *by_group; /* the surest of those in each back-patch group */
	Copy *copy;
} Choices;

static double
get_share(const PGresult *rows, int row, int column)
{
	return (double)db_get_int(rows, row, column) / 1000;
}

static Pair
read_pair(const Posts *posts, const PGresult *rows, int row)
{
	const Post *post =
		posts_find(posts, (guint32)db_get_int(rows, row, PATCH));

	return (Pair){
		.post = post,
		.overlap = { get_share(rows, row, COMMIT_SHARE),
			     get_share(rows, row, PATCH_SHARE),
			     get_share(rows, row, FILE_SHARE),
			     (guint)db_get_int(rows, row, WEIGHT) },
		.titles = get_share(rows, row, TITLES),
		.age = db_get_time(rows, row, COMMITTED) - post->sent,
		.is_exact = db_get_bool(rows, row, IS_EXACT),
		.same_author = db_get_bool(rows, row, SAME_AUTHOR),
		.same_date = db_get_bool(rows, row, SAME_DATE),
		.is_cited = db_get_bool(rows, row, IS_CITED),
	};
}

/*
 * New files of one kind share their boilerplate, and so look like each other's
 * patches. A patch that clearly became one commit is not offered to those.
 */
static void
mark_taken(Choices *choices)
{
	const Post *all = choices->posts->all;
	g_autofree Claim *claims = g_new0(Claim, choices->posts->count);
	int count = PQntuples(choices->rows);

	for (int row = 0; row < count; row++) {
		const Pair *pair = &choices->pairs[row];
		Claim *claim = &claims[pair->post->first - all];

		if (pair_likeness(pair) >= MAX(CLAIMED, claim->likeness))
			*claim = (Claim){ pair_likeness(pair),
					  db_get_int(choices->rows, row,
						     GROUP) };
	}
	for (int row = 0; row < count; row++) {
		Pair *pair = &choices->pairs[row];
		const Claim *claim = &claims[pair->post->first - all];

		pair->is_taken =
			claim->group != db_get_int(choices->rows, row, GROUP) &&
			claim->likeness > pair_likeness(pair) + CLAIM_MARGIN &&
			!pair->same_date && pair->titles < SAME_TITLE;
	}
}

static void
add_links(Choices *choices, const char *sha, const GArray *links,
	  gboolean is_borrowed)
{
	for (guint i = 0; i < links->len; i++) {
		const Link *link = &g_array_index(links, Link, i);

		copy_add(choices->copy,
			 DB_PARAMS(db_text(sha), copy_int4(link->post->patch),
				   copy_int4(link->post->message),
				   copy_int4(link->rank),
				   thousandths(link->score *
					       (is_borrowed ? 0.9 : 1)),
				   thousandths(link->overlap.of_one),
				   thousandths(link->overlap.of_other),
				   db_text(is_borrowed ? "backpatch" :
							 link->method)));
	}
}

static double
top_score(const GArray *links)
{
	return links ? g_array_index(links, Link, 0).score : 0;
}

static gpointer
key_at(const PGresult *rows, int row, int column)
{
	return GUINT_TO_POINTER(db_get_int(rows, row, column));
}

static void
judge_commits(Choices *choices)
{
	const PGresult *rows = choices->rows;

	for (int row = 0, end = 0; row < PQntuples(rows); row = end) {
		while (end < PQntuples(rows) &&
		       key_at(rows, end, COMMIT) == key_at(rows, row, COMMIT))
			end++;

		g_autoptr(GArray) links =
			judge_pairs(choices->pairs + row, (guint)(end - row),
				    db_get_time(rows, row, COMMITTED));
		gpointer group = key_at(rows, row, GROUP);

		if (links->len == 0)
			continue;
		add_links(choices, db_get_text(rows, row, SHA), links, FALSE);
		g_hash_table_insert(choices->by_commit,
				    key_at(rows, row, COMMIT),
				    g_array_ref(links));
		if (top_score(links) >
		    top_score(g_hash_table_lookup(choices->by_group, group)))
			g_hash_table_insert(choices->by_group, group, links);
	}
}

/* A back-patch that was reworked for its branch came from the same post. */
static gboolean
lend_to_backpatches(Choices *choices, Store *store, GError **error)
{
	static const char sql[] =
		"SELECT b.commit, b.head, c.sha FROM history_backpatch b"
		"  JOIN history_commit c ON c.generation = $1 AND c.id = b.commit"
		" WHERE b.generation = $1 AND c.branch IS NOT NULL";
	g_autoptr(PGresult) rows = store_query(store, sql, NULL, error);

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		const GArray *links = g_hash_table_lookup(
			choices->by_group, key_at(rows, row, GROUP));

		if (links && !g_hash_table_contains(choices->by_commit,
						    key_at(rows, row, COMMIT)))
			add_links(choices, db_get_text(rows, row, SHA), links,
				  TRUE);
	}
	return rows != NULL;
}

gboolean
choices_update(Store *store, const Posts *posts, GError **error)
{
	g_autoptr(PGresult) rows = store_query(store, pairs_sql, NULL, error);
	if (!rows)
		return FALSE;

	g_autofree Pair *pairs = g_new(Pair, PQntuples(rows));
	g_autoptr(GHashTable) by_commit = g_hash_table_new_full(
		NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	g_autoptr(GHashTable) by_group = g_hash_table_new(NULL, NULL);
	g_autoptr(Copy) copy = copy_new(COPY_FRESH("patch_links"));
	Choices choices = { posts, rows, pairs, by_commit, by_group, copy };

	for (int row = 0; row < PQntuples(rows); row++)
		pairs[row] = read_pair(posts, rows, row);
	mark_taken(&choices);
	judge_commits(&choices);
	return lend_to_backpatches(&choices, store, error) &&
	       REPLACE_ROWS(store->db, copy, "patch_links", "sha", error);
}
