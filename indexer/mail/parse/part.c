/*
 * indexer/mail/parse/part.c - what a MIME part's header says of it
 */
#include "indexer/mail/parse/part.h"

#include "indexer/mail/parse/charset.h"

/* GMime copies a parameter's charset to the stack. */
#define MAX_FIELD_BYTES 8192
#define MAX_TYPE_BYTES 100

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeContentType, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeContentDisposition, g_object_unref)

/*
 * GMime would decode a parameter's encoded words with the faults that
 * header_text() mends, and its raw bytes by the locale. So it gets the field in
 * UTF-8, with this in place of each question mark.
 */
#define HIDDEN_MARK "\x7f"

static char *
field_text(Span field)
{
	g_autofree char *folded = span_dup(span_head(field, MAX_FIELD_BYTES));
	g_autofree char *line = g_mime_utils_header_unfold(
		g_strdelimit(folded, "?", HIDDEN_MARK[0]));
	gsize size = strcspn(line, " \t;=");

	/* GMime drops a first parameter that lacks its semicolon. */
	if (g_ascii_isspace(line[size]) && line[strcspn(line, ";=")] == '=')
		line[size] = ';';
	return g_mime_utils_header_decode_text(NULL, line);
}

/* A new string, or NULL if the parameter is absent or empty. */
static char *
copy_of(const char *value)
{
	return value && *value ?
		       g_strdelimit(g_strdup(value), HIDDEN_MARK, '?') :
		       NULL;
}

static gboolean
parameter_is(GMimeContentType *type, const char *name, const char *wanted)
{
	const char *value = g_mime_content_type_get_parameter(type, name);

	return value && !g_ascii_strcasecmp(value, wanted);
}

static void
read_type(Part *part, const char *field)
{
	g_autoptr(GMimeContentType) type =
		g_mime_content_type_parse(NULL, field);
	g_autofree char *written = g_mime_content_type_get_mime_type(type);
	g_autofree char *name = g_ascii_strdown(written, -1);

	part->type =
		g_utf8_make_valid(name, (gssize)strnlen(name, MAX_TYPE_BYTES));
	part->charset =
		copy_of(g_mime_content_type_get_parameter(type, "charset"));
	part->boundary =
		copy_of(g_mime_content_type_get_parameter(type, "boundary"));
	part->filename =
		copy_of(g_mime_content_type_get_parameter(type, "name"));
	part->is_flowed = parameter_is(type, "format", "flowed");
	part->deletes_space = parameter_is(type, "delsp", "yes");
}

static void
read_disposition(Part *part, Span field)
{
	g_autofree char *text = field_text(field);
	g_autoptr(GMimeContentDisposition) disposition =
		g_mime_content_disposition_parse(NULL, text);
	char *filename = copy_of(g_mime_content_disposition_get_parameter(
		disposition, "filename"));

	part->is_attached =
		g_mime_content_disposition_is_attachment(disposition);
	if (filename) {
		g_free(part->filename);
		part->filename = filename;
	}
}

Part
part_describe(const Headers *headers, const char *default_type)
{
	charset_start();

	g_autofree char *type = field_text(headers->fields[FIELD_CONTENT_TYPE]);
	Span disposition = headers->fields[FIELD_CONTENT_DISPOSITION];
	g_autofree char *encoding =
		span_dup(headers->fields[FIELD_TRANSFER_ENCODING]);
	/* GMime knows no name that is quoted, or followed by punctuation. */
	Part part = { .encoding = g_mime_content_encoding_from_string(
			      g_strdelimit(encoding, "\";(", ' ')) };

	/* Elm writes "Content-Type: text", which GMime takes for binary. */
	read_type(&part, strchr(type, '/') ? type : default_type);
	if (disposition.size)
		read_disposition(&part, disposition);
	return part;
}

void
part_clear(Part *part)
{
	g_free(part->type);
	g_free(part->charset);
	g_free(part->boundary);
	g_free(part->filename);
}

GArray *
part_split(Span body, const char *boundary)
{
	GArray *children = g_array_new(FALSE, FALSE, sizeof(Span));
	Span child = { 0 };

	while (boundary && body.size) {
		Span line = span_take_line(&body), rest = line;

		if (!span_take(&rest, "--") || !span_take(&rest, boundary))
			continue;

		gboolean is_last = span_take(&rest, "--");

		if (span_trim(rest).size)
			continue;
		if (child.data) {
			/* The line end before a boundary is the boundary's. */
			child = span_between(child.data, line.data);
			child.size -= span_last(child) == '\n';
			child.size -= span_last(child) == '\r';
			g_array_append_val(children, child);
		}
		if (is_last)
			return children;
		child = body;
	}
	if (child.size)
		g_array_append_val(children, child);
	return children;
}
