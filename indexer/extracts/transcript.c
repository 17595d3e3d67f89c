#include "indexer/extracts/transcript.h"

#include "common/span.h"
#include "common/text/utf8.h"
#include "indexer/extracts/own_tools.h"

#define HEADING "=== "

/* Indented, so that no line of the mail can pass for a heading. */
static void
append_text(GString *out, const json_t *message)
{
	for (Span rest = span_of(json_get_text(message, "text"));
	     rest.size > 0;) {
		Span line = span_take_line(&rest);

		if (span_starts(line, HEADING))
			g_string_append_c(out, ' ');
		g_string_append_len(out, line.data, (gssize)line.size);
		if (rest.size > 0 || !json_get_bool(message, "text_truncated"))
			g_string_append_c(out, '\n');
	}
}

static void
append_heading(GString *out, const json_t *message)
{
	const json_t *patch;
	gsize i;

	g_string_append_printf(out,
			       "\n" HEADING
			       "message_id %s, author_id %" G_GINT64_FORMAT
			       " (%s), %s\n",
			       json_get_text(message, "message_id"),
			       json_get_int(message, "author_id"),
			       json_get_text(message, "author"),
			       json_get_text(message, "sent_at"));
	if (json_get_text(message, "subject"))
		g_string_append_printf(out, "Subject: %s\n",
				       json_get_text(message, "subject"));
	json_array_foreach(json_object_get(message, "patches"), i, patch) {
		g_auto(GStrv) paths = json_get_texts(patch, "paths");
		g_autofree char *list = g_strjoinv(" ", paths);

		g_string_append_printf(out, "Files: %s\n", list);
	}
}

GString *
transcript_read(const char *token, const json_t *thread, GError **error)
{
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(json_t) page = json_incref((json_t *)thread);
	json_int_t offset = 0, text_offset = 0;

	for (;;) {
		const json_t *message;
		gsize i;

		json_array_foreach(json_object_get(page, "messages"), i,
				   message) {
			if (text_offset == 0)
				append_heading(out, message);
			append_text(out, message);
			if ((text_offset =
				     json_get_int(message, "next_text_offset")))
				break;
			offset++;
		}
		if (!text_offset && !json_get_int(page, "next_offset"))
			return g_steal_pointer(&out);
		json_decref(page);
		page = call_own_tool(
			&read_messages_tool,
			json_pack("{s:s,s:O,s:I,s:I}", "lease_token", token,
				  "thread_id",
				  json_object_get(thread, "thread_id"),
				  "offset", offset, "text_offset", text_offset),
			NULL, error);
		if (!page)
			return NULL;
	}
}

gsize
transcript_append_part(GString *out, const GString *transcript, gsize start,
		       gsize bytes)
{
	const char *text = transcript->str + start;
	const char *heading =
		g_strrstr_len(transcript->str, (gssize)start, "\n" HEADING);
	gsize size = utf8_prefix_bytes(text, transcript->len - start, bytes);

	if (start + size < transcript->len) {
		const char *end =
			g_strrstr_len(text, (gssize)size, "\n" HEADING);

		if (!end || end < text + size / 2)
			end = g_strrstr_len(text, (gssize)size, "\n");
		if (end && end >= text + size / 2)
			size = (gsize)(end - text);
	}
	if (heading && !g_str_has_prefix(text, "\n" HEADING)) {
		Span line = span_first_line(span_of(heading + 1));

		g_string_append_printf(out, "\n%.*s, continued\n",
				       (int)line.size, line.data);
	}
	g_string_append_len(out, text, (gssize)size);
	return start + size;
}
