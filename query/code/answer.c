#include "query/code/answer.h"

#include "common/error.h"
#include "common/text/utf8.h"

gboolean
check_line_size(const ToolCall *call, const char *path, gsize size,
		GError **error)
{
	return size <= MAX_LINE_BYTES || call_is_unlimited(call) ||
	       fail(error, ANNALS_ERROR_LIMIT,
		    "\"%s\" has a line of %zu bytes, over the limit of %d MiB for one line\n"
		    "hint: Ask for the lines or files around it, or search it with group_by \"match\".",
		    path, size, MAX_LINE_BYTES >> 20);
}

static gsize
text_bytes(json_t *value)
{
	gsize bytes = json_string_length(value), i;
	const char *key;
	json_t *member;

	json_array_foreach(value, i, member)
		bytes += text_bytes(member) + 1;
	json_object_foreach(value, key, member)
		bytes += strlen(key) + text_bytes(member);
	return bytes;
}

gsize
answer_trim_page(const ToolCall *call, json_t *items)
{
	gsize kept = call_is_unlimited(call) ? json_array_size(items) : 0;

	for (gsize bytes = 0;
	     kept < json_array_size(items) && bytes < MAX_PAGE_BYTES; kept++)
		bytes += text_bytes(json_array_get(items, kept));
	while (json_array_size(items) > kept)
		json_array_remove(items, json_array_size(items) - 1);
	return kept;
}

json_t *
answer_line(const ToolCall *call, Span text, gsize max_chars)
{
	gsize size = text.size <= max_chars || call_is_unlimited(call) ?
			     text.size :
			     utf8_prefix_chars(text.data, text.size, max_chars);

	if (size == text.size)
		return json_stringn_nocheck(text.data, size);

	g_autoptr(GString) cut =
		g_string_append(g_string_new_len(text.data, (gssize)size), "…");
	return json_stringn_nocheck(cut->str, cut->len);
}

json_t *
answer_head(Store *store, const Revision *revision, GError **error)
{
	const Ref *base = revision->base;
	const Ref *branch = revision_branch(store, revision, error);
	g_autoptr(Commit) commit =
		branch ? store_commit(store, revision->commit, error) : NULL;

	if (!commit)
		return NULL;

	json_t *head = json_object();
	json_put_text(head, "repo", store->repo);
	if (!branch->version && !branch->alias && base && base->version &&
	    base->commit == commit->id)
		json_put_text(head, "version", base->version);
	else if (g_str_equal(branch->name, store->main_branch))
		json_put_text(head, "version", branch->name);
	else if (branch->version)
		json_put_text(head, "version", branch->version);
	json_put_text(head, "ref",
		      base && base->commit == commit->id ? base->name :
							   commit->branch);
	json_put_text(head, "sha", commit->sha);
	return head;
}

json_t *
answer_commit(const Commit *commit)
{
	json_t *object = json_object();

	json_put_text(object, "sha", commit->sha);
	json_put_date(object, "date", commit->time);
	json_put_text(object, "branch", commit->branch);
	json_put_text(object, "subject", commit->subject);
	return object;
}

json_t *
answer_commit_by(const Commit *commit)
{
	json_t *object = answer_commit(commit);

	json_put_text(object, "author", commit->author);
	return object;
}

void
note_unreadable(ToolCall *call, const Store *store)
{
	if (store->unreadable_blobs > 0)
		tool_note(
			call,
			"The indexed clone lacked %u of the history's file versions, which cannot be searched. list_files marks them as unreadable.",
			store->unreadable_blobs);
}

void
answer_page(json_t *result, gint64 offset, gint64 returned, gboolean more)
{
	json_put_int(result, "offset", offset);
	if (more)
		json_put_int(result, "next_offset", offset + returned);
}

void
print_next_page(Printer *out, const json_t *result)
{
	if (json_is_integer(json_object_get(result, "next_offset")))
		print_aside(out, "more with --offset %" G_GINT64_FORMAT,
			    json_get_int(result, "next_offset"));
}

void
print_commit_line(Printer *out, const json_t *commit)
{
	const char *author = json_get_text(commit, "author");

	print_format(out, STYLE_ID, "%.12s", json_get_text(commit, "sha"));
	print_format(out, STYLE_FAINT, " %s %s ", json_get_text(commit, "date"),
		     author ? author : json_get_text(commit, "branch"));
	print_format(out, STYLE_PLAIN, "%s\n",
		     json_get_text(commit, "subject"));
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
