/*
 * query/code/place.h - from what a caller writes to files
 *
 * A path starts at the top of the tree. /branch/NAME/, /tag/NAME/ and
 * /commit/REVISION/ before it name the tree; any other absolute path is taken
 * to lead into a checkout, and is cut down to the part that the tree has.
 */
#pragma once

#include "common/history/tree.h"
#include "query/code/revision.h"

typedef struct {
	Revision revision;
	Tree *tree;
	char *path; /* with no slash at either end; "" is the top */
} Place;

/* "version" counts unless the path names a tree. The path need not exist. */
gboolean place_resolve(Store *store, const char *version, const char *path,
		       Place *place, GError **error);
void place_clear(Place *place);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, place_clear)

/* Whether a file or a folder is there. */
gboolean tree_has(const Tree *tree, const char *path);

/*
 * Sets ANNALS_ERROR_NOT_FOUND, with the likeliest path as a hint; returns
 * FALSE.
 */
gboolean place_missing(const Store *store, const Place *place, GError **error);

/* The file there, or NULL with an error that says what is there instead. */
const TreeEntry *place_file(const Store *store, const Place *place,
			    GError **error);
