/*
 * query/sql/names.h - the functions and relations that callers may not use
 *
 * A name is the last part of a qualified one, as the parser spells it.
 */
#pragma once

#include <glib.h>

/* These fail with ANNALS_ERROR_INVALID and the reason. */
gboolean sql_check_function(const char *name, GError **error);
gboolean sql_check_relation(const char *name, GError **error);
