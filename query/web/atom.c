#include "query/web/atom.h"

#include <dlfcn.h>
#include <libxml/parser.h>
#include <libxml/xmlwriter.h>

#include "common/error.h"
#include "common/text/utf8.h"

/*
 * libxml2 is loaded at its first use, for the reason that libcurl is: see
 * common/http/transfer.c. It brings ICU, and would add 1.6 ms to each command.
 */
/* clang-format off */
#define FUNCTIONS(X) \
	X(InitParser) X(OutputBufferCreateIO) X(NewTextWriter) X(FreeTextWriter) \
	X(TextWriterSetIndent) X(TextWriterStartDocument) X(TextWriterEndDocument) \
	X(TextWriterStartElement) X(TextWriterEndElement) \
	X(TextWriterWriteAttribute) X(TextWriterWriteElement)
/* clang-format on */

#define DECLARE(name) __typeof__(xml##name) *name;
#define FIND(name) found = found && (xml.name = dlsym(library, "xml" #name));

static struct {
	FUNCTIONS(DECLARE)
} xml;

/* Returns why it could not, or NULL. */
static gpointer
load_libxml2(G_GNUC_UNUSED gpointer data)
{
	void *library = dlopen(LIBXML_VERSION < 21400 ? "libxml2.so.2" :
							"libxml2.so.16",
			       RTLD_LAZY);
	gboolean found = library != NULL;

	FUNCTIONS(FIND)
	if (!found)
		return g_strdup(dlerror());
	xml.InitParser();
	return NULL;
}

/*
 * libxml2 writes whatever characters it is given. The filter leaves two that
 * XML forbids, U+FFFE and U+FFFF. The caller frees the result.
 */
static xmlChar *
legal_text(const char *text)
{
	GString *legal = g_string_new(NULL);

	utf8_append_filtered(legal, text, strlen(text));
	for (char *at = legal->str; *at; at = g_utf8_next_char(at))
		if (g_utf8_get_char(at) == 0xfffe ||
		    g_utf8_get_char(at) == 0xffff)
			g_unichar_to_utf8(0xfffd, at);
	return (xmlChar *)g_string_free(legal, FALSE);
}

static void
write_element(xmlTextWriter *writer, const char *name, const char *text)
{
	g_autofree xmlChar *legal = legal_text(text);

	xml.TextWriterWriteElement(writer, BAD_CAST name, legal);
}

static void
write_attribute(xmlTextWriter *writer, const char *name, const char *text)
{
	g_autofree xmlChar *legal = legal_text(text);

	xml.TextWriterWriteAttribute(writer, BAD_CAST name, legal);
}

static void
write_link(xmlTextWriter *writer, const char *relation, const char *url)
{
	if (!url)
		return;
	xml.TextWriterStartElement(writer, BAD_CAST "link");
	write_attribute(writer, "rel", relation);
	write_attribute(writer, "href", url);
	xml.TextWriterEndElement(writer);
}

/* Readers may reflow content of the type "text", which would ruin a diff. */
static void
write_content(xmlTextWriter *writer, const char *text)
{
	xml.TextWriterStartElement(writer, BAD_CAST "content");
	write_attribute(writer, "type", "xhtml");
	xml.TextWriterStartElement(writer, BAD_CAST "div");
	write_attribute(writer, "xmlns", "http://www.w3.org/1999/xhtml");
	write_element(writer, "pre", text);
	xml.TextWriterEndElement(writer);
	xml.TextWriterEndElement(writer);
}

static void
write_entry(xmlTextWriter *writer, const AtomEntry *entry)
{
	xml.TextWriterStartElement(writer, BAD_CAST "entry");
	write_element(writer, "id", entry->id);
	write_element(writer, "title", entry->title);
	write_element(writer, "updated", entry->updated);
	xml.TextWriterStartElement(writer, BAD_CAST "author");
	write_element(writer, "name", entry->author);
	xml.TextWriterEndElement(writer);
	write_link(writer, "alternate", entry->page);
	write_link(writer, "related", entry->related);
	write_content(writer, entry->text);
	xml.TextWriterEndElement(writer);
}

static int
append_bytes(void *out, const char *bytes, int size)
{
	g_string_append_len(out, bytes, size);
	return size;
}

static int
compare_newest_first(gconstpointer a, gconstpointer b)
{
	return strcmp(((const AtomEntry *)b)->updated,
		      ((const AtomEntry *)a)->updated);
}

gboolean
atom_write(GString *out, const AtomFeed *feed, GError **error)
{
	static GOnce loaded = G_ONCE_INIT;
	const char *problem = g_once(&loaded, load_libxml2, NULL);

	if (problem)
		return fail(error, ANNALS_ERROR_SYSTEM,
			    "could not load libxml2: %s", problem);
	g_array_sort(feed->entries, compare_newest_first);

	const AtomEntry *entries = (const AtomEntry *)feed->entries->data;
	xmlTextWriter *writer = xml.NewTextWriter(
		xml.OutputBufferCreateIO(append_bytes, NULL, out, NULL));

	xml.TextWriterSetIndent(writer, 1);
	xml.TextWriterStartDocument(writer, NULL, "UTF-8", NULL);
	xml.TextWriterStartElement(writer, BAD_CAST "feed");
	write_attribute(writer, "xmlns", "http://www.w3.org/2005/Atom");
	write_element(writer, "id", feed->id);
	write_element(writer, "title", feed->title);
	write_element(writer, "updated",
		      feed->entries->len ? entries->updated :
					   "1970-01-01T00:00:00Z");
	write_link(writer, "self", feed->self);
	write_link(writer, "alternate", feed->page);
	for (guint i = 0; i < feed->entries->len; i++)
		write_entry(writer, &entries[i]);

	gboolean is_written = xml.TextWriterEndDocument(writer) >= 0;

	xml.FreeTextWriter(writer);
	return is_written ||
	       fail(error, ANNALS_ERROR_SYSTEM, "could not write the feed");
}
