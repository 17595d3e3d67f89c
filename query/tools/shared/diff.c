#include "query/tools/shared/diff.h"

static void
put_change(json_t *file, const FileChange *change)
{
	gboolean is_renamed = change->old_path != change->path;

	json_put_text(file, "path", change->path);
	if (is_renamed)
		json_put_text(file, "old_path", change->old_path);
	json_put_text(file, "status",
		      !change->old_version ? "A" :
		      !change->version	   ? "D" :
		      is_renamed	   ? "R" :
					     "M");
	json_put_int(file, "added", change->added);
	json_put_int(file, "removed", change->removed);
	if (change->is_binary)
		json_put_bool(file, "binary", TRUE);
}

void
changes_put(json_t *result, const GArray *changes, guint64 first, guint64 count)
{
	json_t *files = json_put_array(result, "files");
	gint64 added = 0, removed = 0;

	for (guint i = 0; i < changes->len; i++) {
		const FileChange *change =
			&g_array_index(changes, FileChange, i);

		if (i >= first && i - first < count)
			put_change(json_push_object(files), change);
		added += change->added;
		removed += change->removed;
	}
	json_put_int(result, "added", added);
	json_put_int(result, "removed", removed);
}

void
changes_print(Printer *out, const json_t *result)
{
	size_t i;
	json_t *file;

	json_array_foreach(json_object_get(result, "files"), i, file) {
		if (json_get_bool(file, "binary")) {
			print_format(out, STYLE_FAINT, "-\t-\t");
		} else {
			print_format(out, STYLE_ADDED, "%" G_GINT64_FORMAT "\t",
				     json_get_int(file, "added"));
			print_format(out, STYLE_REMOVED,
				     "%" G_GINT64_FORMAT "\t",
				     json_get_int(file, "removed"));
		}
		if (json_object_get(file, "old_path"))
			print_format(out, STYLE_PLAIN, "%s => ",
				     json_get_text(file, "old_path"));
		print_format(out, STYLE_PLAIN, "%s\n",
			     json_get_text(file, "path"));
	}
}

static gboolean
put_page(json_t *result, const char *key, DiffPage *page, GError **error)
{
	if (page->error) {
		g_propagate_error(error, g_steal_pointer(&page->error));
		return FALSE;
	}

	json_put_bytes(result, key, page->text->str, page->text->len);
	page_put(page->call, result,
		 (Page){ tool_arg_int(page->call, "offset"),
			 (gint64)page->lines, page->is_full });
	return TRUE;
}

gboolean
diff_put(ToolCall *call, Store *store, const GArray *changes,
	 const PathFilter *filter, json_t *result, GError **error)
{
	g_auto(DiffPage) page = diff_page(call, tool_arg_int(call, "offset"));

	return diff_page_add_changes(&page, store, changes, filter,
				     tool_arg_int(call, "context"), error) &&
	       put_page(result, "diff", &page, error);
}

gboolean
text_put_page(json_t *result, const char *key, const ToolCall *call, Span text,
	      GError **error)
{
	g_auto(DiffPage) page = diff_page(call, tool_arg_int(call, "offset"));

	diff_page_add_text(&page, text);
	return put_page(result, key, &page, error);
}

static Style
diff_line_style(Span line, gboolean *in_hunk)
{
	if (span_starts(line, "diff "))
		*in_hunk = FALSE;
	if (span_starts(line, "@@")) {
		*in_hunk = TRUE;
		return STYLE_HUNK;
	}
	if (!*in_hunk)
		return STYLE_HEADING;
	return span_starts(line, "+") ? STYLE_ADDED :
	       span_starts(line, "-") ? STYLE_REMOVED :
					STYLE_PLAIN;
}

void
print_diff(Printer *out, const json_t *diff)
{
	Span rest = json_span(diff);
	/* A later page may begin anywhere. */
	gboolean in_hunk = !span_starts(rest, "--- a/") &&
			   !span_starts(rest, "--- /dev/null");

	while (rest.size > 0) {
		const char *newline = memchr(rest.data, '\n', rest.size);
		Span line = newline ? span_between(rest.data, newline) : rest;

		print_bytes(out, diff_line_style(line, &in_hunk), line.data,
			    line.size);
		print_bytes(out, STYLE_PLAIN, "\n", 1);
		rest = span_from(rest, line.size + 1);
	}
}
