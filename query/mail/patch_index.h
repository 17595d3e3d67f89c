/*
 * query/mail/patch_index.h - reading the trigram index of patches
 */
#pragma once

#include "common/db/ids.h"
#include "common/postings/trigram.h"

/* The messages whose patches may satisfy the query, in no order. */
Ids *patch_index_select(Db *db, const TrigramQuery *query, GError **error);
