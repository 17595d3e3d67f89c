/*
 * query/review/checks/suspect.h - a name whose uses a series may have broken
 */
#pragma once

#include "query/review/checks/checks.h"
#include "query/review/checks/units.h"

/* A definition, and the file that has it. */
typedef struct {
	const Unit *unit;
	const Definition *definition;
} Site;

typedef struct {
	const Unit *unit;
	const Mention *mention;
} Use;

typedef struct {
	const Review *review;
	const Units *units;
	Site old;	     /* the definition that made it suspect */
	gboolean is_deleted; /* the file that had it */
	const char *name;
	Namespace space;
	GArray *before, *after; /* of Site: all the name's definitions */

	/* Of Use: those that now lack a definition, or do not fit theirs. */
	GArray *undefined, *misfits;
	Site changed; /* what the first misfit does not fit */
} Suspect;

static inline Arguments
site_arguments(Site site)
{
	return definition_arguments(unit_code(site.unit), site.definition);
}

/*
 * Adds a Finding for its "undefined" uses, and one for its "misfits". "files"
 * are the Units that have the name.
 */
gboolean suspect_report(const Suspect *suspect, const GPtrArray *files,
			Findings *findings, GError **error);
