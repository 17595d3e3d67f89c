/*
 * indexer/links/choices.c - from the pairs to the table patch_links
 */
#include "indexer/links/ranking.h"
#include "indexer/links/stages.h"
#include "indexer/progress.h"

/*
 * A commit claims a patch that is this similar to it. The patch is then not
 * offered to commits that are less similar by the margin.
 */
#define CLAIMED 0.8
#define CLAIM_MARGIN 0.15

/* No pair is that alike unless each has two thirds of the other. */
#define MAY_CLAIM "least(commit_share, patch_share) >= 666"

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
	IS_CITED,
	IS_NAMED
};

/*
 * The pairs of the commits $2, and those of other commits that may claim one of
 * the patches $3. Where committers are the authors in git, the message credits
 * the poster.
 */
static const char pairs_sql[] =
	"SELECT c.id, coalesce((SELECT head FROM history_backpatch"
	"                        WHERE generation = $1 AND commit = c.id), c.id),"
	"       c.sha, c.committed_at, l.patch_id,"
	"       l.weight, l.commit_share, l.patch_share, l.file_share, l.titles,"
	"       l.is_exact, lower(c.author_name) = lower(m.from_name)"
	"        OR (m.from_name LIKE '% %' AND m.from_name <> c.committer_name"
	"            AND strpos(c.message, m.from_name) > 0),"
	"       c.authored_at = m.sent_at,"
	"       m.thread_id = ANY (ARRAY("
	"         SELECT (SELECT thread_id FROM messages WHERE message_id = t.value)"
	"           FROM commit_mentions t WHERE t.sha = c.sha AND t.kind = 'message')),"
	"       m.message_id = ANY (ARRAY("
	"         SELECT value FROM commit_mentions t WHERE t.sha = c.sha AND t.kind = 'message'))"
	"  FROM (SELECT * FROM link_pairs WHERE commit = ANY ($2)"
	"        UNION"
	"        SELECT * FROM link_pairs WHERE patch_id = ANY ($3) AND " MAY_CLAIM
	") l"
	"  JOIN history_commit c ON c.generation = $1 AND c.id = l.commit"
	"  JOIN patches p ON p.id = l.patch_id"
	"  JOIN messages m ON m.id = p.message_id"
	" WHERE c.branch IS NOT NULL AND NOT EXISTS ("
	"   SELECT FROM series_corrections s JOIN series_patches USING (series_id)"
	"    WHERE s.kind = 'not_commit' AND s.value = c.sha AND patch_id = l.patch_id OFFSET 0)"
	" ORDER BY c.committed_at, c.sha, m.sent_at, m.message_id, p.ord";

typedef struct {
	double similarity;
	gint64 group;
} Claim;

typedef struct {
	const Ids *commits; /* those to choose for; sorted */
	Ids *relinked;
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
		.is_named = db_get_bool(rows, row, IS_NAMED),
	};
}

/*
 * New files of one kind share their boilerplate, and so look like each other's
 * patches. A patch that clearly became one commit is not offered to those.
 */
static void
mark_taken(Choices *choices)
{
	g_autoptr(GHashTable) claims =
		g_hash_table_new_full(NULL, NULL, NULL, g_free);
	int count = PQntuples(choices->rows);

	for (int row = 0; row < count; row++) {
		const Pair *pair = &choices->pairs[row];
		const Claim *held =
			g_hash_table_lookup(claims, pair->post->first);
		Claim claim = { pair_similarity(pair),
				db_get_int(choices->rows, row, GROUP) };

		if (claim.similarity >= (held ? held->similarity : CLAIMED))
			g_hash_table_insert(claims, pair->post->first,
					    g_memdup2(&claim, sizeof(claim)));
	}
	for (int row = 0; row < count; row++) {
		Pair *pair = &choices->pairs[row];
		const Claim *claim =
			g_hash_table_lookup(claims, pair->post->first);

		pair->is_taken =
			claim &&
			claim->group != db_get_int(choices->rows, row, GROUP) &&
			claim->similarity >
				pair_similarity(pair) + CLAIM_MARGIN &&
			!pair->same_date && pair->titles < SAME_TITLE;
	}
}

static const char *
method_name(const Link *link, gboolean is_inherited)
{
	if (!link->post->ours)
		return "ported";
	return is_inherited ? "backpatch" : link->method;
}

static void
add_links(Choices *choices, const char *sha, const GArray *links,
	  gboolean is_inherited)
{
	for (guint i = 0; i < links->len; i++) {
		const Link *link = &g_array_index(links, Link, i);

		ids_add(choices->relinked, link->post->patch);
		copy_add(choices->copy,
			 DB_PARAMS(db_text(sha), copy_int4(link->post->patch),
				   copy_int4(link->post->message),
				   copy_int4(link->rank),
				   thousandths(link->score *
					       (is_inherited ? 0.9 : 1)),
				   thousandths(link->overlap.of_one),
				   thousandths(link->overlap.of_other),
				   db_text(method_name(link, is_inherited))));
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
link_commits(Choices *choices)
{
	const PGresult *rows = choices->rows;

	for (int row = 0, end = 0; row < PQntuples(rows); row = end) {
		while (end < PQntuples(rows) &&
		       key_at(rows, end, COMMIT) == key_at(rows, row, COMMIT))
			end++;
		progress_advance((guint)(end - row));
		if (!ids_contain(choices->commits,
				 (guint32)db_get_int(rows, row, COMMIT)))
			continue;

		g_autoptr(GArray) links =
			rank_pairs(choices->pairs + row, (guint)(end - row),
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
inherit_links(Choices *choices, Store *store, GError **error)
{
	static const char sql[] =
		"SELECT b.commit, b.head, c.sha FROM history_backpatch b"
		"  JOIN history_commit c ON c.generation = $1 AND c.id = b.commit"
		" WHERE b.generation = $1 AND b.commit = ANY ($2)"
		"   AND c.branch IS NOT NULL";
	g_autoptr(PGresult) rows =
		store_query(store, sql, choices->commits, error);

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

/* What a maintainer has joined to a commit replaces all that was found. */
static gboolean
apply_corrections(Db *db, const Ids *commits, Ids *relinked, GError **error)
{
	static const char erase_sql[] =
		"DELETE FROM patch_links WHERE sha = ANY (ARRAY("
		"  SELECT sha FROM corrected_links() JOIN code_commits USING (sha)"
		"   WHERE addr = ANY ($1)))";
	static const char insert_sql[] =
		"INSERT INTO patch_links"
		" SELECT sha, l.patch_id, l.message, 1, 1000, coalesce(p.commit_share, 0),"
		"        coalesce(p.patch_share, 0), CASE WHEN ours THEN 'corrected' ELSE 'ported' END"
		"   FROM corrected_links() l JOIN code_commits c USING (sha)"
		"   LEFT JOIN link_pairs p ON p.commit = c.addr AND p.patch_id = l.patch_id"
		"  WHERE addr = ANY ($1) RETURNING patch_id";
	const DbParam *params = DB_PARAMS(ids_param(commits));

	return db_exec(db, erase_sql, params, error) &&
	       ids_query(relinked, db, insert_sql, params, error);
}

static gboolean
choose(Store *store, Posts *posts, const Ids *commits, Ids *relinked,
       GError **error)
{
	static const char patches_sql[] =
		"SELECT DISTINCT patch_id FROM link_pairs WHERE commit = ANY ($1)";
	g_autoptr(Ids) patches = ids_new();

	if (!ids_query(patches, store->db, patches_sql,
		       DB_PARAMS(ids_param(commits)), error) ||
	    !versions_load(posts, patches, error))
		return FALSE;

	g_autoptr(PGresult) rows =
		db_query(store->db, pairs_sql,
			 DB_PARAMS(db_int(store->generation),
				   ids_param(commits), ids_param(patches)),
			 error);
	if (!rows)
		return FALSE;

	g_autofree Pair *pairs = g_new(Pair, PQntuples(rows));
	g_autoptr(GHashTable) by_commit = g_hash_table_new_full(
		NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	g_autoptr(GHashTable) by_group = g_hash_table_new(NULL, NULL);
	g_autoptr(Copy) copy =
		copy_new("COPY patch_links FROM STDIN (FORMAT binary)");
	Choices choices = { commits,   relinked, rows, pairs,
			    by_commit, by_group, copy };

	progress_start("choosing among pairs of commit and patch",
		       PQntuples(rows));
	for (int row = 0; row < PQntuples(rows); row++)
		pairs[row] = read_pair(posts, rows, row);
	mark_taken(&choices);
	link_commits(&choices);
	return inherit_links(&choices, store, error) &&
	       copy_flush(copy, store->db, error) &&
	       apply_corrections(store->db, commits, relinked, error);
}

/*
 * A commit's links depend on the patches that it is paired with, on their other
 * versions, on the commits that claim any of those, and on its back-patch
 * group. What a commit reverts is added because its fate changes.
 */
static gboolean
add_concerned(Store *store, Ids *commits, const Ids *patches, GError **error)
{
	static const char claimed_sql[] =
		"SELECT patch_id FROM link_pairs WHERE commit = ANY ($1) AND " MAY_CLAIM;
	static const char concerned_sql[] =
		"WITH own(commit) AS ("
		"  SELECT unnest($2)"
		"  UNION SELECT commit FROM link_pairs WHERE patch_id = ANY ($3)"
		"  UNION SELECT id FROM history_commit WHERE generation = $1 AND sha = ANY (ARRAY("
		"    SELECT sha FROM corrected_links() WHERE patch_id = ANY ($3)"
		"    UNION ALL"
		"    SELECT sha FROM patch_links WHERE patch_id = ANY ($3)"
		"    UNION ALL"
		"    SELECT target_sha FROM followup_links WHERE kind = 'reverts' AND sha = ANY (ARRAY("
		"      SELECT sha FROM history_commit WHERE generation = $1 AND id = ANY ($2))))))"
		" SELECT commit FROM own"
		" UNION ALL"
		" SELECT commit FROM history_backpatch WHERE generation = $1 AND head = ANY (ARRAY("
		"   SELECT head FROM history_backpatch"
		"    WHERE generation = $1 AND commit = ANY (ARRAY(SELECT commit FROM own))))";
	g_autoptr(Ids) versions = g_array_copy((Ids *)patches);

	return (commits->len == 0 ||
		ids_query(versions, store->db, claimed_sql,
			  DB_PARAMS(ids_param(commits)), error)) &&
	       versions_add(store->db, versions, error) &&
	       ids_query(commits, store->db, concerned_sql,
			 DB_PARAMS(db_int(store->generation),
				   ids_param(commits), ids_param(versions)),
			 error);
}

gboolean
choices_update(Store *store, Posts *posts, const Ids *commits,
	       const Ids *patches, Ids *relinked, GError **error)
{
	static const char erase_sql[] =
		"DELETE FROM patch_links WHERE sha = ANY (ARRAY("
		"  SELECT sha FROM history_commit WHERE generation = $1 AND id = ANY ($2)))"
		" RETURNING patch_id";
	g_autoptr(Ids) concerned = g_array_copy((Ids *)commits);

	progress_start("finding the commits to link", 0);
	if (!add_concerned(store, concerned, patches, error))
		return FALSE;
	ids_sort(concerned);
	return concerned->len == 0 ||
	       (ids_query(relinked, store->db, erase_sql,
			  DB_PARAMS(db_int(store->generation),
				    ids_param(concerned)),
			  error) &&
		choose(store, posts, concerned, relinked, error));
}

gboolean
choices_update_all(Store *store, Posts *posts, Ids *relinked, GError **error)
{
	g_autoptr(Ids) commits = ids_new();

	progress_start("finding the commits to link", 0);
	for (CommitId id = 1; id <= store->last_commit; id++)
		ids_add(commits, id);
	return ids_query(relinked, store->db,
			 "DELETE FROM patch_links RETURNING patch_id", NULL,
			 error) &&
	       choose(store, posts, commits, relinked, error);
}
