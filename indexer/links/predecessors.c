/*
 * indexer/links/predecessors.c - which patchset is a new version of which
 *
 * versions.c has found the previous version of each patch. Say that for four of
 * a patchset's five parts it is in patchset A, and for the fifth in B. Then the
 * patchset is the next version of A alone. So a patch that is carried from one
 * series into another does not join the two.
 *
 * A version may be rewritten throughout. Then only its title, its thread or its
 * author's word ties it to the one before.
 */
#include "indexer/links/predecessors.h"

#include "indexer/links/stages.h"

static Patchset *
previous_patchset(const Posts *posts, const Post *post)
{
	const Post *previous = posts_find(posts, post->previous);

	return previous ? previous->patchset : NULL;
}

static guint
parts_from(const Posts *posts, const Patchset *later, const Patchset *earlier)
{
	guint count = 0;

	for (guint i = 0; i < later->parts; i++)
		count += previous_patchset(posts, later->posts->pdata[i]) ==
			 earlier;
	return count;
}

static gboolean
share_path(const Patchset *one, const Patchset *other)
{
	for (guint i = 0; i < one->parts; i++)
		for (guint j = 0; j < other->parts; j++)
			if (posts_share_path(one->posts->pdata[i],
					     other->posts->pdata[j]))
				return TRUE;
	return FALSE;
}

static gboolean
share_alias(const Patchset *one, const Patchset *other)
{
	for (guint i = 0; i < one->aliases->len; i++)
		if (patchset_has_alias(other,
				       g_array_index(one->aliases, gint64, i)))
			return TRUE;
	return FALSE;
}

static gboolean
share_sender(const Patchset *one, const Patchset *other)
{
	return patchset_earliest(one)->author ==
	       patchset_earliest(other)->author;
}

static gboolean
share_title(const Patchset *one, const Patchset *other)
{
	return patchset_title(one) &&
	       patchset_title(one) == patchset_title(other);
}

/* A patch that follows an RFC is often numbered anew. */
static gboolean
is_further_along(const Patchset *later, const Patchset *earlier)
{
	return patchset_has_higher_label(later, earlier) ||
	       (patchset_head(earlier)->is_rfc &&
		!patchset_head(later)->is_rfc);
}

/* Whether so many parts in common make it the next version. */
static gboolean
are_enough(guint common, const Patchset *later, const Patchset *earlier)
{
	const Post *new = patchset_head(later), *old = patchset_head(earlier);
	gboolean same_sender = share_sender(later, earlier);
	gboolean is_higher = patchset_has_higher_label(later, earlier);
	gboolean has_half_of_old = 2 * common >= earlier->parts;

	/* What is left of a series, or what it has grown into. */
	if (new->thread == old->thread && (same_sender || new->is_reply))
		return is_higher || 3 * common >= later->parts;
	if (same_sender && (is_higher || share_title(later, earlier)))
		return 3 * common >= later->parts ||
		       (is_higher && has_half_of_old);

	/* Maintainers and robots send other people's patches on. */
	if (!same_sender && !is_higher &&
	    !(share_title(later, earlier) && new->names == old->names))
		return FALSE;
	return 2 * common >= later->parts && has_half_of_old;
}

static Patchset *
predecessor_by_parts(const Posts *posts, const Patchset *patchset)
{
	Patchset *best = NULL;
	guint most = 0;

	for (guint i = 0; i < patchset->parts; i++) {
		Patchset *other =
			previous_patchset(posts, patchset->posts->pdata[i]);
		guint count = other && other != best && other->first &&
					      !other->is_suggestion ?
				      parts_from(posts, patchset, other) :
				      0;

		if (count > most && are_enough(count, patchset, other)) {
			best = other;
			most = count;
		}
	}
	return best;
}

/* Whether both can be for one project, though they change different files. */
static gboolean
have_same_target(const Patchset *one, const Patchset *other)
{
	const Post *a = patchset_head(one), *b = patchset_head(other);

	return a->ours == b->ours && a->names == b->names && a->area == b->area;
}

static gboolean
follows_by_title(const Patchset *later, const Patchset *earlier,
		 const Patchset *by_parts)
{
	if (!is_further_along(later, earlier))
		return FALSE;
	/* The title may have been another in between. */
	if (by_parts && by_parts->sent > earlier->sent &&
	    share_sender(later, by_parts) &&
	    patchset_has_higher_label(later, by_parts) &&
	    patchset_has_higher_label(by_parts, earlier))
		return FALSE;
	if (share_path(later, earlier))
		return TRUE;
	return !by_parts && have_same_target(later, earlier) &&
	       later->sent - earlier->sent <= REWRITTEN_WITHIN;
}

static gboolean
follows_by_alias(const Patchset *later, const Patchset *earlier,
		 const Patchset *by_parts)
{
	/* An author may name only the first of several versions. */
	if (by_parts && by_parts->sent > earlier->sent)
		return FALSE;
	/*
	 * The "v2" that a v2 links to is that of its companion for another
	 * tree.
	 */
	return share_path(later, earlier) ||
	       (patchset_head(later)->ours == patchset_head(earlier)->ours &&
		(!later->label || is_further_along(later, earlier)));
}

static gboolean
follows_by_thread(const Patchset *later, const Patchset *earlier)
{
	return patchset_has_higher_label(later, earlier) &&
	       (patchset_head(later)->is_reply || share_path(later, earlier) ||
		have_same_target(later, earlier));
}

/* A backport is no version of its original, nor of one for another release. */
static gboolean
may_follow(const Patchset *later, const Patchset *earlier)
{
	return earlier && patchset_head(later)->backport ==
				  patchset_head(earlier)->backport;
}

Patchset *
predecessor_of(const Posts *posts, const Patchset *patchset,
	       Namesakes namesakes)
{
	if (patchset->is_suggestion || patchset->base)
		return posts_find_patchset(posts, patchset->base);
	if (patchset->is_corrected)
		return namesakes.by_correction;

	Patchset *by_parts = predecessor_by_parts(posts, patchset);

	if (may_follow(patchset, namesakes.by_title) &&
	    follows_by_title(patchset, namesakes.by_title, by_parts))
		return namesakes.by_title;
	if (may_follow(patchset, namesakes.by_alias) &&
	    follows_by_alias(patchset, namesakes.by_alias, by_parts))
		return namesakes.by_alias;
	if (!by_parts && may_follow(patchset, namesakes.by_thread) &&
	    follows_by_thread(patchset, namesakes.by_thread))
		return namesakes.by_thread;
	return by_parts;
}

/* "[PATCH v2] Foo", below "[PATCH 2/3] Foo", leaves the other two standing. */
static gboolean
resends_one_part(const Posts *posts, const Patchset *later,
		 const Patchset *earlier)
{
	const Post *post = patchset_head(later);
	const Post *previous = posts_find(posts, post->previous);

	return later->parts == 1 && earlier->total > 1 && !post->is_reply &&
	       !later->cover && previous && previous->patchset == earlier &&
	       previous->thread == post->thread &&
	       previous->title == post->title;
}

gboolean
patchset_replaces(const Posts *posts, const Patchset *later,
		  const Patchset *earlier)
{
	gboolean is_higher = share_title(later, earlier) ?
				     is_further_along(later, earlier) :
				     patchset_has_higher_label(later, earlier);

	if (later->is_corrected)
		return TRUE;
	if (later->parts < later->total ||
	    resends_one_part(posts, later, earlier))
		return FALSE;
	/*
	 * Two halves of a split series name the same version, and both stand.
	 */
	if (share_alias(later, earlier) && (is_higher || !later->label))
		return TRUE;
	/* Another sender has taken it over if they keep its cover's title. */
	if (!share_sender(later, earlier))
		return later->cover_title &&
		       later->cover_title == earlier->cover_title && is_higher;
	return is_higher ||
	       2 * parts_from(posts, later, earlier) > earlier->parts;
}
