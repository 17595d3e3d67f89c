/*
 * common/db/connect.h - opening connections
 *
 * A "URL" is anything that libpq takes for one. No error quotes a password.
 */
#pragma once

#include "common/db/db.h"

/* The server's notices are dropped. Fails with ANNALS_ERROR_UNAVAILABLE. */
Db *db_connect(const char *url, GError **error);

/* One of a URL's options, for the caller to free; NULL if it has none. */
char *db_url_get(const char *url, const char *key);

/* A new URL with one option changed, or left out if "value" is NULL. */
char *db_url_set(const char *url, const char *key, const char *value);

/*
 * Whether the URL, or else the environment, names a certificate, key or
 * password file by a relative path.
 */
gboolean db_url_needs_working_folder(const char *url);

/* Fails, naming the setting that it came from, if the URL does not parse. */
gboolean db_url_check(const char *url, const char *setting, GError **error);
