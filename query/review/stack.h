/*
 * query/review/stack.h - the patches that "patch:ID" stands for
 */
#pragma once

#include "common/bitset.h"
#include "query/links/patches.h"

/* Of one stack, prerequisites included. Their text may have MAX_DIFF_BYTES. */
#define MAX_STACK_PATCHES 1000

/* The parts of one version of a series. */
typedef struct {
	guint32 message;
	Ids *ids;
	Ids *foreign;	  /* those that "link" takes for another repository's */
	guint wanted;	  /* so many of them, up to the message's own */
	gboolean has_own; /* otherwise the message stands for them all */
	gint64 bytes;
} Parts;

typedef struct {
	ToolCall *call;
	MailScope scope;
	Parts parts;

	/* stack_load() sets these. */
	char *message_id;
	char *subject;	   /* of the cover letter, or else the first part */
	gint64 sent_at;	   /* likewise */
	char *base_commit; /* as the series names it; or NULL */

	/* The prerequisites' Patches, and then all of the series' own. */
	GPtrArray *patches;
	guint prerequisites, wanted; /* the second counts the first too */
	GPtrArray *landings; /* for each prerequisite, the Ids of its commits */
	GPtrArray *notes;
} Stack;

/*
 * Finds the parts, without reading them. With "whole", any part stands for all.
 * Fails if one is missing, or if they are too large.
 */
gboolean stack_find(Stack *stack, ToolCall *call, const char *message_id,
		    gboolean whole, GError **error);

/* Takes some parts of the version that a message stands for. */
gboolean stack_choose(Stack *stack, ToolCall *call, guint32 message,
		      const Ids *parts, GError **error);

/*
 * Fails if the message's own patch is for another repository. Other such parts
 * only get a note, as does a prerequisite that is not stored.
 */
gboolean stack_load(Stack *stack, Store *store, GError **error);
void stack_clear(Stack *stack);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stack, stack_clear)

/* Adds a sentence to its notes. */
void stack_note(Stack *stack, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether a patch is a prerequisite that one of those commits brought in. */
gboolean stack_has_landed(const Stack *stack, guint index,
			  const Bitset *commits);
