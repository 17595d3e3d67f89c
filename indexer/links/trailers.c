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
id_in_word(const Profile *profile, char *word)
{
	gsize length = strlen(word);

	while (length > 0 && strchr(".,;)>]", word[length - 1]))
		word[--length] = '\0';
	word += strspn(word, "(<[");

	g_autofree char *id =
		strstr(word, "://") ?
			msgid_in_url(word, profile_list(profile, "links",
							"id_follows")) :
			g_strdup(word);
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
