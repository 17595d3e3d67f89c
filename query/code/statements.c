#include "query/code/statements.h"

#include "common/text/path.h"
#include "query/symbols/tokens.h"

/* A bracket that never closes, as under two arms of an #if, ends here. */
#define MAX_STATEMENT_LINES 16

/* What one line's tokens say of the statement that it is in. */
typedef struct {
	const Token *first,
		*last; /* of its code; NULL if it is prose or blank */
	int depth;     /* the brackets opened, less those closed */
} LineCode;

static gboolean
is_document(const char *path)
{
	static const char *const endings[] = { "md",   "rst",  "txt",
					       "adoc", "sgml", "html",
					       "tex",  "pod",  NULL };
	const char *name = path_base_name(path), *dot = strrchr(name, '.');

	return g_str_has_prefix(name, "README") ||
	       (dot && (span_is_any_nocase(span_of(dot + 1), endings) ||
			g_ascii_isdigit(dot[1])));
}

static Span
whole_text(const Statements *statements)
{
	return (Span){ statements->lines->text, statements->lines->size };
}

/* A string that fills the line, such as a docstring, is no code either. */
static LineCode
read_line(const Statements *statements, guint32 token, guint32 line)
{
	const Token *tokens = (const Token *)statements->tokens->data;
	guint32 end = statements->lines->starts[line + 1];
	LineCode code = { 0 };

	/* The tokenizer knows this comment only where it knows the language. */
	if (token < statements->tokens->len && tokens[token].mark == '#' &&
	    span_starts(span_trim_start(lines_span(statements->lines, line)),
			"# "))
		return code;
	for (; token < statements->tokens->len && tokens[token].offset < end;
	     token++) {
		const Token *it = &tokens[token];

		if (it->kind == TOKEN_COMMENT || it->line != line)
			continue;
		code.first = code.first ? code.first : it;
		code.last = it;
		code.depth += (it->mark == '(' || it->mark == '[') -
			      (it->mark == ')' || it->mark == ']');
	}
	return code;
}

/* Whether the code of a line goes on with the statement before it. */
static gboolean
continues(const Statements *statements, LineCode before, LineCode line)
{
	static const char *const operators[] = { "&&", "||", "|", "?",
						 "+",  "->", "=", NULL };
	Span text = whole_text(statements);

	if (byte_in(before.last->mark, ";{}"))
		return FALSE;
	return before.depth > 0 ||
	       span_is_any_nocase(token_text(text, before.last), operators) ||
	       (line.first &&
		span_is_any_nocase(token_text(text, line.first), operators));
}

/* Prose loses the signs that only frame a comment, which rewrapping moves. */
static Span
skip_frame(Span text)
{
	while (byte_in(span_at(text, 0), "*/#\\") ||
	       g_ascii_isspace(span_at(text, 0)) || span_starts(text, "--"))
		text = span_from(text, text.data[0] == '-' ? 2 : 1);
	return text;
}

void
statements_init(Statements *statements, const Lines *lines, const char *path)
{
	Span text = lines->count > 0 ? (Span){ lines->text, lines->size } :
				       span_of("");
	GArray *all = g_array_new(FALSE, FALSE, sizeof(Statement));
	GArray *tokens = tokenize(is_document(path) ? span_of("") : text,
				  language_of(path, text));
	Statement *open = NULL;
	LineCode so_far = { 0 };

	*statements = (Statements){ lines, tokens, all,
				    g_new(guint32, lines->count + 1) };
	for (guint32 i = 0, token = 0; i < lines->count; i++) {
		while (token < tokens->len &&
		       token_end(&g_array_index(tokens, Token, token)) <=
			       lines->starts[i])
			token++;

		LineCode code = read_line(statements, token, i);

		if (!code.first && skip_frame(lines_span(lines, i)).size == 0) {
			statements->of_line[i] = NO_STATEMENT;
			open = NULL;
			continue;
		}
		if (!open || open->is_prose ||
		    i - open->start >= MAX_STATEMENT_LINES ||
		    !continues(statements, so_far, code)) {
			g_array_append_val(
				all, ((Statement){ .start = i,
						   .first_token = token,
						   .is_prose = !code.first }));
			open = &g_array_index(all, Statement, all->len - 1);
			so_far.depth = 0;
		}
		if (code.first)
			so_far = (LineCode){ code.first, code.last,
					     so_far.depth + code.depth };
		open->end = i + 1;
		statements->of_line[i] = all->len - 1;
	}
}

void
statements_clear(Statements *statements)
{
	for (guint i = 0; statements->all && i < statements->all->len; i++) {
		g_free(statements_peek(statements, i)->terms);
		g_free(statements_peek(statements, i)->sorted);
	}
	g_clear_pointer(&statements->tokens, g_array_unref);
	g_clear_pointer(&statements->all, g_array_unref);
	g_clear_pointer(&statements->of_line, g_free);
}

static void
add_term(GArray *terms, Span text, guint32 line, gboolean is_text)
{
	Term term = { text, 5381, line, is_text };

	for (gsize i = 0; i < text.size; i++)
		term.hash = term.hash * 33 + (guint8)text.data[i];
	g_array_append_val(terms, term);
}

static void
add_words(GArray *terms, Span text, guint32 line, gboolean is_string)
{
	while ((text = is_string ? text : skip_frame(text)).size > 0) {
		gsize size = 0;

		while (is_name_byte(span_at(text, size)) ||
		       (guint8)span_at(text, size) >= 0x80)
			size++;
		if (size == 0)
			size = text.size - span_trim_start(text).size;
		add_term(terms, span_head(text, MAX(size, 1)), line, TRUE);
		text = span_from(text, MAX(size, 1));
	}
}

/* Of a token that spans lines, each line has its own part. */
static void
add_code(GArray *terms, const Statements *statements, const Statement *it)
{
	const Lines *lines = statements->lines;

	for (guint32 i = it->first_token; i < statements->tokens->len; i++) {
		const Token *token =
			&g_array_index(statements->tokens, Token, i);
		Span text = token_text(whole_text(statements), token);

		if (token->line >= it->end)
			break;
		if (token->kind != TOKEN_COMMENT &&
		    token->kind != TOKEN_STRING) {
			add_term(terms, text, token->line, FALSE);
			continue;
		}
		for (guint32 line = MAX(token->line, it->start);
		     line < it->end && lines->starts[line] < token_end(token);
		     line++)
			add_words(terms,
				  span_trim(span_between(
					  MAX(text.data, lines_at(lines, line)),
					  MIN(span_end(text),
					      lines_at(lines, line + 1)))),
				  line, token->kind == TOKEN_STRING);
	}
}

static int
compare_keys(const void *a, const void *b)
{
	guint64 left = *(const guint64 *)a, right = *(const guint64 *)b;

	return (left > right) - (left < right);
}

const Statement *
statements_get(const Statements *statements, guint32 index)
{
	if (index >= statements->all->len)
		return NULL;

	Statement *it = &g_array_index(statements->all, Statement, index);
	if (it->sorted)
		return it;

	GArray *terms = g_array_sized_new(FALSE, FALSE, sizeof(Term), 16);
	if (it->is_prose)
		add_words(terms, lines_span(statements->lines, it->start),
			  it->start, FALSE);
	else
		add_code(terms, statements, it);
	it->count = terms->len;
	it->terms = (Term *)g_array_free(terms, FALSE);
	it->sorted = g_new(guint64, it->count + 1);
	for (guint i = 0; i < it->count; i++) {
		it->weight += term_weight(&it->terms[i]);
		if (term_is_word(&it->terms[i]))
			it->words |= G_GUINT64_CONSTANT(1)
				     << it->terms[i].hash % 61;
		it->sorted[i] = (guint64)it->terms[i].hash << 8 |
				term_weight(&it->terms[i]);
	}
	qsort(it->sorted, it->count, sizeof *it->sorted, compare_keys);
	return it;
}

Span
statement_text(const Statements *statements, const Statement *statement)
{
	return span_between(lines_at(statements->lines, statement->start),
			    lines_at(statements->lines, statement->end));
}

guint
statement_likeness(const Statement *a, const Statement *b)
{
	guint64 shared = 0;

	if (!a || !b)
		return a == b ? 100 : 0;
	for (guint i = 0, j = 0; i < a->count && j < b->count;) {
		guint64 left = a->sorted[i], right = b->sorted[j];

		shared += left == right ? left & 0xff : 0;
		i += left <= right;
		j += right <= left;
	}
	return (guint)(200 * shared / MAX(a->weight + b->weight, 1));
}
