/*
 * common/profile.h - what is particular to one project
 *
 * A profile is a file under data/profiles, built into the programs. A key
 * that it lacks has the generic profile's value. Profiles and all that their
 * getters return live as long as the process, and any thread may use them.
 */
#pragma once

#include <glib.h>

#define PROFILE_GENERIC "generic"

typedef struct Profile Profile;

/* ANNALS_ERROR_NOT_FOUND lists the names that exist. */
const Profile *profile_get(const char *name, GError **error);

/* Every Profile, in the order of their names. */
const GPtrArray *profiles_all(void);

/* The profile whose [mail] lists match a list's name, else "fallback". */
const Profile *profile_claiming(const char *list, const Profile *fallback);

const char *profile_name(const Profile *profile);

/* NULL, FALSE or an empty list where the key is absent or empty. */
const char *profile_text(const Profile *profile, const char *group,
			 const char *key);
gboolean profile_flag(const Profile *profile, const char *group,
		      const char *key);
const char *const *profile_list(const Profile *profile, const char *group,
				const char *key);
const GRegex *profile_regex(const Profile *profile, const char *group,
			    const char *key);
