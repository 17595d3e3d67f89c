/*
 * indexer/links/rerolls.c - new versions of only some parts
 *
 * Ann posts 1/3 to 3/3. After a review she answers 2/3 with "[PATCH v2 2/3]",
 * and sends nothing else. That is a partial reroll: v2 is the new part with
 * the other two of v1, which it carries over.
 *
 * A version may also be incomplete because this list got only some of its
 * parts. So, as in b4, every new part must stand below its own old n/m.
 */
#include "indexer/links/grouping.h"
#include "indexer/links/lists.h"

#define MAX_DEPTH 100

static gboolean
may_be_reroll(const Patchset *patchset)
{
	return patchset->parts < patchset->total && !patchset->cover &&
	       patchset_head(patchset)->parent;
}

/* For each post that has one, the nearest post above it with the same n/m. */
static GHashTable *
read_originals(const Posts *posts, const GPtrArray *patchsets, GError **error)
{
	static const char sql[] =
		"SELECT p.id, (WITH RECURSIVE above(name, depth, found) AS ("
		"    SELECT new.parent_message_id, 0, NULL::integer"
		"    UNION ALL"
		"    SELECT m.parent_message_id, depth + 1, (SELECT id FROM patches"
		"            WHERE message_id = m.id AND ord = 0 AND (subject_part, subject_total)"
		"                  = (p.subject_part, p.subject_total))"
		"      FROM above, LATERAL (SELECT * FROM messages"
		"                            WHERE message_id = above.name OFFSET 0) m"
		"     WHERE found IS NULL AND depth < $2 AND m.thread_id = new.thread_id)"
		"  SELECT max(found) FROM above)"
		"  FROM patches p JOIN messages new ON new.id = p.message_id"
		" WHERE p.id = ANY ($1)";
	g_autoptr(GHashTable) originals = g_hash_table_new(NULL, NULL);
	g_autoptr(Ids) patches = ids_new();

	for (guint i = 0; i < patchsets->len; i++) {
		const Patchset *patchset = patchsets->pdata[i];

		for (guint p = 0;
		     may_be_reroll(patchset) && p < patchset->parts; p++)
			ids_add(patches,
				((const Post *)patchset->posts->pdata[p])
					->patch);
	}
	if (patches->len == 0)
		return g_steal_pointer(&originals);

	g_autoptr(PGresult) rows = db_query(
		posts->db, sql,
		DB_PARAMS(ids_param(patches), db_int(MAX_DEPTH)), error);
	if (!rows)
		return NULL;

	for (int row = 0; row < PQntuples(rows); row++)
		g_hash_table_insert(
			originals,
			posts_find(posts, (guint32)db_get_int(rows, row, 0)),
			posts_find(posts, (guint32)db_get_int(rows, row, 1)));
	return g_steal_pointer(&originals);
}

/* Its own posts and those that it carries, in order. The caller frees it. */
static GPtrArray *
whole_version(const Posts *posts, const Patchset *patchset)
{
	GPtrArray *whole = g_ptr_array_copy(patchset->posts, NULL, NULL);

	for (guint i = 0; i < patchset->carried->len; i++)
		if (ids_data(patchset->carried)[i])
			g_ptr_array_insert(
				whole, (int)i,
				posts_find(posts,
					   ids_data(patchset->carried)[i]));
	return whole;
}

/* Whether a version has the post, or a later one of its number and title. */
static gboolean
has_version_of(const Posts *posts, const Patchset *patchset,
	       const Post *original)
{
	g_autoptr(GPtrArray) whole = whole_version(posts, patchset);

	for (guint i = 0; i < whole->len; i++) {
		const Post *post = whole->pdata[i];

		if (post == original ||
		    (post->number == original->number && post->title &&
		     post->title == original->title))
			return TRUE;
	}
	return FALSE;
}

/*
 * The version before a reroll, or NULL if the patchset is none. It need not be
 * the one that is answered: another part may have been rerolled meanwhile.
 */
static const Patchset *
find_base(const Posts *posts, const Patchset *patchset, GHashTable *originals,
	  const GPtrArray *earlier)
{
	const Post *original = NULL;

	for (guint i = 0; i < patchset->parts; i++) {
		const Post *post = patchset->posts->pdata[i];

		original = g_hash_table_lookup(originals, post);
		if (!original || original->patchset->is_suggestion ||
		    (post->author != original->author &&
		     !patchset_has_higher_label(patchset, original->patchset)))
			return NULL;
	}
	for (guint i = earlier->len; original && i-- > 0;) {
		const Patchset *base = earlier->pdata[i];

		if (base->total == patchset->total &&
		    has_version_of(posts, base, original))
			return base;
	}
	return NULL;
}

static void
fill(const Posts *posts, Patchset *patchset, const Patchset *base)
{
	g_autoptr(GPtrArray) old = whole_version(posts, base);
	Post *const *own = (Post *const *)patchset->posts->pdata;
	guint placed = 0;

	patchset->base = base->id;
	for (guint i = 0; i < old->len; i++) {
		const Post *post = old->pdata[i];

		for (; placed < patchset->parts &&
		       own[placed]->number <= post->number;
		     placed++)
			ids_add(patchset->carried, 0);
		if (placed == 0 || own[placed - 1]->number != post->number)
			ids_add(patchset->carried, post->patch);
	}
	for (; placed < patchset->parts; placed++)
		ids_add(patchset->carried, 0);
}

gboolean
rerolls_fill(Posts *posts, const GPtrArray *patchsets, GError **error)
{
	g_autoptr(GHashTable) originals =
		read_originals(posts, patchsets, error);
	g_autoptr(GHashTable) by_thread = lists_new();

	for (guint i = 0; originals && i < patchsets->len; i++) {
		Patchset *patchset = patchsets->pdata[i];

		if (patchset->total < 2)
			continue;

		GPtrArray *earlier =
			list_at(by_thread, patchset_head(patchset)->thread);
		const Patchset *base =
			find_base(posts, patchset, originals, earlier);

		if (base)
			fill(posts, patchset, base);
		g_ptr_array_add(earlier, patchset);
	}
	return originals != NULL;
}
