#include "query/review/checks/heed.h"

#include "common/patch/equal.h"
#include "query/patch/parts.h"

/* A comment follows the lines that it is about. */
#define LINES_ABOVE 10
#define LINES_BELOW 6

#define MIN_WORD_BYTES 4

LineInHunk
comment_find_line(const Comment *comment, const Patch *patch)
{
	const ParsedPatch *parsed = patch->parsed;
	LineInHunk best = { 0 };
	gint64 least = G_MAXINT64;

	for (const PatchFile *file = parsed->files;
	     file < parsed->files + parsed->file_count; file++)
		for (guint h = 0; g_str_equal(file->path, comment->path) &&
				  h < file->hunk_count;
		     h++)
			for (guint i = 0; i < file->hunks[h].line_count; i++) {
				const HunkLine *line = &file->hunks[h].lines[i];
				gint64 away =
					ABS((gint64)(line->new_line ?
							     line->new_line :
							     line->old_line) -
					    comment->line);

				if (away < least &&
				    patch_lines_alike(
					    line->text,
					    span_of(comment->line_text))) {
					best = (LineInHunk){ &file->hunks[h],
							     line };
					least = away;
				}
			}
	return best;
}

static gboolean
says(const Comment *comment, const char *pattern)
{
	return g_regex_match_simple(pattern, comment->text, G_REGEX_CASELESS,
				    0);
}

/* Whether it wants these lines changed. A mere question may not. */
static gboolean
is_request(const Comment *comment)
{
	/* clang-format off */
	static const char sentence[] = "\\S\\s+\\S+\\s+\\S+\\s+\\S";
	static const char asks[] =
		"^don't|\\b(should(n't)?|must|have to|need(s|ed)?|please|cannot|remove|why not"
		"|(can|can't|could) (we|you)|wrong|bug|leaks?|breaks?|fails?|missing)\\b";
	static const char looks[] =
		"\\b(nit(pick)?s?|typos?|white ?space|indent\\w*|(blank|empty|new) ?lines?"
		"|spaces?|tabs?|minor|ditto|same here)\\b";
	static const char waiver[] =
		"^(yes|\\+ ?1)\\b|\\b(fyi|up to you|as.is|later|follow.?up|feel free|big deal|is fine"
		"|leave it|merged|applied|trivial|curio\\w+|wonder\\w*|am I missing|guess|suppose"
		"|may ?be|perhaps|probably|(any|no)thing wrong)\\b";
	static const char other_file[] = "\\w\\.([cht]|sh|py|am|ac|in|map|md|rst)\\b";
	/* clang-format on */

	return says(comment, sentence) && says(comment, asks) &&
	       !says(comment, looks) && !says(comment, waiver) &&
	       !says(comment, other_file);
}

/* NULL if that is outside the hunk. */
static const HunkLine *
line_beside(LineInHunk at, int offset)
{
	ptrdiff_t index = at.line - at.hunk->lines + offset;

	return index >= 0 && index < at.hunk->line_count ?
		       &at.hunk->lines[index] :
		       NULL;
}

static gboolean
surroundings_are_same(LineInHunk before, LineInHunk after)
{
	if (!before.line || !after.line)
		return FALSE;
	for (int offset = -LINES_ABOVE; offset <= LINES_BELOW; offset++) {
		const HunkLine *a = line_beside(before, offset),
			       *b = line_beside(after, offset);

		if (a != b && (!a || !b || a->sign != b->sign ||
			       !patch_lines_alike(a->text, b->text)))
			return FALSE;
	}
	return TRUE;
}

/* The next of a text's longer words, in lower case, for the caller to free. */
static char *
take_long_word(Span *text)
{
	for (Span word; (word = span_next_name(text)).size > 0;)
		if (word.size >= MIN_WORD_BYTES)
			return g_ascii_strdown(word.data, (gssize)word.size);
	return NULL;
}

/* Adds "step" to a word's count for each time that the text has it. */
static void
count_words(GHashTable *counts, Span text, int step)
{
	for (char *word; (word = take_long_word(&text)); g_free(word)) {
		int *count = g_hash_table_lookup(counts, word);

		if (count)
			*count += step;
	}
}

static void
count_in_version(GHashTable *counts, PartVersion version, int step)
{
	const ParsedPatch *parsed = version.patch->parsed;

	count_words(counts, span_of(version.log), step);
	count_words(counts, span_of(version.cover), step);
	for (guint i = 0; i < parsed->line_count; i++)
		if (parsed->lines[i].sign != ' ')
			count_words(counts, parsed->lines[i].text, step);
}

/* The reviewer's name counts too, since a changelog may thank them. */
static gboolean
words_are_as_frequent(const Comment *comment, PartVersion before,
		      PartVersion after)
{
	g_autoptr(GHashTable) counts =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autofree char *all =
		g_strjoin(" ", comment->text, comment->author, NULL);
	Span text = span_of(all);
	GHashTableIter iter;
	int *count;

	for (char *word; (word = take_long_word(&text));)
		g_hash_table_insert(counts, word, g_new0(int, 1));
	count_in_version(counts, before, -1);
	count_in_version(counts, after, 1);
	g_hash_table_iter_init(&iter, counts);
	while (g_hash_table_iter_next(&iter, NULL, (gpointer *)&count))
		if (*count != 0)
			return FALSE;
	return TRUE;
}

/*
 * A partial reroll carries a part over, and says nothing about it. A comment on
 * a line of context is mostly an aside.
 */
gboolean
comment_seems_ignored(const Comment *comment, PartVersion before,
		      PartVersion after)
{
	g_autofree char *tag = g_strconcat("ed-by: ", comment->author, NULL);

	return before.patch->id != after.patch->id && *comment->sign != ' ' &&
	       g_str_equal(part_title(before.patch), part_title(after.patch)) &&
	       is_request(comment) && !strstr(after.log, tag) &&
	       surroundings_are_same(comment_find_line(comment, before.patch),
				     comment_find_line(comment, after.patch)) &&
	       words_are_as_frequent(comment, before, after);
}
