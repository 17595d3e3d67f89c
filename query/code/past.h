/*
 * query/code/past.h - the lines that match in any commit of a range
 */
#pragma once

#include "query/code/filter.h"
#include "query/code/scan.h"

/* One instance of a matching line. */
typedef struct {
	guint64 text_hash;
	Instance instance;
	CommitId commit; /* that added it, at this path and line */
	PathId path;
	guint32 line; /* from 0 */
	gboolean in_range;
} Sighting;

/* One text at one path. */
typedef struct {
	const Sighting *first; /* the earliest of its instances in the range */
	const char *path;
	guint32 times; /* how many of them there are */
} PastLine;

typedef struct {
	GArray *sightings; /* by text, then path; those outside the range too */
	GArray *lines;	   /* of PastLine: by path, then oldest first */
	guint files;
} Past;

/*
 * Like git log --follow, it takes the files that the filter chooses under their
 * earlier names too. Afterwards, scanner->cut_short says whether some lines are
 * missing.
 */
Past *past_search(Scanner *scanner, const Matcher *matcher, const Range *range,
		  const PathFilter *filter, GError **error);
void past_free(Past *past);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Past, past_free)

/* Loads the blocks that hold "count" lines, for block_set_line(). */
gboolean past_load_texts(Store *store, const PastLine *lines, guint count,
			 BlockSet *blocks, GError **error);

/* Every Sighting of a line's text, whatever its path. They are consecutive. */
const Sighting *past_same_text(const Past *past, const PastLine *line,
			       guint *count);
