#include "query/code/unified.h"

#include "common/error.h"
#include "common/text/utf8.h"
#include "query/answer/size.h"

#define MAX_PAGE_LINES 3000
#define MAX_FUNCTION_BYTES 80

DiffPage
diff_page(const ToolCall *call, guint64 skip)
{
	return (DiffPage){ .call = call,
			   .text = g_string_new(NULL),
			   .skip = skip };
}

void
diff_page_clear(DiffPage *page)
{
	g_string_free(page->text, TRUE);
	g_clear_error(&page->error);
}

/* "path" is for the message, should the line be too long. */
static void
add_line(DiffPage *page, const char *path, const char *sign, Span line)
{
	if (page->skip > 0) {
		page->skip--;
		return;
	}
	if (page->lines > 0 && !call_is_unlimited(page->call) &&
	    (page->lines == MAX_PAGE_LINES ||
	     page->text->len + line.size > MAX_PAGE_BYTES))
		page->is_full = TRUE;
	if (page->is_full ||
	    !check_line_size(page->call, path, line.size, &page->error)) {
		page->is_full = TRUE;
		return;
	}
	g_string_append(page->text, sign);
	g_string_append_len(page->text, line.data, (gssize)line.size);
	g_string_append_c(page->text, '\n');
	page->lines++;
}

G_GNUC_PRINTF(2, 3)
static void
add_format(DiffPage *page, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *line = g_strdup_vprintf(format, args);
	va_end(args);
	add_line(page, "", "", span_of(line));
}

/* In C's quotes, if it has any byte but plain ASCII. */
static char *
quote_path(const char *prefix, const char *path)
{
	g_autoptr(GString) quoted = g_string_new(prefix);

	for (const char *next = path; *next; next++) {
		static const char bytes[] = "\a\b\t\n\v\f\r\"\\",
				  letters[] = "abtnvfr\"\\";
		const char *special = strchr(bytes, *next);

		if (special)
			g_string_append_printf(quoted, "\\%c",
					       letters[special - bytes]);
		else if (!g_ascii_isprint(*next))
			g_string_append_printf(quoted, "\\%03o", (guint8)*next);
		else
			g_string_append_c(quoted, *next);
	}
	return strchr(quoted->str, '\\') ?
		       g_strdup_printf("\"%s\"", quoted->str) :
		       g_strdup(quoted->str);
}

static char *
side_name(const char *prefix, const char *path, VersionId version)
{
	return version ? quote_path(prefix, path) : g_strdup("/dev/null");
}

/* A tab tells patch programs where a name with spaces ends. */
void
diff_page_add_names(DiffPage *page, const FileChange *change)
{
	g_autofree char *old =
		side_name("a/", change->old_path, change->old_version);
	g_autofree char *new = side_name("b/", change->path, change->version);

	add_format(page, "--- %s%s", old, strchr(old, ' ') ? "\t" : "");
	add_format(page, "+++ %s%s", new, strchr(new, ' ') ? "\t" : "");
}

static void
add_lines(DiffPage *page, const char *path, const char *sign,
	  const Lines *lines, guint32 start, guint32 end)
{
	for (guint32 i = start; i < end && !page->is_full; i++) {
		add_line(page, path, sign, lines_span(lines, i));
		if (lines_length(lines, i) == lines_size(lines, i))
			add_format(page, "\\ No newline at end of file");
	}
}

static void
append_range(GString *header, char sign, guint32 start, guint32 count)
{
	g_string_append_printf(header, " %c%u", sign, start + (count > 0));
	if (count != 1)
		g_string_append_printf(header, ",%u", count);
}

/* The last line before "end" that could begin a definition. */
static Span
function_before(const Lines *lines, guint32 end)
{
	while (end-- > 0) {
		Span line = lines_span(lines, end);

		if (g_ascii_isalpha(span_at(line, 0)) ||
		    byte_in(span_at(line, 0), "_$"))
			return span_trim_end(span_head(
				line, utf8_prefix_bytes(line.data, line.size,
							MAX_FUNCTION_BYTES)));
	}
	return span_of("");
}

void
diff_page_add_hunk(DiffPage *page, const FileDiff *diff, const char *path,
		   Hunk span, const Hunk *hunks, guint count)
{
	g_autoptr(GString) header = g_string_new("@@");
	Span function = page->skip > 0 ?
				span_of("") :
				function_before(&diff->old, span.old_start);
	guint32 done = span.new_start, end = span.new_start + span.new_count;

	append_range(header, '-', span.old_start, span.old_count);
	append_range(header, '+', span.new_start, span.new_count);
	g_string_append(header, function.size ? " @@ " : " @@");
	add_line(page, path, header->str, function);

	for (const Hunk *hunk = hunks; hunk < hunks + count; hunk++) {
		guint32 added_end = MIN(end, hunk->new_start + hunk->new_count);

		add_lines(page, path, " ", &diff->new, done, hunk->new_start);
		add_lines(page, path, "-", &diff->old, hunk->old_start,
			  hunk->old_start + hunk->old_count);
		add_lines(page, path, "+", &diff->new,
			  MAX(done, hunk->new_start), added_end);
		done = added_end;
	}
	add_lines(page, path, " ", &diff->new, done, end);
}

/* Hunks whose contexts touch are printed as one. */
static void
add_hunks(DiffPage *page, const FileDiff *diff, const char *path,
	  guint32 context)
{
	const Hunk *hunks = (const Hunk *)diff->hunks->data;

	for (guint first = 0, end = 0;
	     first < diff->hunks->len && !page->is_full; first = end) {
		guint32 before = MIN(context, hunks[first].old_start);
		Hunk gap;

		do
			gap = diff_stretch_before(diff->hunks, ++end,
						  diff->old.count);
		while (end < diff->hunks->len && gap.old_count <= 2 * context);

		guint32 after = MIN(context, gap.old_count);
		Hunk span = {
			hunks[first].old_start - before,
			gap.old_start + after - hunks[first].old_start + before,
			hunks[first].new_start - before,
			gap.new_start + after - hunks[first].new_start + before
		};
		diff_page_add_hunk(page, diff, path, span, hunks + first,
				   end - first);
	}
}

static GBytes *
lend_text(const RenameFile *side, gpointer unused G_GNUC_UNUSED)
{
	Span text = file_bytes(side->data);

	return g_bytes_new_static(text.data, text.size);
}

static void
add_rename(DiffPage *page, const FileChange *change, const FileDiff *diff)
{
	g_autoptr(GArray) sides = rename_files_new();
	g_autofree char *from = quote_path("", change->old_path);
	g_autofree char *to = quote_path("", change->path);
	const File *files[] = { diff->old_file, diff->new_file };

	for (gsize i = 0; i < G_N_ELEMENTS(files); i++)
		g_array_append_val(sides,
				   ((RenameFile){ .blob = files[i]->info.blob,
						  .mode = files[i]->info.mode,
						  .data = files[i] }));

	/* A changed binary file is not stored, so it cannot be measured. */
	guint similarity = rename_similarity(
		&g_array_index(sides, RenameFile, 0),
		&g_array_index(sides, RenameFile, 1), lend_text, NULL);
	if (similarity > 0)
		add_format(page, "similarity index %u%%", similarity);
	add_format(page, "rename from %s", from);
	add_format(page, "rename to %s", to);
}

/* Returns whether the content differs. */
static gboolean
add_header(DiffPage *page, const FileChange *change, const FileDiff *diff)
{
	static const FileInfo absent = { 0 };
	const FileInfo *old = diff->old_file ? &diff->old_file->info : &absent;
	const FileInfo *new = diff->new_file ? &diff->new_file->info : &absent;
	g_autofree char *a = quote_path("a/", change->old_path);
	g_autofree char *b = quote_path("b/", change->path);
	char old_id[SHA_HEX_SIZE], new_id[SHA_HEX_SIZE], mode[16] = "";

	add_format(page, "diff --git %s %s", a, b);
	if (!old->mode || !new->mode) {
		add_format(page, "%s file mode %06o",
			   old->mode ? "deleted" : "new",
			   old->mode | new->mode);
	} else if (old->mode != new->mode) {
		add_format(page, "old mode %06o", old->mode);
		add_format(page, "new mode %06o", new->mode);
	} else {
		g_snprintf(mode, sizeof mode, " %06o", new->mode);
	}
	if (change->old_path != change->path && old->mode && new->mode)
		add_rename(page, change, diff);

	if (memcmp(old->blob, new->blob, sizeof old->blob) == 0)
		return FALSE;
	add_format(page, "index %.12s..%.12s%s", sha_to_hex(old->blob, old_id),
		   sha_to_hex(new->blob, new_id), mode);
	return TRUE;
}

static gboolean
add_change(DiffPage *page, Store *store, FileChange change, guint32 context,
	   GError **error)
{
	g_auto(FileDiff) diff = { 0 };

	if (!file_diff_load(&diff, store, change.old_version, change.version,
			    DIFF_AS_SHOW, error))
		return FALSE;

	/* A file that became a link, say, is shown as deleted and added. */
	if (diff.old_file && diff.new_file &&
	    (diff.old_file->info.mode ^ diff.new_file->info.mode) & S_IFMT) {
		FileChange deletion = change, addition = change;

		deletion.version = addition.old_version = 0;
		return add_change(page, store, deletion, context, error) &&
		       add_change(page, store, addition, context, error);
	}

	if (!add_header(page, &change, &diff))
		return TRUE;
	if (diff.is_binary || diff.is_unreadable) {
		g_autofree char *old =
			side_name("a/", change.old_path, change.old_version);
		g_autofree char *new =
			side_name("b/", change.path, change.version);

		add_format(page, "%s files %s and %s differ",
			   diff.is_binary ? "Binary" : "Unreadable", old, new);
	} else if (diff.hunks->len > 0) {
		diff_page_add_names(page, &change);
		add_hunks(page, &diff, change.path, context);
	}
	return TRUE;
}

gboolean
diff_page_add_changes(DiffPage *page, Store *store, const GArray *changes,
		      const PathFilter *filter, guint32 context, GError **error)
{
	guint64 first_line = page->skip + 1;

	for (guint i = 0; i < changes->len && !page->is_full; i++) {
		FileChange change = g_array_index(changes, FileChange, i);

		if (tool_out_of_time(page->call))
			return fail(
				error, ANNALS_ERROR_LIMIT,
				"ran out of time on the way to line %" G_GUINT64_FORMAT
				" of the diff\n"
				"hint: Narrow the call with paths.",
				first_line);
		if (filter && !filter_matches(filter, change.path) &&
		    !filter_matches(filter, change.old_path))
			continue;
		if (!add_change(page, store, change, context, error))
			return FALSE;
	}
	return TRUE;
}

void
diff_page_add_text(DiffPage *page, Span text)
{
	g_auto(Lines) lines = { 0 };

	lines_init(&lines, text.data, text.size);
	for (guint32 i = 0; i < lines.count && !page->is_full; i++)
		add_line(page, "the patch", "", lines_span(&lines, i));
}

GString *
diff_text(const ToolCall *call, Store *store, const FileChange *changes,
	  guint count, GError **error)
{
	const ToolCall unpaged = { .for_person = TRUE };
	g_auto(DiffPage) page = diff_page(&unpaged, 0);

	for (guint i = 0; i < count; i++)
		if (!tool_check_time(call, error) ||
		    !add_change(&page, store, changes[i], 3, error))
			return NULL;
	return g_string_new_len(page.text->str, (gssize)page.text->len);
}
