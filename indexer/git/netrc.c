#include "indexer/git/netrc.h"

#include "common/span.h"

void
login_free(Login *login)
{
	g_free(login->user);
	g_free(login->password);
	g_free(login);
}

/* A word, or text in double quotes with backslash escapes. */
static char *
take_value(Span *text)
{
	*text = span_trim_start(*text);
	if (!span_take(text, "\""))
		return span_dup(span_take_word(text));

	GString *value = g_string_new(NULL);

	while (text->size && !span_take(text, "\"")) {
		span_take(text, "\\");
		g_string_append_c(value, span_at(*text, 0));
		*text = span_from(*text, 1);
	}
	return g_string_free(value, FALSE);
}

static void
skip_macro(Span *text)
{
	span_take_line(text);
	while (span_trim(span_take_line(text)).size)
		continue;
}

Login *
netrc_find(const char *url)
{
	g_autofree char *path =
		g_build_filename(g_get_home_dir(), ".netrc", NULL);
	g_autofree char *contents = NULL;
	g_autofree char *host = NULL;
	g_autoptr(Login) login = g_new0(Login, 1);
	gboolean is_ours = FALSE;

	if (!g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, NULL,
				 NULL) ||
	    !g_file_get_contents(path, &contents, NULL, NULL))
		return NULL;
	for (Span text = span_of(contents); text.size;) {
		Span key = span_take_word(&text);

		if (span_starts(key, "#")) {
			text = span_between(key.data, span_end(text));
			span_take_line(&text);
			continue;
		}
		if (span_is(key, "macdef")) {
			skip_macro(&text);
			continue;
		}

		gboolean is_default = span_is(key, "default");
		g_autofree char *value = is_default ? NULL : take_value(&text);

		if (is_default || span_is(key, "machine")) {
			if (is_ours)
				break;
			is_ours =
				is_default || !g_ascii_strcasecmp(value, host);
		} else if (is_ours && !login->user && span_is(key, "login")) {
			login->user = g_steal_pointer(&value);
		} else if (is_ours && !login->password &&
			   span_is(key, "password")) {
			login->password = g_steal_pointer(&value);
		}
	}
	return login->user && login->password ? g_steal_pointer(&login) : NULL;
}
