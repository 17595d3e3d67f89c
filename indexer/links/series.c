/*
 * indexer/links/series.c - ties patchsets into series, and stores them
 *
 * predecessors.c chooses the version before each patchset. This file loads all
 * that the choice needs, numbers the versions, and works out what they
 * supersede.
 */
#include "indexer/links/keys.h"
#include "indexer/links/predecessors.h"
#include "indexer/links/stages.h"
#include "indexer/progress.h"

typedef struct {
	Posts *posts;

	/* The patches whose patchsets must find their predecessor again. */
	const Ids *unsettled; /* sorted */

	/* The last patchset so far under each of its keys. */
	GHashTable *latest;
} Tying;

/* Files the patchset under one of its keys, and returns the last one there. */
static Patchset *
replace_latest(Tying *tying, Patchset *patchset, gint64 key)
{
	Patchset *before = g_hash_table_lookup(tying->latest, &key);

	if (key)
		g_hash_table_insert(tying->latest, g_memdup2(&key, sizeof(key)),
				    patchset);
	return before && patchset->sent - before->sent <= REVIVED_WITHIN ?
		       before :
		       NULL;
}

static Patchset *
predecessor(Tying *tying, Patchset *patchset)
{
	Namesakes namesakes = {
		.by_title = replace_latest(tying, patchset,
					   patchset_key(patchset, BY_TITLE)),
		.by_thread = replace_latest(tying, patchset,
					    patchset_key(patchset, BY_THREAD)),
	};

	for (guint i = 0; i < patchset->aliases->len; i++) {
		gint64 alias = g_array_index(patchset->aliases, gint64, i);
		Patchset *named = replace_latest(tying, patchset, alias);

		if (alias == patchset->follows)
			namesakes.by_correction = named;
		if (named && (!namesakes.by_alias ||
			      named->sent > namesakes.by_alias->sent))
			namesakes.by_alias = named;
	}
	if (!ids_contain(tying->unsettled, patchset->id))
		return posts_find_patchset(tying->posts, patchset->previous);
	return predecessor_of(tying->posts, patchset, namesakes);
}

static void
supersede(Post *post, gint64 time)
{
	/* Variants for several branches are sent at once, and all stand. */
	if (time > post->sent && (!post->superseded || time < post->superseded))
		post->superseded = time;
}

static void
replace(Patchset *patchset, gint64 time)
{
	if (time > patchset->sent &&
	    (!patchset->replaced || time < patchset->replaced))
		patchset->replaced = time;
	for (guint i = 0; i < patchset->parts; i++)
		supersede(patchset->posts->pdata[i], time);
}

/* The one just before it may have been cut short, and so replaced nothing. */
static void
supersede_earlier(const Posts *posts, const Patchset *patchset)
{
	for (Patchset *earlier = posts_find_patchset(posts, patchset->previous);
	     earlier && patchset_replaces(posts, patchset, earlier);
	     earlier = posts_find_patchset(posts, earlier->previous))
		replace(earlier, patchset->sent);
}

/* A partial reroll falls with the version that it was filled from. */
static void
follow_base(const Posts *posts, Patchset *patchset)
{
	const Patchset *base = posts_find_patchset(posts, patchset->base);

	if (base)
		replace(patchset, base->replaced);
}

/* Its new parts supersede those whose places they take, however they differ. */
static void
supersede_rerolled(const Posts *posts, const Patchset *reroll)
{
	for (const Patchset *base = posts_find_patchset(posts, reroll->base);
	     base; base = posts_find_patchset(posts, base->base))
		for (guint i = 0; i < base->parts; i++) {
			Post *post = base->posts->pdata[i];

			if (!ids_find(reroll->carried, post->patch, NULL))
				supersede(post, reroll->sent);
		}
}

/* Ties the patchsets of "patches" anew, and returns them in order. */
static GPtrArray *
tie_patchsets(Posts *posts, const Ids *patches, const Ids *unsettled)
{
	g_autoptr(GHashTable) latest = g_hash_table_new_full(
		g_int64_hash, g_int64_equal, g_free, NULL);
	g_autoptr(GPtrArray) all = posts_in_order(posts);
	GPtrArray *tied = g_ptr_array_new();
	Tying tying = { posts, unsettled, latest };

	for (guint i = 0; i < all->len; i++) {
		Post *post = all->pdata[i];
		Patchset *patchset = post->patchset;

		if (!ids_contain(patches, post->patch))
			continue;
		post->superseded = 0;
		if (patchset->first)
			continue;

		Patchset *earlier = predecessor(&tying, patchset);

		patchset->previous = earlier ? earlier->id : 0;
		patchset->first = earlier ? earlier->first : patchset;
		patchset->version = ++patchset->first->versions;
		g_ptr_array_add(tied, patchset);
	}
	for (guint i = 0; i < tied->len; i++)
		supersede_earlier(posts, tied->pdata[i]);
	for (guint i = 0; i < tied->len; i++) {
		follow_base(posts, tied->pdata[i]);
		supersede_rerolled(posts, tied->pdata[i]);
	}
	for (guint i = 0; i < all->len; i++) {
		const Post *post = all->pdata[i];

		if (ids_contain(patches, post->previous))
			supersede(posts_find(posts, post->previous),
				  post->sent);
	}
	return tied;
}

/* Adds to a list what a statement finds for it, and loads all of those. */
static gboolean
extend(Posts *posts, Ids *patches, const char *sql, GError **error)
{
	if (!ids_query(patches, posts->db, sql, DB_PARAMS(ids_param(patches)),
		       error))
		return FALSE;
	ids_sort(patches);
	return posts_load(posts, patches, WITHOUT_SKETCHES, error);
}

/*
 * Completes "unsettled" to whole patchsets. Then fills "patches" with every
 * series that those may leave or join, or whose patches they may supersede. The
 * tables still show the ties from before the change.
 */
static gboolean
load_series(Posts *posts, Ids *unsettled, Ids *patches, GError **error)
{
	static const char patchsets_sql[] =
		"SELECT patch_id FROM series_members WHERE version_id = ANY (ARRAY("
		"  SELECT version_id FROM series_members WHERE patch_id = ANY ($1)))";
	static const char former_sql[] =
		"SELECT previous_patch_id FROM series_members"
		" WHERE patch_id = ANY ($1) AND previous_patch_id IS NOT NULL";
	static const char series_sql[] =
		"SELECT patch_id FROM series_members WHERE version_id = ANY (ARRAY("
		"  SELECT id FROM series_postings WHERE series_id = ANY (ARRAY("
		"    SELECT series_id FROM series_postings WHERE id = ANY (ARRAY("
		"      SELECT version_id FROM series_members WHERE patch_id = ANY ($1)))))))";
	static const char later_sql[] =
		"SELECT patch_id FROM series_members WHERE previous_patch_id = ANY ($1)";

	if (!extend(posts, unsettled, patchsets_sql, error))
		return FALSE;
	for (guint i = 0; i < unsettled->len; i++) {
		const Post *post = posts_find(posts, ids_data(unsettled)[i]);

		ids_add(patches, ids_data(unsettled)[i]);
		if (post && post->previous)
			ids_add(patches, post->previous);
		if (post && post->patchset->base)
			ids_add(patches, post->patchset->base);
	}
	if (!ids_query(patches, posts->db, former_sql,
		       DB_PARAMS(ids_param(unsettled)), error) ||
	    !keys_find_earlier(posts, unsettled, KEY_PATCHSET, patches,
			       error) ||
	    !extend(posts, patches, series_sql, error))
		return FALSE;

	/* A patch of another series may supersede one of these. */
	g_autoptr(Ids) later = g_array_copy(patches);

	return extend(posts, later, later_sql, error);
}

static DbParam
optional_id(guint32 id)
{
	return db_optional(id != 0, copy_int4(id));
}

static void
add_rows(const Patchset *patchset, Copy *patchsets, Copy *members)
{
	const Post *head = patchset_head(patchset);
	const Ids *carried = patchset->carried;
	const GArray *aliases = patchset->aliases;
	gboolean ours = FALSE;

	for (guint i = 0; i < patchset->parts; i++)
		ours |= ((const Post *)patchset->posts->pdata[i])->ours;
	copy_add(patchsets,
		 DB_PARAMS(copy_int4(patchset->id),
			   copy_int4(patchset->first->id),
			   copy_int4(patchset->version),
			   copy_int4(patchset->cover ? patchset->cover :
						       head->message),
			   copy_int4(MAX(patchset->parts, carried->len)),
			   db_text(patchset->label),
			   optional_id(patchset->previous),
			   copy_int4(patchset->total),
			   db_optional(patchset->cover != 0,
				       db_int(patchset->cover_title)),
			   db_time(patchset->sent), db_bool(ours),
			   db_bool(patchset->is_suggestion),
			   optional_id(patchset->base),
			   db_optional(patchset->base != 0, ids_param(carried)),
			   optional_id(patchset->cover_thread),
			   db_optional(aliases->len > 0,
				       db_bytes(aliases->data,
						aliases->len * sizeof(gint64))),
			   db_optional(patchset->is_corrected,
				       db_int(patchset->follows))));
	for (guint i = 0, place = 0; i < patchset->parts; i++, place++) {
		const Post *post = patchset->posts->pdata[i];

		while (place < carried->len && ids_data(carried)[place])
			place++;
		copy_add(members,
			 DB_PARAMS(copy_int4(post->patch),
				   copy_int4(post->message),
				   copy_int4(patchset->id),
				   copy_int4(place + 1),
				   optional_id(post->previous),
				   db_optional(post->superseded != 0,
					       db_time(post->superseded)),
				   db_bool(post->ours)));
	}
}

static gboolean
save(Db *db, const Ids *patches, const GPtrArray *tied, GError **error)
{
	static const char erase_sql[] =
		"WITH members AS (DELETE FROM series_members WHERE patch_id = ANY ($1))"
		" DELETE FROM series_postings WHERE id = ANY ($1)";
	g_autoptr(Copy) patchsets =
		copy_new("COPY series_postings FROM STDIN (FORMAT binary)");
	g_autoptr(Copy) members =
		copy_new("COPY series_members FROM STDIN (FORMAT binary)");

	if (!db_exec(db, erase_sql, DB_PARAMS(ids_param(patches)), error))
		return FALSE;
	for (guint i = 0; i < tied->len; i++) {
		const Patchset *patchset = tied->pdata[i];

		add_rows(patchset, patchsets, members);
		if (!copy_flush_if_full(patchsets, db, error) ||
		    !copy_flush_if_full(members, db, error))
			return FALSE;
		progress_advance(patchset->parts);
	}
	return copy_flush(patchsets, db, error) &&
	       copy_flush(members, db, error);
}

/*
 * The posts that follow a changed one, where it was and where it is now, may
 * look back to it or past it.
 */
static gboolean
add_later(const Posts *posts, const Ids *changed, Ids *stale, Ids *unsettled,
	  GError **error)
{
	return keys_find_later(posts, changed, KEY_VERSION, stale, error) &&
	       keys_find_later(posts, changed, KEY_PATCHSET, unsettled, error);
}

gboolean
series_tie(Posts *posts, const Ids *changed, Ids *patches, GError **error)
{
	g_autoptr(Ids) stale = g_array_copy((Ids *)changed);
	g_autoptr(Ids) unsettled = g_array_copy((Ids *)changed);

	if (changed->len == 0)
		return TRUE;
	if (!add_later(posts, changed, stale, unsettled, error) ||
	    !keys_replace(posts, changed, error) ||
	    !add_later(posts, changed, stale, unsettled, error))
		return FALSE;
	ids_sort(stale);
	if (!versions_find_previous(posts, stale, changed, unsettled, error))
		return FALSE;
	ids_sort(unsettled);
	if (posts->is_complete)
		g_array_append_vals(patches, changed->data, changed->len);
	else if (!load_series(posts, unsettled, patches, error))
		return FALSE;

	progress_start("tying series together", patches->len);

	g_autoptr(GPtrArray) tied = tie_patchsets(posts, patches, unsettled);

	return save(posts->db, patches, tied, error);
}
