/*
 * query/code/relayout.c - follows lines through a reformatting
 *
 * Both files are written out with one word or sign on each line, and those are
 * diffed. Where the lines broke no longer matters then.
 */
#include "query/code/likeness.h"

#include "common/db/ids.h"
#include "common/diff/diff.h"
#include "common/diff/layout.h"

typedef struct {
	GString *text;
	Lines tokens;
	Ids *line_of; /* by token */
} Tokens;

static void
tokens_clear(Tokens *tokens)
{
	lines_clear(&tokens->tokens);
	g_string_free(tokens->text, TRUE);
	g_array_unref(tokens->line_of);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tokens, tokens_clear)

static Tokens
tokenize(const Lines *lines)
{
	Tokens tokens = { .text = g_string_sized_new(2 * lines->size),
			  .line_of = ids_new() };
	g_autoptr(GString) normalized = g_string_new(NULL);
	g_autofree guint32 *ends = g_new(guint32, lines->count + 1);

	layout_normalize(normalized, lines, 0, lines->count, ends);
	for (guint32 line = 0, at = 0; line < lines->count; line++)
		while (at < ends[line]) {
			guint32 start = at++;

			if (normalized->str[start] == ' ')
				continue;
			while (at < ends[line] &&
			       is_name_byte(normalized->str[start]) &&
			       is_name_byte(normalized->str[at]))
				at++;
			g_string_append_len(tokens.text,
					    normalized->str + start,
					    at - start);
			g_string_append_c(tokens.text, '\n');
			ids_add(tokens.line_of, line);
		}
	lines_init(&tokens.tokens, tokens.text->str, tokens.text->len);
	return tokens;
}

/* The old line of each new token, or NO_SOURCE. */
static guint32 *
trace_tokens(const Tokens *old, const Tokens *new, GError **error)
{
	g_autoptr(GArray) hunks =
		diff_lines(&old->tokens, &new->tokens, DIFF_AS_LINE_LOG, error);
	gsize size = (new->tokens.count + 1) * sizeof(guint32);

	if (!hunks)
		return NULL;

	guint32 *from = memset(g_malloc(size), 0xff, size);
	for (guint i = 0; i <= hunks->len; i++) {
		Hunk same = diff_stretch_before(hunks, i, old->tokens.count);

		for (guint32 n = 0; n < same.new_count; n++)
			from[same.new_start + n] =
				ids_data(old->line_of)[same.old_start + n];
	}
	return from;
}

/*
 * The old line that gave these tokens the most text; NO_SOURCE if any is new.
 */
static guint32
main_source(const Tokens *new, const guint32 *from, guint32 start, guint32 end)
{
	guint32 best = NO_SOURCE, best_bytes = 0, bytes = 0;

	for (guint32 i = start; i < end; i++) {
		if (from[i] == NO_SOURCE)
			return NO_SOURCE;
		bytes = (i > start && from[i] == from[i - 1] ? bytes : 0) +
			lines_length(&new->tokens, i);
		if (bytes > best_bytes) {
			best = from[i];
			best_bytes = bytes;
		}
	}
	return best;
}

gboolean
trace_relayout(const Lines *old, const Lines *new, guint32 *sources,
	       GError **error)
{
	g_auto(Tokens) before = tokenize(old);
	g_auto(Tokens) after = tokenize(new);
	g_autofree guint32 *from = trace_tokens(&before, &after, error);
	guint32 last = NO_SOURCE; /* the latest old line reached */

	for (guint32 line = 0, end = 0; from && line < new->count; line++) {
		guint32 start = end, source;

		while (end < after.tokens.count &&
		       ids_data(after.line_of)[end] == line)
			end++;
		if (start < end) {
			source = main_source(&after, from, start, end);
			last = from[end - 1] == NO_SOURCE ? last :
							    from[end - 1];
		} else {
			/* An empty line takes the next if that is empty too. */
			if (last + 1 < old->count &&
			    !ids_contain(before.line_of, last + 1))
				last++;
			source = last;
		}
		if (sources[line] == NO_SOURCE)
			sources[line] = source;
	}
	return from != NULL;
}
