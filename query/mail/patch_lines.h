/*
 * query/mail/patch_lines.h - the lines of stored patches
 */
#pragma once

#include "common/db/db.h"
#include "common/patch/patch.h"

/* Borrows the row's text. */
static inline PatchReader
stored_patch_reader(const PGresult *rows, int row, int column)
{
	return patch_reader((Span){ db_get_text(rows, row, column),
				    (gsize)PQgetlength(rows, row, column) },
			    NULL);
}
