/*
 * query/mail/roster.h - finding authors by name
 */
#pragma once

#include "query/mail/scope.h"

/* The limit of an argument that names an author: far above any real name. */
#define MAX_AUTHOR_BYTES 1000

/* An author, as of a scope's end. The strings belong to the Roster. */
typedef struct {
	guint32 id;
	const char *name;
	gint64 messages, first_seen, last_seen;
	double score;		/* how well a name matches, up to 1 */
	int first_row, end_row; /* of their names, the commonest first */
} Person;

typedef struct {
	PGresult *names;
	GArray *people; /* Person */
} Roster;

enum {
	ROSTER_NAME = 1,
	ROSTER_COUNT
};

/* That author, with merges followed; or nobody. */
Roster *roster_load(Db *db, const MailScope *scope, guint32 author,
		    GError **error);

/* The people with a name like "query", the best match first. */
Roster *roster_find(ToolCall *call, const MailScope *scope, const char *query,
		    GError **error);
void roster_free(Roster *roster);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Roster, roster_free)

/*
 * Sets *id to the author that an argument names, by id or by name, or to 0 if
 * the call lacks the argument. An ambiguous name is an error that lists rivals.
 */
gboolean roster_read_author(ToolCall *call, const MailScope *scope,
			    const char *argument, guint32 *id, GError **error);
