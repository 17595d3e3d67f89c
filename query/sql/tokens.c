/*
 * query/sql/tokens.c - passing over brackets, quotes and comments
 *
 * The item is the name of a type, so it holds no dollar quotes or escapes. Were
 * it misread, the guard would still judge whatever came of that.
 */
#include "query/sql/tokens.h"

#include <glib.h>

static const char *
skip_comment(const char *at)
{
	int open = 0;

	do {
		int change =
			g_str_has_prefix(at, "/*") - g_str_has_prefix(at, "*/");

		open += change;
		at += change ? 2 : 1;
	} while (*at && open);
	return at;
}

static const char *
skip_token(const char *at)
{
	if (*at == '"' || *at == '\'') {
		const char *end = strchrnul(at + 1, *at);

		return *end ? end + 1 : end;
	}
	if (at[0] == '-' && at[1] == '-')
		return at + strcspn(at, "\r\n");
	return at[0] == '/' && at[1] == '*' ? skip_comment(at) : at + 1;
}

const char *
sql_end_of_item(const char *start)
{
	const char *at = start;

	for (int open = 0; *at && (open || !strchr(",)", *at));
	     at = skip_token(at))
		open += (*at == '(') - (*at == ')');
	return at;
}
