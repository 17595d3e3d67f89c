/*
 * query/code/release.h - the commits that are new in a release
 */
#pragma once

#include "query/code/revision.h"

/*
 * The commits of "A..B", or those that a lone revision has and the release
 * before it lacks. They come newest first, without merges. Sets *previous to
 * that release, or to NULL if there is none or the spelling has both ends.
 */
Ids *release_commits(Store *store, const char *spelling, const Ref **previous,
		     GError **error);
