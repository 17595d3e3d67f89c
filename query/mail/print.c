#include "query/mail/print.h"

void
print_day(Printer *out, const json_t *object, const char *key)
{
	const char *time = json_get_text(object, key);

	print_format(out, STYLE_FAINT, "%.10s", time ? time : "");
}

void
print_names(Printer *out, Style style, const json_t *names)
{
	const json_t *name;
	gsize i;

	json_array_foreach(names, i, name)
		print_format(out, style, "%s%s", i > 0 ? ", " : "",
			     json_string_value(name));
}

void
print_thread_title(Printer *out, const json_t *thread)
{
	print_format(out, STYLE_ID, "thread %" G_GINT64_FORMAT " ",
		     json_get_int(thread, "thread_id"));
	print_field(out, STYLE_HEADING, thread, "subject");
}

void
print_thread_summary(Printer *out, const json_t *thread)
{
	gint64 messages = json_get_int(thread, "messages");

	print_thread_title(out, thread);
	print_format(out, STYLE_PLAIN, "\n  ");
	print_day(out, thread, "started_at");
	print_format(out, STYLE_FAINT, " to ");
	print_day(out, thread, "last_at");
	print_format(out, STYLE_FAINT,
		     ", %" G_GINT64_FORMAT " message%s: ", messages,
		     messages == 1 ? "" : "s");
	print_names(out, STYLE_FAINT, json_object_get(thread, "participants"));
	print_format(out, STYLE_PLAIN, "\n");
}

static void
print_header(Printer *out, const char *label, Style style,
	     const json_t *message, const char *key)
{
	if (!json_get_text(message, key))
		return;
	print_format(out, STYLE_FAINT, "%s: ", label);
	print_field(out, style, message, key);
	print_format(out, STYLE_PLAIN, "\n");
}

static void
print_text(Printer *out, const char *text)
{
	while (text && *text) {
		gsize length = strcspn(text, "\n");

		print_bytes(out, *text == '>' ? STYLE_FAINT : STYLE_PLAIN, text,
			    length);
		print_format(out, STYLE_PLAIN, "\n");
		text += length + (text[length] == '\n');
	}
}

void
print_message(Printer *out, const json_t *message)
{
	const json_t *file;
	gsize i;

	print_header(out, "Message-ID", STYLE_ID, message, "message_id");
	print_header(out, "From", STYLE_HEADING, message, "author");
	print_header(out, "Date", STYLE_PLAIN, message, "sent_at");
	print_header(out, "Subject", STYLE_PLAIN, message, "subject");
	print_header(out, "In-Reply-To", STYLE_PLAIN, message, "in_reply_to");
	print_header(out, "Archived-At", STYLE_PLAIN, message, "archive_url");
	json_array_foreach(json_object_get(message, "patches"), i, file) {
		print_format(out, STYLE_FAINT, "Patch: ");
		print_field(out, STYLE_PATH, file, "filename");
		print_format(out, STYLE_ADDED, " +%" G_GINT64_FORMAT,
			     json_get_int(file, "added"));
		print_format(out, STYLE_REMOVED, " -%" G_GINT64_FORMAT,
			     json_get_int(file, "removed"));
		print_format(out, STYLE_PLAIN, "\n");
	}
	json_array_foreach(json_object_get(message, "attachments"), i, file) {
		print_format(out, STYLE_FAINT, "Attachment: ");
		print_field(out, STYLE_PATH, file, "filename");
		print_format(out, STYLE_PLAIN,
			     " (%s, %" G_GINT64_FORMAT " bytes)\n",
			     json_get_text(file, "content_type"),
			     json_get_int(file, "size"));
	}
	if (json_object_get(message, "next_item_offset"))
		print_format(out, STYLE_FAINT,
			     "[cut: get-message --item-offset %" G_GINT64_FORMAT
			     " lists more]\n",
			     json_get_int(message, "next_item_offset"));
	print_format(out, STYLE_PLAIN, "\n");
	print_text(out, json_get_text(message, "text"));
}

void
print_indented(Printer *out, Style style, const char *indent, const char *text)
{
	for (Span rest = span_of(text ? text : ""); rest.size > 0;) {
		Span line = span_take_line(&rest);

		print_format(out, style, "%s%.*s", line.size ? indent : "",
			     (int)line.size, line.data);
		print_format(out, STYLE_PLAIN, "\n");
	}
}
