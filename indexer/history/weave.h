/*
 * indexer/history/weave.h - turns a lineage's changes into blocks and versions
 *
 * As in the weave of SCCS, a line is stored once, marked with the commits that
 * added and removed it. Unlike there, the lines are kept in the order in which
 * they were added, so nothing that is stored ever moves. Each version lists
 * which of them it has. weave.c begins with an example.
 *
 * Weaving needs no database, and lineages share nothing, so each thread weaves
 * its own. How many blocks the others will make is not known yet, so a weave
 * numbers its blocks as if it were the only one.
 */
#pragma once

#include "indexer/history/update.h"

typedef struct {
	GString *text;
	GArray *tags;
	guint32 lines;
} NewBlock;

typedef struct {
	VersionId id, base;
	CommitId commit;
	PathId path;
	FileInfo info;
	guint first_piece, piece_count; /* in the Weave's "pieces" */
} NewVersion;

typedef struct {
	BlockId block;
	Removal removal;
} NewRemoval;

typedef struct {
	BlockId first_block; /* of "blocks"; lower ids are of stored ones */
	GArray *blocks;	     /* of NewBlock */
	GArray *versions;    /* of NewVersion */
	GArray *pieces;	     /* of Piece, for all of the versions */
	GArray *removals;    /* of NewRemoval */
} Weave;

/*
 * Weaves one family's changes, which are in commit order, and measures those
 * that are shown. "stored" maps the ids of the stored versions that they build
 * on to Versions.
 */
Weave *weave_changes(const GPtrArray *changes, GHashTable *stored,
		     BlockId first_block, const Reader *reader, GError **error);
void weave_free(Weave *weave);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Weave, weave_free)

/* Adds to "ids" the versions whose lines weaving a change will need. */
void weave_list_inputs(const Change *change, Ids *ids);
