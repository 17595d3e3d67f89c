#include "query/tools/search/patterns.h"

void
patterns_read(Patterns *patterns, const json_t *args)
{
	const char *match = json_get_text(args, "match");
	MatchSyntax syntax =
		g_strcmp0(match, "regex") == 0	    ? SYNTAX_REGEX :
		g_strcmp0(match, "identifier") == 0 ? SYNTAX_IDENTIFIER :
						      SYNTAX_TEXT;

	patterns->any = json_get_texts(args, "query");
	patterns->all = json_get_texts(args, "also");
	patterns->none = json_get_texts(args, "not");
	patterns->spec = (MatchSpec){
		.syntax = syntax,
		.any = (const char *const *)patterns->any,
		.all = (const char *const *)patterns->all,
		.none = (const char *const *)patterns->none,
		.ignore_case = json_object_get(args, "case_sensitive") ?
				       !json_get_bool(args, "case_sensitive") :
				       syntax == SYNTAX_IDENTIFIER,
		.whole_word = json_get_bool(args, "whole_word"),
	};
}

void
patterns_clear(Patterns *patterns)
{
	g_strfreev(patterns->any);
	g_strfreev(patterns->all);
	g_strfreev(patterns->none);
}
