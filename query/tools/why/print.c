/*
 * query/tools/why/print.c - the why tool's answer, for people
 */
#include "query/tools/shared/aftermath.h"
#include "query/tools/shared/discussion.h"
#include "query/tools/why/why.h"

static void
print_ranges(Printer *out, const json_t *origin)
{
	const json_t *range;
	gsize i;

	json_array_foreach(json_object_get(origin, "lines"), i, range) {
		print_format(
			out, STYLE_LINE_NUMBER, "%s%" G_GINT64_FORMAT,
			i ? ", " : "Lines:     ", json_get_int(range, "start"));
		if (json_get_int(range, "end") > json_get_int(range, "start"))
			print_format(out, STYLE_LINE_NUMBER,
				     "-%" G_GINT64_FORMAT,
				     json_get_int(range, "end"));
	}
	print_format(out, STYLE_PLAIN, "\n");
}

static void
print_posts(Printer *out, const json_t *origin)
{
	const char *first = json_get_text(
		json_object_get(origin, "first_appeared"), "message_id");
	const json_t *item;
	gsize i;

	json_array_foreach(json_object_get(origin, "versions"), i, item) {
		print_format(out, STYLE_PLAIN, "%-11s", i ? "" : "Posted:");
		print_version(out, item);
		print_format(out, STYLE_PLAIN, " %s ",
			     json_get_text(item, "date"));
		print_field(out, STYLE_ID, item, "message_id");
		if (g_strcmp0(first, json_get_text(item, "message_id")) == 0)
			print_format(out, STYLE_FAINT, " (first appears)");
		if (json_get_bool(item, "applied"))
			print_format(out, STYLE_FAINT, " (applied)");
		print_format(out, STYLE_PLAIN, "\n");
	}
	json_array_foreach(json_object_get(origin, "comments"), i, item) {
		print_format(out, STYLE_PLAIN, "Review:    %s on ",
			     json_get_text(item, "author"));
		print_version(out, item);
		print_format(out, STYLE_PLAIN, ", ");
		print_field(out, STYLE_ID, item, "message_id");
		print_format(out, STYLE_PLAIN, "\n");
		print_indented(out, STYLE_FAINT, "           > ",
			       json_get_text(item, "line_text"));
		print_indented(out, STYLE_PLAIN, "           ",
			       json_get_text(item, "comment"));
	}
}

static void
print_origin(Printer *out, const json_t *origin, const json_t *result)
{
	const char *message = json_get_text(origin, "message");
	const char *body = message ? strstr(message, "\n\n") : NULL;
	const json_t *item;
	gsize i;

	print_format(out, STYLE_PLAIN, "\n");
	print_commit_line(out, origin);
	print_format(out, STYLE_PLAIN, "Author:    %s\n",
		     json_get_text(origin, "author"));
	if (json_get_int(result, "total_origins") > 1)
		print_ranges(out, origin);
	if (!g_str_equal(json_get_text(origin, "path"),
			 json_get_text(result, "path")))
		print_format(out, STYLE_PLAIN, "Then in:   %s\n",
			     json_get_text(origin, "path"));
	json_array_foreach(json_object_get(origin, "through"), i, item) {
		print_format(out, STYLE_PLAIN, "Through:   ");
		print_commit_line(out, item);
	}
	if (body) {
		print_indented(out, STYLE_PLAIN, "    ", body + 1);
		print_format(out, STYLE_PLAIN, "\n");
	}
	json_array_foreach(json_object_get(origin, "threads"), i, item)
		print_discussion(out, "", item);
	print_indented(out, STYLE_FAINT, "", json_get_text(origin, "note"));
	print_posts(out, origin);
	print_aftermath(out, json_object_get(origin, "since"));
	if (json_object_get(origin, "omitted"))
		print_format(out, STYLE_FAINT,
			     "More:      annals get-commit %.12s\n",
			     json_get_text(origin, "sha"));
}

void
why_print(Printer *out, G_GNUC_UNUSED const json_t *args, const json_t *result)
{
	gint64 start = json_get_int(result, "start_line");
	const json_t *item;
	gsize i;

	print_field(out, STYLE_PATH, result, "path");
	print_format(out, STYLE_LINE_NUMBER, ":%" G_GINT64_FORMAT, start);
	if (json_get_int(result, "end_line") > start)
		print_format(out, STYLE_LINE_NUMBER, "-%" G_GINT64_FORMAT,
			     json_get_int(result, "end_line"));
	print_format(out, STYLE_FAINT, " at %s", json_get_text(result, "ref"));
	print_format(out, STYLE_PLAIN, "\n");
	json_array_foreach(json_object_get(result, "text"), i, item)
		print_format(out, STYLE_PLAIN, "    %s\n",
			     json_string_value(item));
	json_array_foreach(json_object_get(result, "origins"), i, item)
		print_origin(out, item, result);
	print_next_page(out, result);
	print_next_lines(out, result);
}
