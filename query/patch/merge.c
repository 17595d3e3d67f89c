#include "query/patch/merge.h"

#include "common/error.h"
#include "common/libgit2.h"

/* Puts each word or sign on a line. A newline becomes an empty one. */
static GString *
split_words(Span text)
{
	GString *words = g_string_sized_new(text.size * 2);

	for (gsize i = 0; i < text.size; i++) {
		if (text.data[i] != '\n')
			g_string_append_c(words, text.data[i]);
		if (!is_name_byte(text.data[i]) ||
		    !is_name_byte(span_at(text, i + 1)))
			g_string_append_c(words, '\n');
	}
	return words;
}

static GString *
join_words(Span words)
{
	GString *text = g_string_sized_new(words.size / 2);

	for (gsize i = 0; i < words.size; i++)
		if (words.data[i] != '\n' || i == 0 ||
		    words.data[i - 1] == '\n')
			g_string_append_c(text, words.data[i]);
	return text;
}

static git_merge_file_input
input_of(Span text)
{
	return (git_merge_file_input){ .version = GIT_MERGE_FILE_INPUT_VERSION,
				       .ptr = text.data,
				       .size = text.size };
}

static gboolean
merge_lines(Span ancestor, Span ours, Span theirs, GString **merged,
	    GError **error)
{
	git_merge_file_input inputs[] = { input_of(ancestor), input_of(ours),
					  input_of(theirs) };
	git_merge_file_result result = { 0 };

	libgit2_start();
	if (git_merge_file(&result, &inputs[0], &inputs[1], &inputs[2], NULL) <
	    0)
		return fail(error, ANNALS_ERROR_SYSTEM, "could not merge: %s",
			    libgit2_reason());
	*merged = result.automergeable ?
			  g_string_new_len(result.ptr, (gssize)result.len) :
			  NULL;
	git_merge_file_result_free(&result);
	return TRUE;
}

gboolean
merge_texts(Span ancestor, Span ours, Span theirs, MergeUnit unit,
	    GString **merged, GError **error)
{
	if (unit == MERGE_LINES)
		return merge_lines(ancestor, ours, theirs, merged, error);

	g_autoptr(GString) ancestor_words = split_words(ancestor);
	g_autoptr(GString) our_words = split_words(ours);
	g_autoptr(GString) their_words = split_words(theirs);
	g_autoptr(GString) words = NULL;

	if (!merge_lines(span_of_string(ancestor_words),
			 span_of_string(our_words), span_of_string(their_words),
			 &words, error))
		return FALSE;
	*merged = words ? join_words(span_of_string(words)) : NULL;
	return TRUE;
}
