/*
 * indexer/history/source.h - the repository, as every thread reads it
 *
 * Objects and parents are those that git shows: see replacements.h.
 */
#pragma once

#include "indexer/history/replacements.h"

typedef struct Source Source;

/* One thread's view of a Source. */
typedef struct {
	git_repository *repo;
	git_odb *odb;
	const Replacements *replacements;
	const char *const *paths; /* the folders to keep; empty for all */
} Reader;

/* Refuses a shallow clone. Borrows "paths". */
Source *source_open(const char *dir, const char *const *paths, GError **error);
void source_close(Source *source);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_close)

/* For a worker of parallel_for(); outside one, use 0. */
const Reader *source_reader(const Source *source, guint worker);

/* These fail with a message that names the object and says how to get it. */
git_odb_object *reader_object(const Reader *reader, const git_oid *id,
			      GError **error);
git_commit *reader_commit(const Reader *reader, const git_oid *id,
			  GError **error);

/*
 * The git_oid of each parent. "commit" is what reader_commit() gave for "id".
 */
GArray *reader_parents(const Reader *reader, const git_oid *id,
		       const git_commit *commit);

/*
 * Follows tags from *id to the object that they are of, and gives its type.
 * Returns libgit2's status.
 */
int reader_peel(const Reader *reader, git_oid *id, git_object_t *type);

/* A commit can claim any time; RFC 3339 ends with the year 9999. */
static inline gint64
commit_time_clamp(git_time_t time)
{
	return CLAMP(time, 0, G_GINT64_CONSTANT(253402300799));
}
