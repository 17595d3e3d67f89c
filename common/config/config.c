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

/* Objects of values: the configuration file's, and those of config_use(). */
static json_t *from_file, *in_use;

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
config_text_with(const json_t *own, const char *name)
{
	const Setting *setting = find_setting(name);
	const json_t *own_value = json_object_get(own, name);
	const char *value =
		own_value ? json_string_value(own_value) : g_getenv(name);

	g_assert(setting);
	if (!own_value && (!value || !*value))
		value = json_get_text(from_file, name);
	if (!value || !*value)
		return setting->fallback;
	return setting->type == SETTING_PATH ? expand_home(value) : value;
}

const char *
config_text(const char *name)
{
	return config_text_with(in_use, name);
}

void
config_use(json_t *own)
{
	json_decref(in_use);
	in_use = json_incref(own);
}

gint64
config_int(const char *name)
{
	const char *text = config_text(name);

	return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

gboolean
config_parse_bool(const char *text, gboolean *value)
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

double
config_real(const char *name)
{
	return g_ascii_strtod(config_text(name), NULL);
}

gboolean
config_is_true(const char *text)
{
	gboolean value;

	return text && config_parse_bool(text, &value) && value;
}

gboolean
config_bool(const char *name)
{
	return config_is_true(config_text(name));
}

static gboolean
is_in_range(const Setting *setting, const char *text)
{
	if (setting->type == SETTING_INT)
		return g_ascii_string_to_signed(text, 10, setting->min,
						setting->max, NULL, NULL);
	if (setting->type != SETTING_REAL)
		return TRUE;

	char *end = NULL;
	double value = g_ascii_strtod(text, &end);

	return !*end && value >= (double)setting->min &&
	       value <= (double)setting->max;
}

static gboolean
check_value(const Setting *setting, const char *text, GError **error)
{
	gboolean ignored;

	if (text && setting->type == SETTING_BOOL &&
	    !config_parse_bool(text, &ignored))
		return fail(error, ANNALS_ERROR_INVALID,
			    "invalid %s \"%s\": must be true or false",
			    setting->name, text);
	if (text && !is_in_range(setting, text))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"invalid %s \"%s\": must be a number from %" G_GINT64_FORMAT
			" to %" G_GINT64_FORMAT,
			setting->name, text, setting->min, setting->max);
	return TRUE;
}

static gboolean
is_comment(const char *text)
{
	return text[0] == '#' && (!text[1] || g_ascii_isspace(text[1]));
}

void
config_drop_comment(char *value)
{
	char *start = value + strspn(value, " \t");
	char *closing = *start && strchr("\"'", *start) ?
				strchr(start + 1, *start) :
				NULL;

	for (char *at = closing ? closing : value; *at; at++)
		if (g_ascii_isspace(*at) && is_comment(at + 1)) {
			*at = '\0';
			break;
		}
}

char *
config_unquote(char *value)
{
	gsize length = strlen(g_strstrip(value));

	if (length >= 2 && strchr("\"'", value[0]) &&
	    value[length - 1] == value[0])
		return g_strndup(value + 1, length - 2);
	return g_strdup(value);
}

/* Messages never quote the line, which may hold a password. */
static gboolean
read_line(json_t *values, char *line, GError **error)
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

	/* A key or a password may hold anything, and must never be cut. */
	if (!g_str_has_suffix(setting->name, "_KEY") &&
	    !strstr(equals, "password"))
		config_drop_comment(equals + 1);

	g_autofree char *value = config_unquote(equals + 1);
	if (*value)
		json_put_text(values, setting->name, value);
	else
		json_object_del(values, setting->name);
	return TRUE;
}

GStrv
config_read_lines(const char *path, GError **error)
{
	g_autofree char *text = NULL;
	gsize size;

	if (!g_file_get_contents(path, &text, &size, NULL))
		return fail_null(error, ANNALS_ERROR_INVALID,
				 "could not read configuration file \"%s\": %s",
				 path, g_strerror(errno));

	/* What follows a NUL, a key perhaps, would be lost in silence. */
	if (strlen(text) != size)
		return fail_null(
			error, ANNALS_ERROR_INVALID,
			"configuration file \"%s\" has NUL bytes, as UTF-16 does\n"
			"hint: Save it as UTF-8.",
			path);
	return g_regex_split_simple("\r\n?|\n", utf8_skip_bom(text),
				    G_REGEX_RAW, 0);
}

static json_t *
read_file(const char *path, GError **error)
{
	g_autoptr(json_t) values = json_object();
	g_auto(GStrv) lines = config_read_lines(path, error);

	if (!lines)
		return NULL;
	for (int i = 0; lines[i]; i++) {
		if (!read_line(values, g_strstrip(lines[i]), error)) {
			g_prefix_error(error, "%s:%d: ", path, i + 1);
			return NULL;
		}
	}
	return g_steal_pointer(&values);
}

static const char *
named_file(void)
{
	const char *named = expand_home(g_getenv("ANNALS_CONFIG"));

	return named && *named ? named : NULL;
}

static char *
file_path(void)
{
	return named_file() ? g_strdup(named_file()) :
			      g_build_filename(g_get_user_config_dir(),
					       "annals", "annals.conf", NULL);
}

gboolean
config_load(GError **error)
{
	g_autofree char *path = file_path();

	if ((named_file() || access(path, F_OK) == 0) &&
	    !(from_file = read_file(path, error)))
		return FALSE;
	for (const Setting *setting = settings; setting->name; setting++)
		if (!check_value(setting, config_text(setting->name), error))
			return FALSE;
	return TRUE;
}

char *
config_projects_folder(void)
{
	g_autofree char *path = file_path();
	g_autofree char *folder = g_path_get_dirname(path);

	return g_build_filename(folder, CONFIG_PROJECTS_FOLDER, NULL);
}

char *
config_project_file(const char *project)
{
	g_autofree char *folder = config_projects_folder();

	return g_strconcat(folder, "/", project, CONFIG_PROJECT_SUFFIX, NULL);
}

/* A file in a folder that is closed to us may hold a key, so it counts. */
static gboolean
may_exist(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	struct stat status;

	return lstat(path, &status) == 0 ||
	       (errno == EACCES && access(folder, F_OK) == 0);
}

static gboolean
check_own_value(const char *name, const char *text, GError **error)
{
	for (const char *const *glob = process_settings; *glob; glob++)
		if (g_pattern_match_simple(*glob, name))
			return fail(
				error, ANNALS_ERROR_INVALID,
				"%s cannot be set for one project\n"
				"hint: It applies to all of them. Set it in the configuration file or the environment.",
				name);
	return check_value(find_setting(name), text, error);
}

/*
 * With the default's database, a build would replace the default's history. A
 * branch is one repository's, and a list that two projects share must not be
 * answered twice. And a key must go only to the endpoint that it was given for.
 */
static gboolean
is_inherited(const char *project, const json_t *own, const char *name)
{
	static const char *const of_one_project[] = {
		"ANNALS_MAIN_BRANCH", "ANNALS_GITHUB_REPOSITORY",
		"ANNALS_GITHUB_CLONE_URL", "ANNALS_PUBLISH_POLICY", NULL
	};
	const char *key = strstr(name, "_API_KEY");

	if (g_str_has_suffix(name, "_DATABASE_URL") ||
	    g_strv_contains(of_one_project, name))
		return g_str_equal(project, PROJECT_DEFAULT);
	if (!key)
		return TRUE;

	g_autofree char *url =
		g_strdup_printf("%.*s_URL", (int)(key - name), name);
	return !json_object_get(own, url);
}

json_t *
config_read_project(const char *project, GError **error)
{
	g_autofree char *path = config_project_file(project);
	g_autoptr(json_t) own =
		may_exist(path) ? read_file(path, error) : json_object();

	for (const Setting *setting = settings; own && setting->name;
	     setting++) {
		const char *text = json_get_text(own, setting->name);

		if (!text && !is_inherited(project, own, setting->name))
			json_put(own, setting->name, json_null());
		if (text && !check_own_value(setting->name, text, error)) {
			g_prefix_error(error, "%s: ", path);
			return NULL;
		}
	}
	return g_steal_pointer(&own);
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
