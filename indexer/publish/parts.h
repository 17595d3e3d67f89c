/*
 * indexer/publish/parts.h - where in a version's patches a finding's line is
 */
#pragma once

#include "common/patch/parsed.h"
#include "indexer/publish/channel.h"

typedef struct {
	PGresult *rows;
	GPtrArray *patches; /* a ParsedPatch for each row */
} Parts;

typedef struct {
	guint part; /* from 1; 0 if no patch shows the line */
	const char *subject;
	const PatchHunk *hunk;
	guint line; /* its index in the hunk */
} Place;

gboolean parts_load(Parts *parts, const Publication *item, GError **error);
void parts_clear(Parts *parts);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parts, parts_clear)

/*
 * A finding's line is counted after the last patch. Its place is in the patch
 * that added it, or else in the last that has it as context.
 */
Place parts_locate(const Parts *parts, const json_t *finding);
