/*
 * common/config/config.c - settings from the environment and a file
 *
 * The file has NAME=value lines, so systemd's EnvironmentFile reads it too.
 */
#include "common/config/config.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "common/text/nearest.h"
#include "common/text/utf8.h"

static GHashTable *from_file;

static const Setting *
find_setting(const char *name)
{
	for (const Setting *setting = settings; setting->name; setting++)
		if (g_str_equal(setting->name, name))
			return setting;
	return NULL;
}

/* No shell has seen a value from a file, or from an MCP client's settings. */
static const char *
expand_home(const char *path)
{
	if (!path || !g_str_has_prefix(path, "~/"))
		return path;

	g_autofree char *whole = g_strconcat(g_get_home_dir(), path + 1, NULL);

	return g_intern_string(whole);
}

const char *
config_text(const char *name)
{
	const Setting *setting = find_setting(name);
	const char *value = g_getenv(name);

	g_assert(setting);
	if ((!value || !*value) && from_file)
		value = g_hash_table_lookup(from_file, name);
	if (!value || !*value)
		return setting->fallback;
	return setting->type == SETTING_PATH ? expand_home(value) : value;
}

gint64
config_int(const char *name)
{
	const char *text = config_text(name);

	return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

static gboolean
parse_bool(const char *text, gboolean *value)
{
	static const char *const words[] = { "false", "true", "no", "yes",
					     "off",   "on",   "0",  "1" };

	for (gsize i = 0; i < G_N_ELEMENTS(words); i++) {
		if (g_ascii_strcasecmp(text, words[i]) == 0) {
			*value = i % 2 == 1;
			return TRUE;
		}
	}
	return FALSE;
}

gboolean
config_bool(const char *name)
{
	const char *text = config_text(name);
	gboolean value;

	return text && parse_bool(text, &value) && value;
}

static gboolean
check_value(const Setting *setting, GError **error)
{
	const char *text = config_text(setting->name);
	gboolean ignored;

	if (text && setting->type == SETTING_BOOL &&
	    !parse_bool(text, &ignored))
		return fail(error, ANNALS_ERROR_INVALID,
			    "invalid %s \"%s\": must be true or false",
			    setting->name, text);
	if (text && setting->type == SETTING_INT &&
	    !g_ascii_string_to_signed(text, 10, setting->min, setting->max,
				      NULL, NULL))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"invalid %s \"%s\": must be a number from %" G_GINT64_FORMAT
			" to %" G_GINT64_FORMAT,
			setting->name, text, setting->min, setting->max);
	return TRUE;
}

static char *
unquote(const char *value)
{
	gsize length = strlen(value);

	if (length >= 2 && strchr("\"'", value[0]) &&
	    value[length - 1] == value[0])
		return g_strndup(value + 1, length - 2);
	return g_strdup(value);
}

/* Messages never quote the line, which may hold a password. */
static gboolean
read_line(char *line, GError **error)
{
	char *equals = strchr(line, '=');

	if (line[0] == '\0' || line[0] == '#')
		return TRUE;
	if (!equals || strcspn(line, ":/@") < (gsize)(equals - line))
		return fail(error, ANNALS_ERROR_INVALID,
			    "expected NAME=value or a # comment");
	*equals = '\0';

	const Setting *setting = find_setting(g_strchomp(line));
	if (!setting) {
		Nearest nearest = { .wanted = line };

		for (setting = settings; setting->name; setting++)
			nearest_offer(&nearest, setting->name);
		return fail(error, ANNALS_ERROR_INVALID,
			    "unknown setting \"%s\"\n"
			    "hint: The nearest one is %s.",
			    line, nearest.best);
	}
	g_hash_table_insert(from_file, (char *)setting->name,
			    unquote(g_strchug(equals + 1)));
	return TRUE;
}

static gboolean
read_file(GError **error)
{
	const char *named = expand_home(g_getenv("ANNALS_CONFIG"));
	gboolean is_named = named && *named;
	g_autofree char *path =
		is_named ? g_strdup(named) :
			   g_build_filename(g_get_user_config_dir(), "annals",
					    "annals.conf", NULL);
	g_autofree char *text = NULL;

	if (!is_named && access(path, F_OK) != 0)
		return TRUE;
	if (!g_file_get_contents(path, &text, NULL, NULL))
		return fail(error, ANNALS_ERROR_INVALID,
			    "could not read configuration file \"%s\": %s",
			    path, g_strerror(errno));

	g_auto(GStrv) lines = g_regex_split_simple(
		"\r\n?|\n", utf8_skip_bom(text), G_REGEX_RAW, 0);

	from_file =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	for (int i = 0; lines[i]; i++) {
		if (!read_line(g_strstrip(lines[i]), error)) {
			g_prefix_error(error, "%s:%d: ", path, i + 1);
			return FALSE;
		}
	}
	return TRUE;
}

gboolean
config_load(GError **error)
{
	if (!read_file(error))
		return FALSE;
	for (const Setting *setting = settings; setting->name; setting++)
		if (!check_value(setting, error))
			return FALSE;
	return TRUE;
}

const char *
config_data_dir(void)
{
	static char *path;

	if (g_once_init_enter(&path)) {
		const char *given = config_text("ANNALS_DATA_DIR");

		g_once_init_leave(
			&path, given ? g_canonicalize_filename(given, NULL) :
				       g_build_filename(g_get_user_data_dir(),
							"annals", NULL));
	}
	return path;
}

gboolean
config_make_data_dir(GError **error)
{
	/* Under root, PostgreSQL is another user, who must pass through. */
	int mode = geteuid() == 0 ? 0711 : 0700;

	if (g_mkdir_with_parents(config_data_dir(), mode) == 0)
		return TRUE;
	return fail(error, ANNALS_ERROR_SYSTEM,
		    "could not create data folder \"%s\": %s\n"
		    "hint: Set ANNALS_DATA_DIR to a folder that you can write.",
		    config_data_dir(), g_strerror(errno));
}
