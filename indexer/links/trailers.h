/*
 * indexer/links/trailers.h - the mail that a commit message names
 */
#pragma once

#include "common/profile.h"

/*
 * The Message-IDs in the profile's link trailers, once each and in order. The
 * caller unrefs the array.
 */
GPtrArray *trailers_message_ids(const Profile *profile, const char *message);
