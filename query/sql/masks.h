/*
 * query/sql/masks.h - what the operator hides in the results of callers' SQL
 *
 * The rules are in the file that ANNALS_MASK_RULES names: see docs/sql.md. They
 * live as long as the process, and any thread may use them.
 */
#pragma once

#include "common/project/project.h"

typedef struct Masks Masks;

typedef enum {
	MASK_UNCHANGED,
	MASK_CHANGED,
	MASK_NULL, /* the cell is to be shown as NULL */
} MaskOutcome;

/* Reads a project's at the first call. An error names the file and the line. */
const Masks *masks_get(const Project *project, GError **error);

/* The rules that concern a column, for the caller to g_ptr_array_unref(). */
GPtrArray *masks_for_column(const Masks *masks, const char *name);

/* Changes a cell in place. */
MaskOutcome masks_apply(const GPtrArray *rules, GString *cell);

/* For text that belongs to no column: applies every rule about content. */
void masks_apply_to_message(const Masks *masks, GString *text);
