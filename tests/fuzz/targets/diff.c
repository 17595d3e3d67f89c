/*
 * The input is a patch; then, after a line "=====", a reply that quotes it.
 * The patch's counts must add up, and each comment must be on one of its lines.
 */
#include "common/patch/patch.h"
#include "indexer/reviews/comments.h"
#include "tests/fuzz/fuzz.h"

static const char *const tree_folders[] = { "src", "doc", NULL };

static void
check_every_line_is_read(Span text)
{
	g_auto(PatchReader) reader = patch_reader(text, tree_folders);
	PatchLine line;

	for (guint number = 1; patch_read(&reader, &line); number++) {
		Span want = span_take_line(&text);

		g_assert_cmpuint(line.number, ==, number);
		g_assert_true(line.whole.data == want.data);
		g_assert_cmpuint(line.whole.size, ==, want.size);
		g_assert_true(is_storable_or_null(line.path));
		g_assert_true(is_storable_or_null(line.old_path));
	}
	g_assert_cmpuint(text.size, ==, 0);
}

static void
check_hunk(const PatchHunk *hunk, guint *added, guint *removed)
{
	guint old_count = 0, new_count = 0;

	for (guint i = 0; i < hunk->line_count; i++) {
		const HunkLine *line = &hunk->lines[i];

		g_assert_true(byte_in(line->sign, "+- "));
		g_assert_cmpint(line->sign == '+', ==, !line->old_line);
		g_assert_cmpint(line->sign == '-', ==, !line->new_line);

		/* They are stored as integers of SQL. */
		g_assert_cmpuint(line->old_line, <=, G_MAXINT32);
		g_assert_cmpuint(line->new_line, <=, G_MAXINT32);
		old_count += line->sign != '+';
		new_count += line->sign != '-';
	}
	g_assert_cmpuint(hunk->old_count, ==, old_count);
	g_assert_cmpuint(hunk->new_count, ==, new_count);
	*added += hunk->line_count - old_count;
	*removed += hunk->line_count - new_count;
}

static void
check_parsed(Span text)
{
	g_autoptr(ParsedPatch) patch = patch_parse(text, tree_folders);
	guint hunks = 0, lines = 0;

	for (guint f = 0; f < patch->file_count; f++) {
		const PatchFile *file = &patch->files[f];
		guint added = 0, removed = 0;

		for (guint h = 0; h < file->hunk_count; h++) {
			check_hunk(&file->hunks[h], &added, &removed);
			lines += file->hunks[h].line_count;
		}
		g_assert_cmpuint(file->added, ==, added);
		g_assert_cmpuint(file->removed, ==, removed);
		hunks += file->hunk_count;
	}
	g_assert_cmpuint(patch->hunk_count, ==, hunks);
	g_assert_cmpuint(patch->line_count, ==, lines);
}

static void
check_comments(Span patch, Span reply, gboolean may_paste)
{
	char *paths[] = { "src/a.c", NULL };
	g_autoptr(GPtrArray) patches =
		g_ptr_array_new_with_free_func((GDestroyNotify)quotable_free);

	g_ptr_array_add(patches, quotable_new(1, patch, paths));

	g_autoptr(GArray) comments = review_comments_find(
		reply, span_of("Ann Reed"), patches, may_paste);

	for (guint i = 0; i < comments->len; i++) {
		const ReviewComment *comment =
			&g_array_index(comments, ReviewComment, i);
		g_autofree char *line = span_dup(comment->line->text);

		g_assert_true(is_storable(span_of(comment->quote)));
		g_assert_true(g_str_has_suffix(comment->quote, line));
		g_assert_true(is_storable(span_of(comment->text)));
		g_assert_nonnull(span_find(reply, comment->text));
	}
}

void
fuzz_target(Span input)
{
	Span reply = input, patch = take_until(&reply, "=====\n");

	check_every_line_is_read(patch);
	check_parsed(patch);

	/* Comments are looked for in stored mail only. */
	if (is_storable(input)) {
		check_comments(patch, reply, FALSE);
		check_comments(patch, reply, TRUE);
	}
}
