/*
 * query/code/edits.h - how one statement became another, term by term
 */
#pragma once

#include "query/code/statements.h"

typedef enum {
	EDIT_LAYOUT,   /* braces, or the comma after a last item */
	EDIT_NAME,     /* one name for another */
	EDIT_TYPE,     /* in a declaration or a cast */
	EDIT_ARGUMENT, /* whole arguments or parameters, added or dropped */
	EDIT_LOGIC,    /* with an operator, a constant or a keyword */
	EDIT_OTHER,
	EDIT_IDIOM, /* see Comparison */
} EditKind;

typedef struct {
	EditKind kind;
	char *key;   /* equal for the same edit made elsewhere */
	Span anchor; /* a word that such a place has too; may be empty */
	gboolean anchor_is_old;	 /* it had the word before, rather than after */
	gboolean is_declaration; /* of the name, or of the parameter */
	gboolean is_callee;	 /* for EDIT_NAME: arguments follow it */
	Span old_name;		 /* for EDIT_NAME */
	guint32 first_line, last_line; /* in the new file */
} Edit;

typedef struct {
	GArray *edits;
	gboolean is_prose;

	/*
	 * The one word that code gained, if it lost few: the same operands,
	 * said in a new way. So "(T *) alloc(sizeof(T))" became "alloc_one(T)".
	 * The edits differ from place to place, but this does not. It may be
	 * empty.
	 */
	Span idiom;

	/* Of one new line: where most of it was, and how much of it is old. */
	guint32 old_line;
	guint kept_percent;
} Comparison;

/*
 * Compares two statements, for the sake of the new "line". Code has the edits
 * of the whole statement. Prose is read together with the lines around it,
 * since rewrapping moves words among them, and has only the edits of that line.
 */
void comparison_init(Comparison *comparison, const Statements *old,
		     guint32 old_index, const Statements *new, guint32 line);
void comparison_clear(Comparison *comparison);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_clear)
