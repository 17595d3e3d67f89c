/*
 * query/code/definition.h - where a name is defined
 *
 * This goes by the layout that hand-written code keeps to, not by parsing: it
 * must work on any revision, in C with any macros, and in the Perl, Python,
 * shell and SQL that such projects carry.
 */
#pragma once

#include "common/text/lines.h"

typedef enum {
	DEFINES_FUNCTION,
	DEFINES_MACRO,
	DEFINES_TYPE,
	DEFINES_VARIABLE,
} DefinitionKind;

typedef struct {
	DefinitionKind kind;
	Span name;
	guint32 start, end; /* its lines, from 0; "end" is past the last */
} Definition;

/* Whether line "index" is the one that names a definition. */
gboolean definition_at(const Lines *lines, guint32 index,
		       Definition *definition);

/* Of those with that name, the first of the kind listed first above. */
gboolean definition_find(const Lines *lines, const char *name,
			 Definition *definition);
