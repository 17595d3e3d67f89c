/*
 * query/am/version.h - which version of a series to apply, and which parts
 */
#pragma once

#include "query/mail/scope.h"

#define AM_MAX_MIB 16

/* The version that the named message belongs to, rather than the newest. */
#define AM_THIS_VERSION "this"

typedef struct {
	const char *message_id; /* of a post or a reply; or a series_id */

	/* Each may be NULL. */
	const char *filename; /* picks among a message's variants */
	const char *version;  /* "3", "v3" or AM_THIS_VERSION */
	const char *parts;    /* "1,3-5" */
} AmChoice;

typedef struct {
	guint32 patch, message;
	guint number; /* the 2 of [PATCH 2/5], or else its place */
} AmPart;

/*
 * The AmParts, in the order to apply them. It fails if one that is wanted is
 * not stored. The call gets a note if they are of another version than the
 * named message, or for another repository.
 */
GArray *am_choose(ToolCall *call, const AmChoice *choice, GError **error);
