/*
 * indexer/links/grouping.c - which patches were sent together
 */
#include "indexer/links/grouping.h"

#include "indexer/links/lists.h"

/* How many of a thread's latest patchsets a post is compared with. */
#define LATEST_IN_THREAD 50

/* Parts that follow each other so soon were sent by one command. */
#define SAME_SENDING_GAP ((gint64)10 * 60)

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

/*
 * The patchset "back" places before the latest of the post's thread, or NULL.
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

/* The cover letter that the post and the first part both answer, or NULL. */
static const Cover *
common_cover(const Grouping *grouping, const Patchset *patchset,
	     const Post *post)
{
	const Cover *cover = covers_above(grouping->covers, post);

	return cover && cover->total == patchset->total &&
			       cover == covers_above(grouping->covers,
						     patchset_head(patchset)) ?
		       cover :
		       NULL;
}

/* Senders forget the version on some of the parts. */
static gboolean
has_same_version(const Patchset *patchset, const Post *post, const Cover *cover,
		 gint64 delay)
{
	if (!post->label)
		return TRUE;
	if (patchset->label)
		return g_str_equal(post->label, patchset->label);
	return delay <= SAME_SENDING_GAP || g_str_equal(post->label, "1") ||
	       (cover && g_strcmp0(cover->label, post->label) == 0);
}

static gint64
last_sent(const Patchset *patchset)
{
	return ((const Post *)patchset->posts->pdata[patchset->posts->len - 1])
		->sent;
}

static gboolean
has_room_for(const Grouping *grouping, const Patchset *patchset,
	     const Post *post, gint64 gap)
{
	const Cover *cover = common_cover(grouping, patchset, post);
	gint64 delay = post->sent - last_sent(patchset);

	/* A part that is older than its cover letter has kept an old date. */
	if (delay > gap && !(cover && last_sent(patchset) < cover->sent))
		return FALSE;
	if (patchset->total != post->total || patchset->is_suggestion ||
	    !has_same_version(patchset, post, cover, delay))
		return FALSE;
	for (guint i = 0; i < patchset->posts->len; i++)
		if (((const Post *)patchset->posts->pdata[i])->number ==
		    post->number)
			return FALSE;
	return TRUE;
}

/*
 * Whether it answers one of the parts, or the message that the first answers.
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
 * The latest set that the post is threaded with. A stale file may have been
 * sent amid a series, as a second 8/41. The series then goes on without it.
 */
static Patchset *
threaded_patchset(const Grouping *grouping, const Post *post)
{
	Patchset *patchset, *best = NULL;

	for (guint back = 0;
	     (patchset = earlier_in_thread(grouping, post, back)); back++)
		if (has_room_for(grouping, patchset, post,
				 best ? SAME_SENDING_GAP : THREADED_GAP) &&
		    is_threaded_with(grouping, patchset, post) &&
		    (!best || (patchset->posts->len > best->posts->len &&
			       common_cover(grouping, patchset, post))))
			best = patchset;
	return best;
}

/* Whether the post stands under a cover letter that came after the set. */
static gboolean
has_later_cover(const Grouping *grouping, const Post *post,
		const Patchset *patchset)
{
	const Cover *cover = covers_above(grouping->covers, post);
	const Cover *other =
		covers_above(grouping->covers, patchset_head(patchset));

	/* A long series is sent in batches, whose dates may overlap. */
	gint64 overlap = other ? 0 : SAME_SENDING_GAP;

	return cover && cover->total > 0 && cover != other &&
	       patchset->sent + overlap < cover->sent;
}

/*
 * Threading decides, whoever the sender is. Without it, a part joins its own
 * sender's latest set, unless it stands under a cover letter of its own.
 */
static Patchset *
open_in_thread(const Grouping *grouping, const Post *post)
{
	Patchset *patchset = threaded_patchset(grouping, post);

	if (patchset)
		return patchset;
	for (guint back = 0;
	     (patchset = earlier_in_thread(grouping, post, back)); back++)
		if (patchset_head(patchset)->author == post->author &&
		    has_room_for(grouping, patchset, post, THREADED_GAP))
			return has_later_cover(grouping, post, patchset) ?
				       NULL :
				       patchset;
	return NULL;
}

static Patchset *
numbered_patchset(Grouping *grouping, const Post *post)
{
	char *sender = g_strdup_printf("%u %u", post->author, post->total);
	Patchset *latest = g_hash_table_lookup(grouping->by_sender, sender);
	Patchset *patchset = open_in_thread(grouping, post);

	if (!patchset && post->is_root && latest &&
	    has_room_for(grouping, latest, post, UNTHREADED_GAP))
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

/*
 * "is_aside" says that the message has other patches, which are the real ones.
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

/*
 * The diffs in a reply's text come first, and are no parts of what it attaches.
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
