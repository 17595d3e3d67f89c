#include "indexer/mail/compose.h"

#include "indexer/mail/parse/charset.h"

/* No value may start a field of its own. */
static void
set_field(GMimeMessage *message, const char *name, const char *value)
{
	g_autofree char *line = g_strdelimit(g_strdup(value), "\r\n", ' ');

	g_mime_object_set_header(GMIME_OBJECT(message), name, line, "utf-8");
}

static void
set_ids(GMimeMessage *message, const char *name, const char *const *ids)
{
	g_autofree char *joined = g_strjoinv("> <", (GStrv)ids);
	g_autofree char *value = g_strconcat("<", joined, ">", NULL);

	set_field(message, name, value);
}

static void
set_body(GMimeMessage *message, const Letter *letter)
{
	GMimeStream *bytes = g_mime_stream_mem_new_with_buffer(
		letter->body.data, letter->body.size);
	GMimeDataWrapper *content = g_mime_data_wrapper_new_with_stream(
		bytes, GMIME_CONTENT_ENCODING_DEFAULT);
	GMimePart *part = g_mime_part_new_with_type("text", "plain");

	g_mime_object_set_content_type_parameter(GMIME_OBJECT(part), "charset",
						 "utf-8");
	g_mime_part_set_content(part, content);
	g_mime_part_set_content_encoding(
		part, letter->is_binary ? GMIME_CONTENT_ENCODING_BASE64 :
					  GMIME_CONTENT_ENCODING_8BIT);
	g_mime_message_set_mime_part(message, GMIME_OBJECT(part));
	g_object_unref(part);
	g_object_unref(content);
	g_object_unref(bytes);
}

char *
mail_compose(const Letter *letter)
{
	charset_start();

	GMimeMessage *message = g_mime_message_new(FALSE);
	g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(letter->date);
	const char *const *references = letter->references;

	g_mime_message_add_mailbox(message, GMIME_ADDRESS_TYPE_FROM,
				   letter->from_name, letter->from_address);
	for (const char *const *to = letter->to; to && *to; to++)
		g_mime_message_add_mailbox(message, GMIME_ADDRESS_TYPE_TO, NULL,
					   *to);
	set_field(message, "Subject", letter->subject);
	g_mime_message_set_date(message, date);
	g_mime_message_set_message_id(message, letter->message_id);
	if (references && *references) {
		set_ids(message, "In-Reply-To",
			references + g_strv_length((GStrv)references) - 1);
		set_ids(message, "References", references);
	}
	for (const char *const *field = letter->fields; field && *field;
	     field += 2)
		set_field(message, field[0], field[1]);
	set_body(message, letter);

	char *text = g_mime_object_to_string(GMIME_OBJECT(message), NULL);

	g_object_unref(message);
	return text;
}
