/*
 * indexer/links/grouping.c - which patches were sent together
 */
#include "indexer/links/grouping.h"

#include "indexer/links/lists.h"

/* How many of a thread's latest patchsets a post is compared with. */
#define LATEST_IN_THREAD 50

/* A part with a version joins parts without one only if it follows so soon. */
#define RELABEL_GAP ((gint64)10 * 60)

typedef struct {
	GPtrArray *patchsets;
	Covers *covers;
	GHashTable *by_thread;	/* the patchsets that have posts there */
	GHashTable *by_message; /* the first post of each Message-ID so far */
	GHashTable *by_sender;	/* the latest set of each sender and size */
} Grouping;

static Patchset *
begin_patchset(Grouping *grouping, const Post *post, guint total,
	       const char *label)
{
	Patchset *patchset = patchset_new(post, total, label);

	g_ptr_array_add(grouping->patchsets, patchset);
	return patchset;
}

/* The patchset "back" places before the latest of the post's thread, or NULL.
 */
static Patchset *
earlier_in_thread(const Grouping *grouping, const Post *post, guint back)
{
	const GPtrArray *all = list_at(grouping->by_thread, post->thread);

	return back < MIN(all->len, LATEST_IN_THREAD) ?
		       all->pdata[all->len - 1 - back] :
		       NULL;
}

static const Post *
post_above(const Grouping *grouping, const Post *post)
{
	const Post *above = post->parent ?
				    g_hash_table_lookup(grouping->by_message,
							post->parent) :
				    NULL;

	return above && above->thread == post->thread ? above : NULL;
}

/* Numbered parts */

/* Senders forget the version on some of the parts. */
static gboolean
has_same_version(const Patchset *patchset, const Post *post, gint64 delay)
{
	if (!post->label)
		return TRUE;
	if (patchset->label)
		return g_str_equal(post->label, patchset->label);
	return delay <= RELABEL_GAP || g_str_equal(post->label, "1");
}

static gboolean
has_room_for(const Patchset *patchset, const Post *post, gint64 gap)
{
	const Post *last = patchset->posts->pdata[patchset->posts->len - 1];
	gint64 delay = post->sent - last->sent;

	if (patchset->total != post->total || patchset->is_suggestion ||
	    delay > gap || !has_same_version(patchset, post, delay))
		return FALSE;
	for (guint i = 0; i < patchset->posts->len; i++)
		if (((const Post *)patchset->posts->pdata[i])->number ==
		    post->number)
			return FALSE;
	return TRUE;
}

/* Whether it answers one of the parts, or the message that the first answers.
 */
static gboolean
is_threaded_with(const Grouping *grouping, const Patchset *patchset,
		 const Post *post)
{
	const Post *above = post_above(grouping, post);

	return (above && above->patchset == patchset) ||
	       (post->parent &&
		g_strcmp0(post->parent, patchset_head(patchset)->parent) == 0);
}

/*
 * Threading decides, whoever the sender is. Without it, a part joins its own
 * sender's latest set, unless it stands under a cover letter of its own.
 */
static Patchset *
open_in_thread(const Grouping *grouping, const Post *post)
{
	const Cover *cover = covers_above(grouping->covers, post);
	Patchset *patchset, *own = NULL;

	for (guint back = 0;
	     (patchset = earlier_in_thread(grouping, post, back)); back++) {
		if (!has_room_for(patchset, post, THREADED_GAP))
			continue;
		if (is_threaded_with(grouping, patchset, post))
			return patchset;
		if (!own && patchset_head(patchset)->author == post->author)
			own = patchset;
	}
	if (own && cover && cover->total > 0 &&
	    covers_above(grouping->covers, patchset_head(own)) != cover &&
	    own->sent < cover->sent)
		return NULL;
	return own;
}

static Patchset *
numbered_patchset(Grouping *grouping, const Post *post)
{
	char *sender = g_strdup_printf("%u %u", post->author, post->total);
	Patchset *latest = g_hash_table_lookup(grouping->by_sender, sender);
	Patchset *patchset = open_in_thread(grouping, post);

	if (!patchset && post->is_root && latest &&
	    has_room_for(latest, post, UNTHREADED_GAP))
		patchset = latest;
	if (!patchset)
		patchset = begin_patchset(grouping, post, post->total, NULL);
	if (!patchset->label)
		patchset->label = post->label;
	g_hash_table_insert(grouping->by_sender, sender, patchset);
	return patchset;
}

/* Parts without numbers */

/* Under "[PATCH 0/2]", two patches that have no numbers are the two parts. */
static Patchset *
unnumbered_patchset(Grouping *grouping, Post *post)
{
	const Cover *cover = covers_above(grouping->covers, post);
	Patchset *latest = earlier_in_thread(grouping, post, 0);

	if (!cover || cover->has_numbered_part || !latest ||
	    latest->posts->len >= cover->total ||
	    post->author != cover->author ||
	    post->sent - cover->sent > COVER_GAP ||
	    covers_above(grouping->covers, patchset_head(latest)) != cover ||
	    g_strcmp0(post->label, latest->label) != 0)
		return begin_patchset(grouping, post, post->total, post->label);
	post->number = latest->posts->len + 1;
	return latest;
}

/* Whether two patches of one message are the same change for two branches. */
static gboolean
are_variants(const Post *post, const Post *other)
{
	Overlap overlap = fingerprints_overlap(&post->sketch, &other->sketch);

	return overlap.files > 0 &&
	       (post->is_numbered ? post->number == other->number :
				    overlap_similarity(overlap) >= 0.5);
}

/*
 * A message may have the same patch once for each branch, each a patchset.
 * "siblings" are the message's patches before this one.
 */
static Patchset *
variant_for(Grouping *grouping, const Post *post, Post *const *siblings,
	    guint count)
{
	const Patchset *first = siblings[0]->patchset;

	for (guint sibling = 0; sibling < count; sibling++) {
		const GPtrArray *parts = siblings[sibling]->patchset->posts;
		gboolean has_variant = FALSE;

		for (guint i = 0; i < parts->len && !has_variant; i++)
			has_variant = are_variants(post, parts->pdata[i]);
		if (!has_variant || first->is_suggestion)
			return siblings[sibling]->patchset;
	}
	return begin_patchset(grouping, post, first->total, first->label);
}

/* Suggestions */

static gboolean
revises(const Post *post, const Patchset *earlier)
{
	for (guint i = 0; i < earlier->posts->len; i++) {
		const Post *other = earlier->posts->pdata[i];

		if (other->author == post->author &&
		    overlap_similarity(fingerprints_overlap(&post->sketch,
							    &other->sketch)) >=
			    REVISED_SIMILARITY)
			return TRUE;
	}
	return FALSE;
}

/*
 * A diff that is pasted into the discussion of a patch is a suggestion, unless
 * its sender posted much the same before. In answer to a mere report, it is a
 * patch like any other.
 */
static gboolean
is_suggestion(const Grouping *grouping, const Post *post)
{
	const Post *above = post_above(grouping, post);
	gboolean discusses_patch = post->subject_says_patch;
	const Patchset *patchset;

	/* Some mailers answer without "Re:". */
	if (!post->is_reply)
		return post->is_inline && above &&
		       above->subject == post->subject &&
		       above->author != post->author;
	if (!post->is_inline)
		return FALSE;
	for (guint back = 0;
	     (patchset = earlier_in_thread(grouping, post, back)); back++) {
		if (!patchset->is_suggestion && revises(post, patchset))
			return FALSE;
		discusses_patch |= !post_is_pasted(patchset_head(patchset));
	}
	return discusses_patch;
}

/* "is_aside" says that the message has other patches, which are the real ones.
 */
static Patchset *
patchset_for(Grouping *grouping, Post *post, gboolean is_aside)
{
	if (!is_aside && !is_suggestion(grouping, post))
		return post->total > 1 ? numbered_patchset(grouping, post) :
					 unnumbered_patchset(grouping, post);

	Patchset *patchset = begin_patchset(grouping, post, 0, NULL);

	patchset->is_suggestion = TRUE;
	return patchset;
}

static void
add_posts(Grouping *grouping, Post *const *posts, guint count,
	  gboolean is_aside)
{
	GPtrArray *thread = list_at(grouping->by_thread, posts[0]->thread);

	for (guint i = 0; i < count; i++) {
		Post *post = posts[i];

		post->patchset =
			i == 0 ? patchset_for(grouping, post, is_aside) :
				 variant_for(grouping, post, posts, i);
		if (post->patchset->posts->len == 0 ||
		    (i == 0 && post->is_root))
			g_ptr_array_add(thread, post->patchset);
		g_ptr_array_add(post->patchset->posts, post);
	}
}

/* The diffs in a reply's text come first, and are no parts of what it attaches.
 */
static void
add_message(Grouping *grouping, Post *const *posts, guint count)
{
	guint pasted = 0;

	while (pasted < count && post_is_pasted(posts[pasted]))
		pasted++;
	if (pasted > 0)
		add_posts(grouping, posts, pasted, pasted < count);
	if (pasted < count)
		add_posts(grouping, posts + pasted, count - pasted, FALSE);
	g_hash_table_insert(grouping->by_message,
			    (gpointer)posts[0]->message_id, posts[0]);
}

GPtrArray *
grouping_run(Posts *posts, const GPtrArray *in_order, Covers *covers)
{
	g_autoptr(GHashTable) by_thread = lists_new();
	g_autoptr(GHashTable) by_message =
		g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) by_sender =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Grouping grouping = { g_ptr_array_new(), covers, by_thread, by_message,
			      by_sender };
	Post *const *all = (Post *const *)in_order->pdata;

	for (guint first = 0, end = 1; end <= in_order->len; end++)
		if (end == in_order->len ||
		    all[end]->message != all[first]->message) {
			add_message(&grouping, all + first, end - first);
			first = end;
		}
	for (guint i = 0; i < grouping.patchsets->len; i++)
		posts_add_patchset(posts, grouping.patchsets->pdata[i]);
	covers_assign(covers, grouping.patchsets);
	return grouping.patchsets;
}
