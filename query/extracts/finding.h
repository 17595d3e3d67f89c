/*
 * query/extracts/finding.h - which extracts answer a query
 */
#pragma once

#include "query/mail/meaning.h"

/* A tsquery that any word of the text satisfies. */
#define SQL_ANY_WORD(text)                                                     \
	"CAST(replace(plainto_tsquery('english', " text                        \
	")::text, ' & ', ' | ') AS tsquery)"

typedef struct {
	const char *text;
	const Mode *mode;
	gint64 until;
	const char *kind; /* NULL for all */
	guint32 author;	  /* unless 0: only positions, and only theirs */
	GStrv paths;	  /* files, folders or globs; may be empty */

	/*
	 * Whether the paths are a filter. Otherwise they are a further ranking,
	 * and positions are also found by what they are about.
	 */
	gboolean needs_paths;
} ExtractQuery;

typedef struct {
	const char *kind;
	gint64 id;
	double score;
	gboolean by_topic, by_paths;
} Found;

/* The best first. */
GArray *extracts_find(Db *db, const ExtractQuery *query, GError **error);
