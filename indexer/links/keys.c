#include "indexer/links/keys.h"

#include <xxhash.h>

#include "indexer/links/stages.h"
#include "indexer/progress.h"

#define KEY_LINES 16
#define KIND_SHIFT 60

/* A sketch names only so many files. A post with more has this key for them. */
#define ANY_FILE 0

/* With more keys than this to look up, it is faster to read every patch. */
#define MOST_LOOKUPS 100000

static gint64
key_of(KeyKind kind, guint64 hash)
{
	return (gint64)kind << KIND_SHIFT |
	       (gint64)(hash % ((guint64)1 << KIND_SHIFT));
}

static void
add_key(GArray *keys, gint64 key)
{
	g_array_append_val(keys, key);
}

void
fingerprint_key_lines(const Fingerprint *fingerprint, Ids *hashes)
{
	guint32 count = MIN(fingerprint->lines.count, SKETCH_HASHES);

	for (guint32 i = 0, left = KEY_LINES; i < count && left > 0; i++)
		if (line_is_distinctive(fingerprint->lines.hashes[i])) {
			ids_add(hashes, fingerprint->lines.hashes[i]);
			left--;
		}
}

void
post_version_keys(const Post *post, Ids *hashes)
{
	fingerprint_key_lines(&post->sketch, hashes);
	if (post->title)
		ids_add(hashes, post->title);
	ids_add(hashes, post->thread * 0x9e3779b1U);
}

gint64
patchset_key(const Patchset *patchset, PatchsetKey by)
{
	const Post *post = patchset_earliest(patchset);
	const guint32 facts[] = { by, post->author,
				  by == BY_TITLE ? patchset_title(patchset) :
						   post->thread };

	if (facts[2] == 0 || patchset->is_suggestion)
		return 0;
	return key_of(KEY_PATCHSET, XXH3_64bits(facts, sizeof(facts)));
}

gint64
alias_key(const char *name)
{
	return key_of(KEY_PATCHSET, XXH3_64bits(name, strlen(name)));
}

/* A patchset's keys stand with the post that gives it its place in time. */
static void
list_keys(const Post *post, GArray *keys)
{
	g_autoptr(Ids) hashes = ids_new();
	const HashSet *files = &post->sketch.files;

	post_version_keys(post, hashes);
	for (guint i = 0; i < hashes->len; i++)
		add_key(keys, key_of(KEY_VERSION, ids_data(hashes)[i]));
	if (files->count == SKETCH_HASHES)
		add_key(keys, key_of(KEY_FILE, ANY_FILE));
	else
		for (guint32 i = 0; i < files->count; i++)
			add_key(keys, key_of(KEY_FILE, files->hashes[i]));
	if (post->sent != post->patchset->sent ||
	    post->patchset->is_suggestion ||
	    post != patchset_earliest(post->patchset))
		return;
	if (patchset_title(post->patchset))
		add_key(keys, patchset_key(post->patchset, BY_TITLE));
	add_key(keys, patchset_key(post->patchset, BY_THREAD));
	g_array_append_vals(keys, post->patchset->aliases->data,
			    post->patchset->aliases->len);
}

static gboolean
add_rows(const Posts *posts, GError **error)
{
	g_autoptr(GPtrArray) all = posts_in_order(posts);
	g_autoptr(Copy) seen =
		copy_new("COPY posts FROM STDIN (FORMAT binary)");
	g_autoptr(Copy) index =
		copy_new("COPY post_keys FROM STDIN (FORMAT binary)");
	g_autoptr(GArray) keys = longs_new();

	for (guint i = 0; i < all->len; i++) {
		const Post *post = all->pdata[i];

		list_keys(post, g_array_set_size(keys, 0));
		copy_add(seen,
			 DB_PARAMS(copy_int4(post->patch),
				   copy_int4(post->thread),
				   copy_int4(post->author),
				   copy_int4(post->total), db_time(post->sent),
				   db_int(post->patchset->digest),
				   longs_param(keys)));
		for (guint k = 0; k < keys->len; k++)
			copy_add(index, DB_PARAMS(db_int(g_array_index(
							  keys, gint64, k)),
						  db_time(post->sent),
						  copy_int4(post->patch)));
		if (!copy_flush_if_full(seen, posts->db, error) ||
		    !copy_flush_if_full(index, posts->db, error))
			return FALSE;
		progress_advance(1);
	}
	return copy_flush(seen, posts->db, error) &&
	       copy_flush(index, posts->db, error);
}

/* Sorting all the keys once is several times faster than adding each. */
static gboolean
add_first_rows(const Posts *posts, GError **error)
{
	return db_script(posts->db, "DROP INDEX post_keys_key_idx", error) &&
	       add_rows(posts, error) &&
	       db_script(posts->db,
			 "CREATE INDEX post_keys_key_idx"
			 " ON post_keys (key, sent_at, patch_id)",
			 error);
}

gboolean
keys_replace(const Posts *posts, const Ids *changed, GError **error)
{
	static const char erase_sql[] =
		"WITH old AS (DELETE FROM posts WHERE patch_id = ANY ($1) RETURNING *)"
		" DELETE FROM post_keys k USING old, unnest(old.keys) u(key)"
		"  WHERE (k.key, k.sent_at, k.patch_id) = (u.key, old.sent_at, old.patch_id)";

	/*
	 * TRUNCATE would leave a backup that began meanwhile without any keys.
	 */
	static const char clear_sql[] =
		"WITH keys AS (DELETE FROM post_keys), old AS (DELETE FROM posts RETURNING 1)"
		" SELECT count(*) FROM old";

	progress_start("indexing patches", g_hash_table_size(posts->by_patch));
	if (!posts->is_complete)
		return db_exec(posts->db, erase_sql,
			       DB_PARAMS(ids_param(changed)), error) &&
		       add_rows(posts, error);

	g_autoptr(PGresult) old = db_query(posts->db, clear_sql, NULL, error);

	return old &&
	       (db_get_int(old, 0, 0) > 0 ? add_rows(posts, error) :
					    add_first_rows(posts, error));
}

/*
 * The table orders posts by time alone, so those of one second are taken
 * together, and the caller tells them apart.
 */
/* clang-format off */
#define NEIGHBOURS_SQL(range, direction) \
	"SELECT DISTINCT near.patch_id" \
	"  FROM (SELECT DISTINCT sent_at, unnest(keys) AS key FROM posts" \
	"         WHERE patch_id = ANY ($1)) p," \
	"       make_interval(secs => $4) reach, LATERAL (" \
	"    SELECT patch_id FROM post_keys WHERE key = p.key AND sent_at = p.sent_at" \
	"    UNION ALL" \
	"    (SELECT patch_id FROM post_keys WHERE key = p.key AND " range \
	"      ORDER BY sent_at " direction " FETCH FIRST $3 ROWS WITH TIES)) near" \
	" WHERE p.key >> " G_STRINGIFY(KIND_SHIFT) " = $2"
/* clang-format on */

static gboolean
find_neighbours(const Posts *posts, const char *sql, const Ids *patches,
		KeyKind kind, Ids *found, GError **error)
{
	if (posts->is_complete || patches->len == 0)
		return TRUE;
	return ids_query(
		found, posts->db, sql,
		DB_PARAMS(ids_param(patches), db_int(kind),
			  db_int(kind == KEY_VERSION ? LATEST_WITH_KEY : 1),
			  db_int(REVIVED_WITHIN)),
		error);
}

gboolean
keys_find_earlier(const Posts *posts, const Ids *patches, KeyKind kind,
		  Ids *found, GError **error)
{
	static const char sql[] = NEIGHBOURS_SQL(
		"sent_at < p.sent_at AND sent_at >= p.sent_at - reach", "DESC");

	return find_neighbours(posts, sql, patches, kind, found, error);
}

gboolean
keys_find_later(const Posts *posts, const Ids *patches, KeyKind kind,
		Ids *found, GError **error)
{
	static const char sql[] = NEIGHBOURS_SQL(
		"sent_at > p.sent_at AND sent_at <= p.sent_at + reach", "ASC");

	return find_neighbours(posts, sql, patches, kind, found, error);
}

CommitKeys
commit_keys_new(void)
{
	CommitKeys keys = { longs_new(), longs_new() };

	add_key(keys.sufficient, key_of(KEY_FILE, ANY_FILE));
	return keys;
}

void
commit_keys_clear(CommitKeys *keys)
{
	g_array_unref(keys->sufficient);
	g_array_unref(keys->lines);
}

static gboolean
are_too_many(const CommitKeys *keys)
{
	return keys->sufficient->len + keys->lines->len > MOST_LOOKUPS;
}

void
commit_keys_add(CommitKeys *keys, const Fingerprint *commit, guint32 title)
{
	if (are_too_many(keys))
		return;
	if (title)
		add_key(keys->sufficient, key_of(KEY_VERSION, title));
	for (guint32 i = 0; i < commit->files.count; i++)
		add_key(keys->sufficient,
			key_of(KEY_FILE, commit->files.hashes[i]));
	for (guint32 i = 0; i < commit->lines.count; i++)
		if (line_is_distinctive(commit->lines.hashes[i]))
			add_key(keys->lines,
				key_of(KEY_VERSION, commit->lines.hashes[i]));
}

gboolean
commit_keys_find(const CommitKeys *keys, Db *db, gint64 from, gint64 to,
		 Ids *found, GError **error)
{
	static const char all_sql[] =
		"SELECT patch_id FROM posts WHERE sent_at BETWEEN $1 AND $2";
	static const char sql[] =
		"SELECT patch_id FROM post_keys"
		" WHERE key = ANY ($3) AND sent_at BETWEEN $1 AND $2"
		" UNION"
		" SELECT patch_id FROM post_keys"
		" WHERE key = ANY ($4) AND sent_at BETWEEN $1 AND $2"
		" GROUP BY patch_id HAVING count(*) >= $5";

	if (are_too_many(keys))
		return ids_query(found, db, all_sql,
				 DB_PARAMS(db_time(from), db_time(to)), error);
	return ids_query(found, db, sql,
			 DB_PARAMS(db_time(from), db_time(to),
				   longs_param(keys->sufficient),
				   longs_param(keys->lines),
				   db_int(KEY_LINES_SHARED)),
			 error);
}
