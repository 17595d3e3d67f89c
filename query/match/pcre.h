/*
 * query/match/pcre.h - PCRE2, for text in bytes
 */
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8

#include <glib.h>
#include <pcre2.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_code, pcre2_code_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_match_data, pcre2_match_data_free)

/* A new source, with "text" as early as it can stand: after any (*UCP). */
static inline char *
pcre_prepend(const char *source, const char *text)
{
	const char *rest = source;

	while (g_str_has_prefix(rest, "(*") && g_ascii_isupper(rest[2]) &&
	       strchr(rest, ')'))
		rest = strchr(rest, ')') + 1;
	return g_strdup_printf("%.*s%s%s", (int)(rest - source), source, text,
			       rest);
}
