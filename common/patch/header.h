/*
 * common/patch/header.h - the lines that name a file in a diff
 */
#pragma once

#include "common/span.h"

#define CONTEXT_HUNK_RULE "***************"

/* What each kind of line says of the name; empty if there is no such line. */
typedef struct {
	Span git;		   /* diff --git */
	Span index, rcs;	   /* Index:, RCS file: */
	Span old_name, new_name;   /* --- and +++, or *** and --- */
	Span moved_from, moved_to; /* rename and copy */
	const char *end;	   /* of its last line */
} PatchHeader;

/* Whether "text" begins with the header of a file's changes. */
gboolean patch_header_parse(Span text, PatchHeader *header);

/* Makes PatchLine's two paths, for the caller to free. */
void patch_header_paths(const PatchHeader *header,
			const char *const *tree_folders, char **path,
			char **old_path);
