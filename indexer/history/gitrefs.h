/*
 * indexer/history/gitrefs.h - the repository's branches and tags
 *
 * A branch of "origin" counts as a branch unless a local one has its name, so
 * that an ordinary clone gives the same answers as a mirror.
 */
#pragma once

#include "common/history/refs.h"
#include "common/profile.h"
#include "indexer/history/source.h"

typedef struct {
	GArray *refs;	 /* of Ref, in the order of common/history/refs.h */
	GArray *targets; /* the git_oid of each; Ref.commit is 0 so far */
	const char *default_branch;
	gboolean lacks_main; /* no branch has the name that was asked for */
	GStringChunk *strings;
} GitRefs;

/*
 * The main branch is "main", if that is given and there, and otherwise the one
 * that the repository suggests. Fails if there is no branch with a commit.
 */
GitRefs *git_refs_read(const Reader *reader, const char *main, GError **error);
void git_refs_free(GitRefs *refs);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GitRefs, git_refs_free)

static inline Ref *
git_refs_at(const GitRefs *refs, guint index)
{
	return &g_array_index(refs->refs, Ref, index);
}

static inline const git_oid *
git_refs_target(const GitRefs *refs, guint index)
{
	return &g_array_index(refs->targets, git_oid, index);
}

/* Works out the version numbers, and the default branch. */
void git_refs_apply_profile(GitRefs *refs, const Profile *profile);
