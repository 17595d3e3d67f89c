/*
 * indexer/extracts/release.h - the release that a feature is for
 */
#pragma once

#include "common/profile.h"

/*
 * The name that a major release shipped under, for the caller to free. NULL,
 * with the reason in *why, if "given" is none that a thread which ended at that
 * time could mean.
 */
char *release_name(const Profile *profile, const char *given, gint64 ended,
		   const char **why);
