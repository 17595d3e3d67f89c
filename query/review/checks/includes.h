/*
 * query/review/checks/includes.h - which file of a tree sees which
 *
 * The compiler's search path is not known. So an #include may mean any file
 * whose path ends as it does, or the ".in" file that one is made from.
 */
#pragma once

#include "query/review/checks/units.h"

/* Whether a line includes a header that the tree does not have. */
gboolean line_includes_library(Span line, const Tree *tree);

/* Whether one file has an #include of the other. */
gboolean unit_includes(const Unit *unit, const Unit *other);

/*
 * Follows a file's #includes through the base's headers. Sets *is_apart if they
 * lead to a library's header, and not to that other file.
 */
gboolean unit_is_apart(const Units *units, const Unit *unit, const Unit *other,
		       gboolean *is_apart, GError **error);
