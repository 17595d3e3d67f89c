/*
 * query/code/pairing.h - which old statement a changed one was
 */
#pragma once

#include "common/bitset.h"
#include "query/code/changes.h"
#include "query/code/statements.h"

/* Two versions of a file. Either may be absent, and then has no statements. */
typedef struct {
	VersionId old_version;
	FileDiff diff;
	Statements old, new;
	Bitset *removed, *added; /* lines of the old and of the new */
	Hunk *places; /* by new line: its hunk, or if unchanged just itself */
} Pairing;

Pairing *pairing_load(Store *store, VersionId old, VersionId new,
		      const char *path, GError **error);
void pairing_free(Pairing *pairing);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pairing, pairing_free)

/* Whether the diff adds any line of a new statement. */
gboolean pairing_changes(const Pairing *pairing, guint32 index);

/* The old lines that stood where a new statement does. */
Span pairing_old_text(const Pairing *pairing, guint32 index);

/* An old statement, with a score that is higher for a surer match. */
typedef struct {
	guint32 index; /* or NO_STATEMENT */
	guint score;
} Match;

/* Among the statements that stood in the new one's place. */
Match pairing_match_in_place(const Pairing *pairing, guint32 index);

/*
 * Among all that "from" lost, for a new statement of "to", which may be the
 * same file. That takes more likeness, or neighbours that moved along.
 */
Match pairing_match_moved(const Pairing *from, const Pairing *to,
			  guint32 index);
