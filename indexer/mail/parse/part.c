/*
 * indexer/mail/parse/part.c - what a MIME part's header says of it
 */
#include "indexer/mail/parse/part.h"

#include <gmime/gmime.h>

#include "indexer/mail/parse/charset.h"

#define MAX_FIELD_BYTES 8192
#define MAX_TYPE_BYTES 100

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeParamList, g_object_unref)

/* The part of a field before its parameters. */
static Span
main_value(Span field)
{
	gsize size = 0;

	while (g_ascii_isalnum(span_at(field, size)) ||
	       byte_in(span_at(field, size), "/-+._"))
		size++;
	return span_head(field, size);
}

/* NULL if there are none. */
static GMimeParamList *
read_parameters(Span field)
{
	static gsize started;
	Span rest = span_from(span_head(field, MAX_FIELD_BYTES),
			      main_value(field).size);
	g_autoptr(GString) text = NULL;

	while (byte_in(span_at(rest, 0), "; \t\r\n"))
		rest = span_from(rest, 1);
	if (!rest.size)
		return NULL;
	if (g_once_init_enter(&started)) {
		g_mime_init();
		g_once_init_leave(&started, 1);
	}
	text = g_string_new(NULL);
	charset_append(text, rest, NULL);
	g_string_replace(text, "\n", "", 0);
	return g_mime_param_list_parse(NULL, text->str);
}

/* A new string, or NULL if the parameter is absent or empty. */
static char *
parameter(GMimeParamList *parameters, const char *name)
{
	GMimeParam *found =
		parameters ? g_mime_param_list_get_parameter(parameters, name) :
			     NULL;
	const char *value = found ? g_mime_param_get_value(found) : NULL;

	return value && *value ? g_strdup(value) : NULL;
}

static gboolean
parameter_is(GMimeParamList *parameters, const char *name, const char *wanted)
{
	g_autofree char *value = parameter(parameters, name);

	return value && !g_ascii_strcasecmp(value, wanted);
}

Part
part_describe(const Headers *headers, const char *default_type)
{
	Span type_field = headers->fields[FIELD_CONTENT_TYPE];
	Span disposition = headers->fields[FIELD_CONTENT_DISPOSITION];
	Span type = span_head(main_value(type_field), MAX_TYPE_BYTES);
	g_autoptr(GMimeParamList) of_type = read_parameters(type_field);
	g_autoptr(GMimeParamList) of_file = read_parameters(disposition);
	Part part = {
		.type = span_find(type, "/") ?
				g_ascii_strdown(type.data, (gssize)type.size) :
				g_strdup(default_type),
		.charset = parameter(of_type, "charset"),
		.boundary = parameter(of_type, "boundary"),
		.filename = parameter(of_file, "filename"),
		.is_attached = span_starts_nocase(disposition, "attachment"),
		.is_flowed = parameter_is(of_type, "format", "flowed"),
		.deletes_space = parameter_is(of_type, "delsp", "yes"),
	};

	if (!part.filename)
		part.filename = parameter(of_type, "name");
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
