/*
 * query/symbols/comments.c - the comment that belongs to a definition
 */
#include "query/symbols/finders.h"
#include "query/symbols/words.h"

/* Of the decorators and directives between a comment and its definition. */
#define MAX_LINES_BETWEEN 4
#define MAX_TOKENS_BETWEEN 100

typedef struct {
	Span text;
	const Token *tokens;
	guint count;
} Tokens;

static Span
text_of(const Tokens *all, guint first, guint last)
{
	return span_between(all->text.data + all->tokens[first].offset,
			    all->text.data + token_end(&all->tokens[last]));
}

/* How many lines end between a token and the one before it. */
static guint
newlines_before(const Tokens *all, guint at)
{
	guint count = 0;

	for (guint32 i = token_end(&all->tokens[at - 1]);
	     i < all->tokens[at].offset; i++)
		count += all->text.data[i] == '\n';
	return count;
}

static gboolean
is_own_comment(const Tokens *all, guint at)
{
	const Token *token = &all->tokens[at];

	return token->kind == TOKEN_COMMENT && token->starts_line &&
	       !token->in_directive && !span_starts(text_of(all, at, at), "#!");
}

/* "@decorator", "#ifdef NAME", or "PG_FUNCTION_INFO_V1(name);". */
static gboolean
may_stand_between(const Tokens *all, guint first, guint last, Span name)
{
	const Token *token = &all->tokens[first];

	if (token->mark == '@')
		return TRUE;
	if (token->starts_directive)
		return last > first &&
		       span_starts(text_of(all, first + 1, first + 1), "if");
	return last >= first + 3 && token->kind == TOKEN_NAME &&
	       is_macro_like(text_of(all, first, first)) &&
	       span_compare(text_of(all, first + 2, first + 2), name) == 0;
}

/* The first token of the lines that lead up to a definition's first. */
static guint
skip_lines_between(const Tokens *all, guint at, Span name)
{
	for (guint lines = 0; at > 0 && lines < MAX_LINES_BETWEEN; lines++) {
		guint first = at - 1;

		while (first > 0 && !all->tokens[first].starts_line &&
		       at - first < MAX_TOKENS_BETWEEN)
			first--;
		if (!may_stand_between(all, first, at - 1, name))
			break;
		at = first;
	}
	return at;
}

static gboolean
take_above(const Tokens *all, guint at, Definition *definition)
{
	if (!all->tokens[at].starts_line)
		return FALSE;
	at = skip_lines_between(all, at, definition->written);
	if (at == 0 || !is_own_comment(all, at - 1))
		return FALSE;

	guint last = at - 1, first = last;
	while (first > 0 && is_own_comment(all, first - 1) &&
	       newlines_before(all, first) == 1)
		first--;

	/*
	 * After a blank line it is often a heading for many. At the top of the
	 * file, it is about the file.
	 */
	gboolean may_stand_apart =
		first > 0 && (definition->kind == DEFINES_FUNCTION ||
			      definition->kind == DEFINES_TYPE);
	if (newlines_before(all, at) > (may_stand_apart ? 2 : 1))
		return FALSE;
	definition->comment = text_of(all, first, last);
	definition->comment_start = all->tokens[first].line;
	return TRUE;
}

static gboolean
take_beside(const Tokens *all, guint at, Definition *definition)
{
	at += at < all->count && all->tokens[at].mark == ',';
	if (at >= all->count || all->tokens[at].kind != TOKEN_COMMENT ||
	    all->tokens[at].starts_line)
		return FALSE;
	definition->comment = text_of(all, at, at);
	return TRUE;
}

/* Python's is the string that follows the heading's colon. */
static gboolean
take_docstring(const Tokens *all, guint colon, Definition *definition)
{
	if (colon + 1 >= all->count || all->tokens[colon].mark != ':' ||
	    all->tokens[colon + 1].kind != TOKEN_STRING)
		return FALSE;
	definition->comment = text_of(all, colon + 1, colon + 1);
	return TRUE;
}

void
comment_find(const Outline *outline, const GArray *tokens,
	     Definition *definition)
{
	Span text = outline->text;
	Tokens all = { text, (const Token *)tokens->data, tokens->len };
	guint first = token_index_at(text, tokens, definition->text.data);
	guint next = token_index_at(text, tokens, span_end(definition->text));

	definition->comment_start = definition->start;

	/* Above one of a list, a comment is often for the next few too. */
	if (definition->kind >= DEFINES_ENUMERATOR &&
	    take_beside(&all, next, definition))
		return;
	if (first < all.count && take_above(&all, first, definition))
		return;
	if (outline->language == LANGUAGE_PYTHON)
		take_docstring(&all,
			       token_index_at(text, tokens,
					      span_end(definition->heading)),
			       definition);
	else if (definition->end == definition->start + 1)
		take_beside(&all, next, definition);
}
