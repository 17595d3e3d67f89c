/*
 * common/config/config.h - the ANNALS_* settings
 *
 * Each is declared in settings.c. Its value comes from the environment, else
 * the configuration file, else its default; an empty value is no value. The
 * programs check them all as they start, so reading one cannot fail.
 */
#pragma once

#include <glib.h>

typedef enum {
	SETTING_TEXT,
	SETTING_PATH, /* a text in which a leading "~/" is the home folder */
	SETTING_INT,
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

/* Reads the file and checks every value. Call it before starting threads. */
gboolean config_load(GError **error);

/* By full name, as "ANNALS_CACHE_MB". NULL, 0 or FALSE without a value. */
const char *config_text(const char *name);
gint64 config_int(const char *name);
gboolean config_bool(const char *name);

/* The absolute path of the data folder, which may not exist yet. */
const char *config_data_dir(void);

/* Creates that folder if it is missing. */
gboolean config_make_data_dir(GError **error);
