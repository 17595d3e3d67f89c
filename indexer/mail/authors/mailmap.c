#include "indexer/mail/authors/mailmap.h"

#include "common/span.h"
#include "common/text/utf8.h"

struct Mailmap {
	GStringChunk *strings;
	GHashTable *entries; /* by entry_key(), to an Identity */
};

/* libgit2 drops the stop that ends "Ann Reed Jr." in a commit. */
static char *
entry_key(const char *name, const char *address)
{
	Span bare = span_of(name ? name : "");

	bare.size -= span_last(bare) == '.';

	g_autofree char *folded = g_utf8_casefold(bare.data, (gssize)bare.size);

	return g_strconcat(address, "\n", folded, NULL);
}

/* Reads "Name <address>", either of which may be empty, and moves past it. */
static gboolean
read_identity(Mailmap *mailmap, char **line, Identity *identity)
{
	char *open = strchr(*line, '<');
	char *close = open ? strchr(open, '>') : NULL;

	if (!close)
		return FALSE;
	*open = *close = '\0';

	const char *name = g_strstrip(*line);
	g_autofree char *address = g_utf8_strdown(g_strstrip(open + 1), -1);
	identity->name =
		*name ? g_string_chunk_insert(mailmap->strings, name) : NULL;
	identity->address = g_string_chunk_insert(mailmap->strings, address);
	*line = close + 1;
	return TRUE;
}

static void
read_entry(Mailmap *mailmap, char *line)
{
	Identity proper, sender;

	if (line[0] == '#' || !read_identity(mailmap, &line, &proper) ||
	    !*proper.address)
		return;
	if (line[strspn(line, " \t")] == '#' ||
	    !read_identity(mailmap, &line, &sender))
		sender = (Identity){ NULL, g_steal_pointer(&proper.address) };

	char *key = entry_key(sender.name, sender.address);
	const Identity *earlier = g_hash_table_lookup(mailmap->entries, key);

	/* Names are shown to readers, who see no addresses. */
	if (!proper.name || strchr(proper.name, '@'))
		proper.name = earlier ? earlier->name : NULL;
	if (!proper.address && earlier)
		proper.address = earlier->address;
	g_hash_table_insert(mailmap->entries, key,
			    g_memdup2(&proper, sizeof proper));
}

Mailmap *
mailmap_parse(const char *text)
{
	Mailmap *mailmap = g_new(Mailmap, 1);
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	mailmap->strings = g_string_chunk_new(4096);
	mailmap->entries =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	for (char **line = lines; *line; line++)
		read_entry(mailmap, (char *)utf8_skip_bom(*line));
	return mailmap;
}

void
mailmap_free(Mailmap *mailmap)
{
	g_hash_table_unref(mailmap->entries);
	g_string_chunk_free(mailmap->strings);
	g_free(mailmap);
}

guint
mailmap_size(const Mailmap *mailmap)
{
	return g_hash_table_size(mailmap->entries);
}

Identity
mailmap_lookup(const Mailmap *mailmap, const Identity *sender)
{
	if (!sender->address || mailmap_size(mailmap) == 0)
		return (Identity){ NULL, NULL };

	g_autofree char *exact = entry_key(sender->name, sender->address);
	g_autofree char *any_name = entry_key(NULL, sender->address);
	const Identity *proper = g_hash_table_lookup(mailmap->entries, exact);

	if (!proper)
		proper = g_hash_table_lookup(mailmap->entries, any_name);
	return proper ? *proper : (Identity){ NULL, NULL };
}
