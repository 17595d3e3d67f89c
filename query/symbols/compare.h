/*
 * query/symbols/compare.h - the definitions that differ between two trees
 *
 * Each changed file is added with its two outlines. At the end, what some lost
 * is paired with what others gained, as a move or a rename. No outline is kept,
 * so thousands of files can be compared.
 */
#pragma once

#include "query/symbols/outline.h"

/* A definition on one side. Its strings last as long as the DefinitionDiff. */
typedef struct {
	const char *path, *name;
	const char *scope; /* may be empty */
	const char *signature;
	DefinitionKind kind;
	guint32 line; /* its first, from 0 */

	/* What it is recognised by under another name. */
	const char *before, *after; /* the names of its neighbours */
	GArray *token_pairs;
} DefinitionSide;

/* One side is NULL for a definition that was added or removed. */
typedef struct {
	const DefinitionSide *old, *new;
} DefinitionChange;

/* The first of these that is true of a change. */
typedef enum {
	DEFINITION_ADDED,
	DEFINITION_REMOVED,
	DEFINITION_RENAMED,
	DEFINITION_MOVED, /* to another file */
	DEFINITION_CHANGED,
} DefinitionStatus;

extern const char *const definition_status_names[];

DefinitionStatus definition_status(const DefinitionChange *change);

/* Whether it has two signatures, which differ in more than their spaces. */
gboolean signature_changed(const DefinitionChange *change);

typedef struct DefinitionDiff DefinitionDiff;

/* "kinds" has a bit for each DefinitionKind that is to be compared. */
DefinitionDiff *definition_diff_new(guint kinds);
void definition_diff_free(DefinitionDiff *diff);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DefinitionDiff, definition_diff_free)

/* An outline is NULL, or empty, where there is no file. */
void definition_diff_add(DefinitionDiff *diff, const char *old_path,
			 const Outline *old, const char *path,
			 const Outline *new);

/*
 * Lends a DefinitionChange for each definition whose text differs, by path and
 * line. Nothing may be added afterwards.
 */
const GArray *definition_diff_finish(DefinitionDiff *diff);
