/*
 * query/sql/rule_file.h - the syntax of a file of mask rules
 *
 *	[name]
 *	key = value	# a comment
 *
 * A misread rule masks nothing, and nobody notices. So what could be meant in
 * two ways is refused. GKeyFile does not serve: it keeps quotes and comments in
 * a value, lets a repeated name or key replace the first, and numbers no lines.
 */
#pragma once

#include <glib.h>

typedef struct {
	guint number;
	char *key;   /* in lower case, and once in its section */
	char *value; /* without quotes or comment; its backslashes are kept */
	gboolean is_quoted;
} RuleLine;

typedef struct {
	guint number;
	char *name;
	GPtrArray *lines; /* RuleLine */
} RuleSection;

/* The file's RuleSections. An error names the line, but never quotes it. */
GPtrArray *rule_file_read(const char *path, GError **error);

/* A new string of what is inside, if all the text is in one pair of quotes. */
char *rule_file_unquote(const char *text);

/* Fails for a quote that is not closed, and for a list of quoted words. */
gboolean rule_file_check_quotes(const char *value, GError **error);
