/*
 * indexer/status.h - the sections of "annals-index status"
 *
 * Each part of the indexer reports on itself, and is listed in
 * indexer/commands/status.c.
 */
#pragma once

#include "common/db/db.h"
#include "common/json/fields.h"

/*
 * Returns an object, or JSON's null if nothing is loaded. People see the same
 * fields, indented; one whose name ends in "bytes" is shown as a size.
 */
typedef json_t *StatusFunc(Db *db, GError **error);
