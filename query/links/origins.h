/*
 * query/links/origins.h - the trees in which a posted patch's lines are sought
 */
#pragma once

#include "query/patch/original.h"

/* It never fails: without a history, a patch is given as it was stored. */
Origins origins_open(Db *db, gint64 sent_at, gint64 until);
