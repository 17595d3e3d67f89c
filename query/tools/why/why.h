/*
 * query/tools/why/why.h - the parts of the why tool
 */
#pragma once

#include "query/code/trail.h"
#include "query/tools/shared/target.h"

/* Where a line of code is cut that is only shown to be recognised. */
#define MAX_ECHOED_CHARS 200

/* What one call asks about. */
typedef struct {
	ToolCall *call;
	Store *store;
	const Target *target;
	const Slice *slice; /* with the tags of its origins */
	const GPtrArray *passed;
	Trail *trail;
	Ids *described; /* the commits that the page has in full, sorted */
} Inquiry;

/* commit.c: adds a line to ranges, after all that they have. */
void ranges_add_line(json_t *ranges, gint64 line);

/* Adds "lines", as ranges: those of "tags" that name the commit. */
void commit_put_lines(json_t *object, const Inquiry *inquiry, const Slice *tags,
		      CommitId commit);

/*
 * Adds its message, its posts, the reviews of those lines, and its aftermath.
 */
gboolean commit_put_story(json_t *object, const Inquiry *inquiry,
			  const Slice *tags, const Commit *commit,
			  GError **error);

/* Of that, only the reviews. */
gboolean commit_put_comments(json_t *object, const Inquiry *inquiry,
			     const Slice *tags, const Commit *commit,
			     GError **error);

/* earlier.c: adds "mechanical", "earlier" and what goes with them. */
gboolean origin_put_earlier(json_t *origin, const Inquiry *inquiry,
			    CommitId commit, GError **error);

/* The item of "earlier" that "explained_by" names, or NULL. */
json_t *origin_explanation(const json_t *origin);

/* patches.c: adds "patches", for a target in a posted series. */
gboolean patches_put(json_t *result, const Inquiry *inquiry, GError **error);

/* fit.c: drops what says the least, and counts that in "omitted". */
void origin_fit(json_t *origin);
void count_omitted(json_t *commit, const char *key);

/* print.c */
void why_print(Printer *out, const json_t *args, const json_t *result);
