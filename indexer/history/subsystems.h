/*
 * indexer/history/subsystems.h - the files of a history, as SQL callers see
 * them
 */
#pragma once

#include "common/db/db.h"
#include "common/profile.h"

/* Gives the generation's new paths their text and, by the profile, subsystem.
 */
gboolean subsystems_assign(Db *db, guint32 generation, const Profile *profile,
			   GError **error);
