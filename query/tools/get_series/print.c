/*
 * query/tools/get_series/print.c - the state of a review, for people
 */
#include "query/tools/get_series/get_series.h"
#include "query/tools/shared/diff.h"

static void
print_state(Printer *out, const json_t *result)
{
	const json_t *basis = json_object_get(result, "rests_on");

	print_format(out, STYLE_HEADING, "%s\n",
		     json_get_text(result, "subject"));
	print_format(out, STYLE_PLAIN, "From:     %s, %s\nState:    %s ",
		     json_get_text(result, "author"),
		     json_get_text(result, "date"),
		     json_get_text(result, "state"));
	print_field(out, STYLE_ID, basis, "message_id");
	if (json_get_text(basis, "sha"))
		print_format(out, STYLE_ID, "%.12s",
			     json_get_text(basis, "sha"));
	if (json_get_text(basis, "set_at"))
		print_format(out, STYLE_PLAIN, "(set by a maintainer on %.10s)",
			     json_get_text(basis, "set_at"));
	print_format(out, STYLE_PLAIN, "\n");
	if (json_get_text(result, "delegate"))
		print_format(out, STYLE_PLAIN, "Delegate: %s\n",
			     json_get_text(result, "delegate"));
}

static void
print_versions(Printer *out, const json_t *result)
{
	const json_t *version;
	gsize i;

	json_array_foreach(json_object_get(result, "versions"), i, version) {
		print_format(out, STYLE_PLAIN, "%-10s", i ? "" : "Versions:");
		print_version(out, version);
		print_format(out, STYLE_PLAIN, " %s ",
			     json_get_text(version, "date"));
		print_field(out, STYLE_ID, version, "message_id");
		print_format(out, STYLE_PLAIN, "\n");
	}
}

static void
print_part(Printer *out, const json_t *part)
{
	const char *fate = json_get_text(part, "fate");
	const json_t *tag;
	gsize i;

	print_format(out, STYLE_PLAIN, "Part %-4d %s",
		     (int)json_get_int(part, "part"),
		     json_get_text(part, "subject"));
	if (!g_str_equal(fate, "not_landed"))
		print_format(out, STYLE_FAINT, " (%s)", fate);
	print_format(out, STYLE_PLAIN, "\n");
	json_array_foreach(json_object_get(part, "tags"), i, tag) {
		print_format(out, STYLE_PLAIN, "%10s", "");
		print_tag(out, tag);
	}
}

static void
print_review_comment(Printer *out, const json_t *comment)
{
	gboolean is_answered = json_get_bool(comment, "answered");

	print_format(out, STYLE_PLAIN, "\n#%d ",
		     (int)json_get_int(comment, "version"));
	print_format(out, is_answered ? STYLE_ADDED : STYLE_REMOVED,
		     is_answered ? "answered " : "unanswered ");
	if (json_get_text(comment, "path")) {
		print_comment(out, comment);
		return;
	}
	print_format(out, STYLE_PLAIN, "%s, %s ",
		     json_get_text(comment, "author"),
		     json_get_text(comment, "date"));
	print_field(out, STYLE_ID, comment, "message_id");
	print_format(out, STYLE_PLAIN, "\n");
	print_indented(out, STYLE_PLAIN, "  ",
		       json_get_text(comment, "comment"));
}

static void
print_review(Printer *out, const json_t *result)
{
	const json_t *changes = json_object_get(result, "changes"), *item;
	gsize i;

	print_state(out, result);
	print_versions(out, result);
	json_array_foreach(json_object_get(result, "patches"), i, item)
		print_part(out, item);
	json_array_foreach(json_object_get(result, "comments"), i, item)
		print_review_comment(out, item);
	if (changes)
		print_format(out, STYLE_HEADING,
			     "\n%s since #%d, which they last replied to.\n",
			     json_get_bool(changes, "identical") ?
				     "Nothing has changed" :
				     "This has changed",
			     (int)json_get_int(changes, "version"));
}

void
series_print(Printer *out, G_GNUC_UNUSED const json_t *args,
	     const json_t *result)
{
	if (json_get_int(result, "offset") == 0)
		print_review(out, result);
	print_diff(out, json_object_get(result, "diff"));
	print_next_page(out, result);
}
