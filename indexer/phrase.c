#include "indexer/phrase.h"

gboolean
phrase_is_in(Phrase *phrase, Span text)
{
	if (g_once_init_enter(&phrase->regex))
		g_once_init_leave(&phrase->regex,
				  g_regex_new(phrase->pattern,
					      G_REGEX_CASELESS | G_REGEX_RAW, 0,
					      NULL));
	return g_regex_match_full(phrase->regex, text.size ? text.data : "",
				  (gssize)text.size, 0, 0, NULL, NULL);
}
