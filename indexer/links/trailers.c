#include "indexer/links/trailers.h"

#include "common/mail/msgid.h"

/* The value, if the line is one of the trailers. */
static const char *
trailer_value(const char *const *keys, const char *line)
{
	line += strspn(line, " \t");
	for (; *keys; keys++) {
		gsize length = strlen(*keys);

		if (g_ascii_strncasecmp(line, *keys, length) == 0 &&
		    line[length] == ':')
			return line + length + 1;
	}
	return NULL;
}

static char *
unescape(const char *start, const char *end)
{
	char *text = g_uri_unescape_segment(start, end, NULL);

	/* A lone % is the ID's own. */
	return text ? text : g_strndup(start, (gsize)(end - start));
}

static char *
id_in_url(const Profile *profile, const char *url)
{
	const char *const *marks = profile_list(profile, "links", "id_follows");
	const char *host = strstr(url, "://") + 3;
	const char *end = host + strcspn(host, "#?");
	const char *part = strchr(host, '/');

	while (end > host && end[-1] == '/')
		end--;
	for (; *marks; marks++) {
		const char *mark = strstr(host, *marks);

		if (mark && mark + strlen(*marks) < end)
			return unescape(mark + strlen(*marks), end);
	}
	while (part && part < end) {
		const char *start = part + 1;

		part = start + strcspn(start, "/#?");

		g_autofree char *id = unescape(start, part);
		if (*id && strchr(id + 1, '@'))
			return g_steal_pointer(&id);
	}
	return NULL;
}

static char *
id_in_word(const Profile *profile, char *word)
{
	gsize length = strlen(word);

	while (length > 0 && strchr(".,;)>]", word[length - 1]))
		word[--length] = '\0';
	word += strspn(word, "(<[");

	g_autofree char *id =
		strstr(word, "://") ? id_in_url(profile, word) : g_strdup(word);
	return id && strchr(id, '@') ? msgid_normalize(id, NULL) : NULL;
}

static void
add_ids(GPtrArray *ids, const Profile *profile, const char *value)
{
	g_auto(GStrv) words = g_strsplit_set(value, " \t\r", -1);

	for (char **word = words; *word; word++) {
		g_autofree char *id = id_in_word(profile, *word);

		if (id && !g_ptr_array_find_with_equal_func(ids, id,
							    g_str_equal, NULL))
			g_ptr_array_add(ids, g_steal_pointer(&id));
	}
}

GPtrArray *
trailers_message_ids(const Profile *profile, const char *message)
{
	const char *const *keys = profile_list(profile, "links", "trailers");
	GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
	g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
	gboolean continues = FALSE, was_empty = FALSE;

	for (char **line = lines; *line && line[1]; line++) {
		const char *text = line[1];
		const char *value = trailer_value(keys, text);

		/* An indented trailer of another kind is no continuation. */
		if (!value && continues &&
		    (was_empty || strspn(text, " \t") > 0) &&
		    !strstr(text, ": "))
			value = text;
		if (value)
			add_ids(ids, profile, value);
		was_empty = value && value != text &&
			    !value[strspn(value, " \t\r")];
		continues = value != NULL;
	}
	return ids;
}
