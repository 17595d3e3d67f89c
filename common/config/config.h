/*
 * common/config/config.h - the ANNALS_* settings
 *
 * Each is declared in settings.c. Its value comes from the environment, else
 * the configuration file, else its default; an empty value is no value. The
 * programs check them all as they start, so reading one cannot fail.
 *
 * A project may have a file of its own, whose values come before all those.
 */
#pragma once

#include "common/json/fields.h"

/* The project that is meant where none is named. */
#define PROJECT_DEFAULT "default"

/* Beside the configuration file, and in the data folder. */
#define CONFIG_PROJECTS_FOLDER "projects"
#define CONFIG_PROJECT_SUFFIX ".conf"

typedef enum {
	SETTING_TEXT,
	SETTING_PATH, /* a text in which a leading "~/" is the home folder */
	SETTING_INT,
	SETTING_REAL,
	SETTING_BOOL,
} SettingType;

typedef struct {
	const char *name;
	SettingType type;
	const char *fallback; /* or NULL */
	gint64 min, max;
} Setting;

/* Ends with { 0 }. */
extern const Setting settings[];

/* Globs for those that a project cannot have for itself. Ends with NULL. */
extern const char *const process_settings[];

/* Reads the file and checks every value. Call it before starting threads. */
gboolean config_load(GError **error);

/* By full name, as "ANNALS_CACHE_MB". NULL, 0 or FALSE without a value. */
const char *config_text(const char *name);
gint64 config_int(const char *name);
double config_real(const char *name);
gboolean config_bool(const char *name);

/* Reads a boolean setting's text, which may be NULL. */
gboolean config_is_true(const char *text);

/* As that, but it returns whether the text is a word for true or false. */
gboolean config_parse_bool(const char *text, gboolean *value);

/* A settings file's lines, whatever ends them, without a byte order mark. */
GStrv config_read_lines(const char *path, GError **error);

/* A "#" within quotes, or without a space on each side, is no comment. */
void config_drop_comment(char *value);

/* Strips the value, and returns a copy without the quotes around it. */
char *config_unquote(char *value);

/* The folder of the projects' files, and one's path. The caller frees them. */
char *config_projects_folder(void);
char *config_project_file(const char *project);

/*
 * Reads and checks a project's file, which need not exist. Returns a new object
 * of its own settings, in which null stands for one that it must not inherit.
 * The caller has checked the name.
 */
json_t *config_read_project(const char *project, GError **error);

/* As config_text(), for the project that has those settings. */
const char *config_text_with(const json_t *own, const char *name);

/*
 * For a process that works on one project at a time: from now on, config_text()
 * and its kin give that project's values. No other thread may be running.
 */
void config_use(json_t *own);

/* The absolute path of the data folder, which may not exist yet. */
const char *config_data_dir(void);

/* Creates that folder if it is missing. */
gboolean config_make_data_dir(GError **error);
