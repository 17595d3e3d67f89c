/*
 * indexer/history/replacements.h - replace refs and grafts
 *
 * "git replace" has git read one object in the place of another, under the
 * other's id. A line of info/grafts gives a commit other parents. Both mostly
 * serve to join an imported history to an older one. libgit2 knows of neither.
 *
 * They never change once they are read, so any thread may use them.
 */
#pragma once

#include "common/history/graph.h"
#include "common/libgit2.h"

typedef struct Replacements Replacements;

/* Those that git would use, by its configuration and its variables. */
Replacements *replacements_read(git_repository *repo, GError **error);
void replacements_free(Replacements *replacements);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replacements, replacements_free)

gboolean replacements_are_none(const Replacements *replacements);

/* The object to read for "id", which is mostly "id" itself. */
const git_oid *replacements_object(const Replacements *replacements,
				   const git_oid *id);

/* The git_oid of each parent that a graft gives a commit, or NULL. */
const GArray *replacements_parents(const Replacements *replacements,
				   const git_oid *commit);

/*
 * A hash of those that may have shaped the commits of a graph; 0 if none has.
 * If it changes for the same graph, git shows those commits differently.
 */
guint64 replacements_digest(const Replacements *replacements,
			    const Graph *graph);
