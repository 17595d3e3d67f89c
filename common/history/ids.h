/*
 * common/history/ids.h - the numbers that name things in one generation
 *
 * Each kind counts from 1, and 0 is none. A rebuild numbers them anew, so
 * nothing outside the generation may keep one.
 */
#pragma once

#include "common/db/ids.h"

typedef guint32 CommitId; /* greater than its parents' */
typedef guint32 PathId;
typedef guint32 VersionId;
typedef guint32 LineageId;
typedef guint32 BlockId;
