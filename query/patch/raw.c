/*
 * query/patch/raw.c - posted patches as git apply takes them
 */
#include "query/patch/raw.h"

#include "common/mail/redact.h"
#include "query/patch/apply.h"
#include "query/patch/encoding.h"

#define BINARY_START "GIT binary patch"

/* With fewer old lines, git could apply a hunk in the wrong place. */
#define LEAST_OLD_LINES 2

/* One file that is being written anew. */
typedef struct {
	const RawWriter *writer;
	const PatchFile *file;
	Original original; /* loaded only if some line is looked up */
	gboolean lost_crs; /* the file has CRLFs, and the diff has none */
	GString *out;
} Rewrite;

void
raw_writer_clear(RawWriter *writer)
{
	g_clear_pointer(&writer->added, g_hash_table_unref);
	g_clear_pointer(&writer->origins.posted, cached_unref);
	g_clear_pointer(&writer->origins.latest, cached_unref);
	g_clear_pointer(&writer->origins.store, store_close);
}

static char *
added_key(const char *path, const HunkLine *line)
{
	return g_strdup_printf("%s\n%.*s", path, (int)line->text.size,
			       line->text.data);
}

/* Later parts of the series will find these lines as they are, redacted. */
static void
note_added_lines(RawWriter *writer, const PatchFile *file)
{
	if (!writer->added)
		writer->added = g_hash_table_new_full(g_str_hash, g_str_equal,
						      g_free, NULL);
	for (guint h = 0; h < file->hunk_count; h++)
		for (guint i = 0; i < file->hunks[h].line_count; i++) {
			const HunkLine *line = &file->hunks[h].lines[i];

			if (line->sign == '+' &&
			    span_find(line->text, REDACTED))
				g_hash_table_add(writer->added,
						 added_key(file->path, line));
		}
}

/* Whether it must match a line that has an address in place of "[email]". */
static gboolean
hides_address(const RawWriter *writer, const PatchFile *file,
	      const HunkLine *line)
{
	if (line->sign == '+' || !span_find(line->text, REDACTED))
		return FALSE;

	g_autofree char *key = added_key(file->old_path, line);

	return !writer->added || !g_hash_table_contains(writer->added, key);
}

static gboolean
hides_addresses(const RawWriter *writer, const PatchFile *file)
{
	for (guint h = 0; h < file->hunk_count; h++)
		for (guint i = 0; i < file->hunks[h].line_count; i++)
			if (hides_address(writer, file,
					  &file->hunks[h].lines[i]))
				return TRUE;
	return FALSE;
}

static gboolean
has_git_header(const PatchFile *file)
{
	return (span_starts(file->header, "diff --git a/") ||
		span_starts(file->header, "diff --git \"a/")) &&
	       !span_find(file->header, "\n*** ");
}

static gsize
count_lines(Span text)
{
	gsize count = 0;

	for (; text.size > 0; count++)
		span_take_line(&text);
	return count;
}

/* Such as the tail of a hunk's heading, which a mailer wrapped. */
static gboolean
has_stray_lines(const PatchFile *file)
{
	gsize count = count_lines(file->header) + file->hunk_count;

	for (guint h = 0; h < file->hunk_count; h++)
		for (guint i = 0; i < file->hunks[h].line_count; i++)
			count += file->hunks[h].lines[i].lacks_newline ? 2 : 1;
	return !file->is_binary && count != count_lines(file->text);
}

/* A blank line ends binary data, but a diff in a body is cut out without it. */
static gboolean
lacks_blank_line(const PatchFile *file)
{
	return span_find(file->header, BINARY_START) &&
	       !span_ends(file->text, "\n\n");
}

static gboolean
is_unfit_for_git(const RawWriter *writer, const PatchFile *file)
{
	return !has_git_header(file) || has_stray_lines(file) ||
	       lacks_blank_line(file) || hides_addresses(writer, file);
}

/* Sets *may if the diff has no CR, though the file had some at the time. */
static gboolean
may_have_lost_crs(const Origins *origins, const PatchFile *file, gboolean *may,
		  GError **error)
{
	const TreeEntry *entry =
		origins->posted && file->hunk_count > 0 &&
				!span_find(file->text, "\r") ?
			patch_file_find(file, origins->posted) :
			NULL;
	g_autoptr(File) old =
		entry ? store_file(origins->store, entry->version, error) :
			NULL;

	*may = old && span_find(file_bytes(old), "\r\n");
	return old || !entry;
}

static void
append_lines(GString *out, Span lines)
{
	while (lines.size > 0) {
		Span line = span_take_line(&lines);

		g_string_append_len(out, line.data, (gssize)line.size);
		g_string_append_c(out, '\n');
	}
}

/* What git says between "diff --git" and the two names. */
static void
append_extended_header(GString *out, const PatchFile *file)
{
	static const char *const starts[] = { "old mode ",
					      "new mode ",
					      "new file mode ",
					      "deleted file mode ",
					      "similarity index ",
					      "dissimilarity index ",
					      "rename ",
					      "copy ",
					      "index ",
					      "Binary files ",
					      BINARY_START,
					      NULL };

	if (file->action == PATCH_CREATES &&
	    !span_find(file->header, "\nnew file mode "))
		g_string_append(out, "new file mode 100644\n");
	if (file->action == PATCH_DELETES &&
	    !span_find(file->header, "\ndeleted file mode "))
		g_string_append(out, "deleted file mode 100644\n");
	for (Span rest = file->header; rest.size > 0;) {
		Span line = span_take_line(&rest);

		if (span_starts_any(line, starts))
			append_lines(out, line);
	}
}

/* For a diff that git did not write, or wrote with other prefixes. */
static void
append_new_header(GString *out, const PatchFile *file, const Tree *tree)
{
	const TreeEntry *entry = tree ? patch_file_find(file, tree) : NULL;
	const char *old = entry ? entry->name : file->old_path;
	const char *new =
		g_str_equal(file->path, file->old_path) ? old : file->path;

	g_string_append_printf(out, "diff --git a/%s b/%s\n", old, new);
	append_extended_header(out, file);
	if (file->hunk_count == 0)
		return;
	if (file->action == PATCH_CREATES)
		g_string_append(out, "--- /dev/null\n");
	else
		g_string_append_printf(out, "--- a/%s\n", old);
	if (file->action == PATCH_DELETES)
		g_string_append(out, "+++ /dev/null\n");
	else
		g_string_append_printf(out, "+++ b/%s\n", new);
}

/*
 * A line that the branch lacked at the time was added by some earlier patch.
 * Whoever applied that one from here has "[email]" in the line, and whoever
 * took it from the list has the address.
 */
static gboolean
is_uncertain(const Rewrite *rewrite, const PatchHunk *hunk, guint index)
{
	return hides_address(rewrite->writer, rewrite->file,
			     &hunk->lines[index]) &&
	       !original_line_in(&rewrite->original, ORIGINAL_POSTED, hunk,
				 index)
			.data;
}

/* The hunk without uncertain lines of context, where git can do without. */
static PatchHunk
trim_context(const Rewrite *rewrite, const PatchHunk *hunk)
{
	guint before = 0, after = 0, count = hunk->line_count;

	for (guint i = 0; i < count && hunk->lines[i].sign == ' '; i++)
		if (is_uncertain(rewrite, hunk, i))
			before = i + 1;

	/* One must stay, or git wants the hunk to end with the file. */
	for (guint i = count; i-- > before + 1 && hunk->lines[i].sign == ' ' &&
			      hunk->lines[i - 1].sign == ' ';)
		if (is_uncertain(rewrite, hunk, i))
			after = count - i;
	if (hunk->old_count < before + after + LEAST_OLD_LINES)
		return *hunk;
	return (PatchHunk){ .old_start = hunk->old_start + before,
			    .old_count = hunk->old_count - before - after,
			    .new_start = hunk->new_start + before,
			    .new_count = hunk->new_count - before - after,
			    .heading = hunk->heading,
			    .lines = hunk->lines + before,
			    .line_count = count - before - after };
}

static void
append_hunk(const Rewrite *rewrite, const PatchHunk *hunk)
{
	GString *out = rewrite->out;
	Span heading = span_trim(hunk->heading);

	/* Where CRs were lost, an added line ends as the one before it. */
	gboolean after_cr = rewrite->lost_crs;

	g_string_append_printf(
		out, "@@ -%u,%u +%u,%u @@%s%.*s\n", hunk->old_start,
		hunk->old_count, hunk->new_start, hunk->new_count,
		heading.size ? " " : "", (int)heading.size, heading.data);
	for (guint i = 0; i < hunk->line_count; i++) {
		const HunkLine *line = &hunk->lines[i];
		gboolean hides =
			hides_address(rewrite->writer, rewrite->file, line);
		Span found =
			hides || (rewrite->lost_crs && line->sign != '+') ?
				original_line(&rewrite->original, hunk, i) :
				(Span){ 0 };
		Span text = hides && found.data ? span_first_line(found) :
						  line->text;

		if (rewrite->lost_crs && found.data && !line->lacks_newline)
			after_cr = span_last(found) == '\r';
		g_string_append_c(out, line->sign);
		g_string_append_len(out, text.data, (gssize)text.size);
		if (line->has_cr || (after_cr && !line->lacks_newline))
			g_string_append_c(out, '\r');
		g_string_append(out,
				line->lacks_newline ?
					"\n\\ No newline at end of file\n" :
					"\n");
	}
}

static void
append_file(const Rewrite *rewrite)
{
	const PatchFile *file = rewrite->file;

	if (has_git_header(file))
		append_lines(rewrite->out, file->header);
	else
		append_new_header(rewrite->out, file,
				  rewrite->writer->origins.posted);
	if (file->is_binary)
		append_lines(rewrite->out,
			     span_from(file->text, file->header.size));
	if (lacks_blank_line(file))
		g_string_append_c(rewrite->out, '\n');
	for (guint i = 0; i < file->hunk_count; i++) {
		PatchHunk hunk = trim_context(rewrite, &file->hunks[i]);

		append_hunk(rewrite, &hunk);
	}
}

static gboolean
rewrite_file(const RawWriter *writer, GString *out, const PatchFile *file,
	     GError **error)
{
	Rewrite rewrite = { .writer = writer, .file = file, .out = out };
	gboolean may_lack_crs;
	gboolean ok = may_have_lost_crs(&writer->origins, file, &may_lack_crs,
					error) &&
		      (!(may_lack_crs || hides_addresses(writer, file)) ||
		       original_load(&rewrite.original, &writer->origins, file,
				     error));

	if (ok) {
		rewrite.lost_crs =
			may_lack_crs && original_has_crs(&rewrite.original);
		append_file(&rewrite);
	}
	original_clear(&rewrite.original);
	return ok;
}

static gboolean
needs_rewriting(const RawWriter *writer, const ParsedPatch *patch,
		gboolean *needs, GError **error)
{
	*needs = patch->is_context || patch->is_mended;
	for (guint i = 0; !*needs && i < patch->file_count; i++) {
		if (!may_have_lost_crs(&writer->origins, &patch->files[i],
				       needs, error))
			return FALSE;
		*needs |= is_unfit_for_git(writer, &patch->files[i]);
	}
	return TRUE;
}

gboolean
raw_append(RawWriter *writer, GString *out, Patch *patch, GStrv paths,
	   GError **error)
{
	gboolean rewrites;

	if (!patch_restore_encoding(patch, writer->origins.store,
				    writer->origins.posted, error) ||
	    !needs_rewriting(writer, patch->parsed, &rewrites, error))
		return FALSE;
	if (!rewrites)
		patch_append(out, patch, paths);
	for (guint i = 0; i < patch->parsed->file_count; i++) {
		const PatchFile *file = &patch->parsed->files[i];

		if (!patch_file_is_among(file, paths))
			continue;
		if (rewrites && !rewrite_file(writer, out, file, error))
			return FALSE;
		note_added_lines(writer, file);
	}
	return TRUE;
}
