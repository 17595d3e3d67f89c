#include "common/profile.h"

#include "common/error.h"
#include "common/resource.h"

#define FOLDER "data/profiles/"
#define SUFFIX ".ini"

typedef struct {
	char *text;
	GStrv list;
	GRegex *regex; /* compiled at its first use */
} Entry;

struct Profile {
	char *name;
	GHashTable *entries; /* by "group.key" */
};

static Entry *
entry_new(char *text)
{
	Entry *entry = g_new0(Entry, 1);

	entry->text = g_strstrip(text);
	entry->list = g_strsplit(text, ";", -1);
	for (char **item = entry->list; *item; item++)
		g_strstrip(*item);
	return entry;
}

static Profile *
profile_parse(const Resource *file)
{
	const char *name = file->path + strlen(FOLDER);
	g_autoptr(GKeyFile) keys = g_key_file_new();
	g_autoptr(GError) error = NULL;
	Profile *profile = g_new(Profile, 1);

	if (!g_key_file_load_from_data(keys, file->data, file->size,
				       G_KEY_FILE_NONE, &error))
		g_error("%s: %s", file->path, error->message);

	profile->name = g_strndup(name, strlen(name) - strlen(SUFFIX));
	profile->entries = g_hash_table_new(g_str_hash, g_str_equal);

	g_auto(GStrv) groups = g_key_file_get_groups(keys, NULL);
	for (char **group = groups; *group; group++) {
		g_auto(GStrv) names =
			g_key_file_get_keys(keys, *group, NULL, NULL);

		/* The raw value, so that a pattern keeps its backslashes. */
		for (char **key = names; *key; key++)
			g_hash_table_insert(
				profile->entries,
				g_strconcat(*group, ".", *key, NULL),
				entry_new(g_key_file_get_value(keys, *group,
							       *key, NULL)));
	}
	return profile;
}

const GPtrArray *
profiles_all(void)
{
	static GPtrArray *profiles;

	if (g_once_init_enter(&profiles)) {
		GPtrArray *found = g_ptr_array_new();

		for (const Resource *file = resources; file->path; file++)
			if (g_str_has_prefix(file->path, FOLDER))
				g_ptr_array_add(found, profile_parse(file));
		g_once_init_leave(&profiles, found);
	}
	return profiles;
}

const Profile *
profile_get(const char *name, GError **error)
{
	const GPtrArray *profiles = profiles_all();

	for (guint i = 0; i < profiles->len; i++)
		if (!g_ascii_strcasecmp(profile_name(profiles->pdata[i]), name))
			return profiles->pdata[i];

	g_autoptr(GString) names = g_string_new(NULL);

	for (guint i = 0; i < profiles->len; i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "",
				       profile_name(profiles->pdata[i]));
	return fail_null(error, ANNALS_ERROR_NOT_FOUND,
			 "unknown profile \"%s\"\nhint: Use one of: %s.", name,
			 names->str);
}

const char *
profile_name(const Profile *profile)
{
	return profile->name;
}

static Entry *
entry_find(const Profile *profile, const char *group, const char *key)
{
	g_autofree char *name = g_strconcat(group, ".", key, NULL);
	Entry *entry = g_hash_table_lookup(profile->entries, name);

	if (!entry)
		entry = g_hash_table_lookup(
			profile_get(PROFILE_GENERIC, NULL)->entries, name);
	return entry && *entry->text ? entry : NULL;
}

const char *
profile_text(const Profile *profile, const char *group, const char *key)
{
	const Entry *entry = entry_find(profile, group, key);

	return entry ? entry->text : NULL;
}

gboolean
profile_flag(const Profile *profile, const char *group, const char *key)
{
	return g_strcmp0(profile_text(profile, group, key), "true") == 0;
}

const char *const *
profile_list(const Profile *profile, const char *group, const char *key)
{
	static const char *const empty[] = { NULL };
	const Entry *entry = entry_find(profile, group, key);

	return entry ? (const char *const *)entry->list : empty;
}

const GRegex *
profile_regex(const Profile *profile, const char *group, const char *key)
{
	Entry *entry = entry_find(profile, group, key);

	if (!entry)
		return NULL;
	if (g_once_init_enter(&entry->regex)) {
		g_autoptr(GError) error = NULL;
		GRegex *regex = g_regex_new(
			entry->text, G_REGEX_CASELESS | G_REGEX_RAW, 0, &error);

		if (!regex)
			g_error("profile %s: %s", profile->name,
				error->message);
		g_once_init_leave(&entry->regex, regex);
	}
	return entry->regex;
}

const Profile *
profile_claiming(const char *list, const Profile *fallback)
{
	const GPtrArray *profiles = profiles_all();
	const Profile *claimant = fallback;

	for (guint i = 0; i < profiles->len; i++) {
		const Profile *profile = profiles->pdata[i];
		const GRegex *lists = profile_regex(profile, "mail", "lists");

		if (lists && g_regex_match(lists, list, 0, NULL))
			claimant = profile;
	}
	return claimant;
}
