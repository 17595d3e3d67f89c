/*
 * The input is a source file, which is read as every language. Its tokens must
 * cover it, and what is found must lie where it is said to.
 */
#include "query/symbols/compare.h"
#include "query/symbols/tokens.h"
#include "tests/fuzz/fuzz.h"

static guint32
line_of(Span text, const char *at)
{
	guint32 line = 0;

	for (const char *next = text.data;
	     next < at && (next = memchr(next, '\n', at - next)); next++)
		line++;
	return line;
}

static void
check_gap(Span gap)
{
	for (gsize i = 0; i < gap.size; i++)
		g_assert_true(g_ascii_isspace(gap.data[i]) ||
			      byte_in(gap.data[i], "\\\xef\xbb\xbf"));
}

static void
check_tokens(Span text, Language language)
{
	g_autoptr(GArray) tokens = tokenize(text, language);
	guint32 done = 0, start = 0, line = 0;

	for (guint i = 0; i < tokens->len; i++) {
		const Token *token = &g_array_index(tokens, Token, i);

		g_assert_cmpuint(token->size, >, 0);
		g_assert_cmpuint(token->offset, >=, done);
		g_assert_cmpuint(token_end(token), <=, text.size);
		check_gap(span_from(span_head(text, token->offset), done));
		line += line_of(span_from(text, start),
				text.data + token->offset);
		g_assert_cmpuint(token->line, ==, line);
		start = token->offset;
		done = token_end(token);
	}
	check_gap(span_from(text, done));
}

static void
check_within(Span inner, Span outer)
{
	g_assert_true(inner.data >= outer.data && inner.size <= outer.size &&
		      span_end(inner) <= span_end(outer));
}

static void
check_definition(const Outline *outline, const Definition *definition)
{
	Span text = outline->text;
	g_autofree char *signature = definition_signature(outline, definition);

	check_within(definition->text, text);
	check_within(definition->heading, definition->text);
	check_within(definition->written, definition->heading);
	if (definition->comment.size > 0)
		check_within(definition->comment, text);
	g_assert_cmpuint(definition->name.size, >, 0);
	g_assert_cmpuint(definition->start, ==,
			 line_of(text, definition->text.data));
	g_assert_cmpuint(definition->comment_start, <=, definition->start);
	g_assert_cmpuint(definition->end, >,
			 line_of(text, definition->written.data));
	g_assert_cmpuint(definition->end, <=,
			 line_of(text, span_end(text) - 1) + 1);
	g_assert_nonnull(outline_definition_at(outline, definition->text.data));
	g_assert_nonnull(signature);
}

/* How many definitions differ. */
static guint
compare(const Outline *old, const Outline *new)
{
	g_autoptr(DefinitionDiff) diff = definition_diff_new(G_MAXUINT);

	definition_diff_add(diff, "a", old, "a", new);
	return definition_diff_finish(diff)->len;
}

void
fuzz_target(Span input)
{
	for (Language language = LANGUAGE_UNKNOWN; language <= LANGUAGE_TCL;
	     language++) {
		g_auto(Outline) outline = { 0 };
		g_auto(Outline) half = { 0 };

		check_tokens(input, language);
		outline_init(&outline, input, language);
		for (guint i = 0; i < outline.definitions->len; i++)
			check_definition(&outline,
					 outline_definition(&outline, i));
		if (language != LANGUAGE_C)
			continue;
		outline_init(&half, span_from(input, input.size / 2), language);
		g_assert_cmpuint(compare(&outline, &outline), ==, 0);
		g_assert_cmpuint(compare(&half, &outline), <=,
				 outline.definitions->len +
					 half.definitions->len);
	}
}
