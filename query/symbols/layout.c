/*
 * query/symbols/layout.c - definitions that begin with a keyword
 *
 * This goes by the layout that hand-written code keeps to, not by parsing. Only
 * Perl can parse Perl, and a shell's braces are just words.
 */
#include "common/text/lines.h"
#include "query/symbols/finders.h"
#include "query/symbols/words.h"

static const char *const function_words[] = { "def",	  "sub",  "fn", "func",
					      "function", "proc", NULL };
static const char *const type_words[] = { "struct", "union", "enum",
					  "class",  "trait", "interface",
					  NULL };
static const char *const modifier_words[] = { "static", "pub",	   "async",
					      "export", "default", "unsafe",
					      "public", "private", "protected",
					      NULL };
static const char *const sql_words[] = { "function", "procedure", "view",
					 "table",    "type",	  NULL };
static const char *const sql_modifiers[] = { "or",	 "replace",
					     "temp",	 "temporary",
					     "unlogged", "materialized",
					     "foreign",	 NULL };

/*
 * The search for a definition's end reads ahead, and to the end of the file if
 * there is none. After so many times its size, the rest of a file is given up.
 */
#define MAX_PASSES 200

#define MAX_HEADING_LINES 100

typedef struct {
	const Outline *outline;
	const GArray *tokens;
	Lines lines;
	guint64 bytes_read;
} Layout;

static Span
read_line(Layout *file, guint32 index)
{
	Span line = lines_span(&file->lines, index);

	file->bytes_read += line.size + 1;
	return line;
}

/* The token that a byte is in, or else the next one; NULL after the last. */
static const Token *
token_at(const Layout *file, const char *at)
{
	guint index = token_index_at(file->outline->text, file->tokens, at);

	return index < file->tokens->len ?
		       &g_array_index(file->tokens, Token, index) :
		       NULL;
}

/* A line, less the comments at its end. */
static Span
code_of(Layout *file, guint32 index)
{
	Span line = span_trim_end(read_line(file, index));

	while (line.size > 0) {
		const Token *last = token_at(file, span_end(line) - 1);

		if (!last || last->kind != TOKEN_COMMENT)
			break;

		const char *start = token_text(file->outline->text, last).data;
		if (start >= span_end(line))
			break;
		line = span_trim_end(
			span_between(line.data, MAX(start, line.data)));
	}
	return line;
}

/* Whether a line begins within a string or a comment of an earlier line. */
static gboolean
continues_token(const Layout *file, guint32 index)
{
	const Token *first = token_at(file, lines_at(&file->lines, index));

	return first && first->line < index;
}

/* Names in these languages may have letters outside ASCII. */
static Span
take_name(Span *text)
{
	Span rest = span_trim_start(*text);
	Span name = span_head(rest, identifier_size(rest));

	*text = span_from(rest, name.size);
	return name;
}

static gsize
indent_of(Span line)
{
	return line.size - span_trim_start(line).size;
}

/* The line on which the parameters end, and any "where" clause of Rust. */
static guint32
last_of_heading(Layout *file, guint32 index)
{
	guint32 limit = MIN(file->lines.count, index + MAX_HEADING_LINES);
	gboolean has_clause = FALSE;
	int depth = 0;

	for (guint32 i = index; i < limit; i++) {
		Span code = code_of(file, i);

		for (gsize at = 0; at < code.size; at++) {
			if (depth == 0 && code.data[at] == '{')
				return i;
			depth +=
				(code.data[at] == '(') - (code.data[at] == ')');
		}
		has_clause |= file->outline->language == LANGUAGE_RUST &&
			      i + 1 < limit &&
			      span_starts(span_trim_start(code_of(file, i + 1)),
					  "where");
		if (depth <= 0 && (!has_clause || span_ends(code, ";")))
			return i;
	}
	return index;
}

/* Past the brace that closes a body, which stands under the body's heading. */
static guint32
end_of_braces(Layout *file, guint32 start)
{
	gsize indent = indent_of(lines_span(&file->lines, start));
	guint32 index = last_of_heading(file, start);
	Span heading = code_of(file, index);

	if (!span_find(heading, "{") && index + 1 < file->lines.count &&
	    span_starts(code_of(file, index + 1), "{") &&
	    span_ends(code_of(file, index + 1), "}"))
		return index + 2;
	if (span_find(heading, "{") &&
	    (span_ends(heading, "}") || span_ends(heading, ";")))
		return index + 1;
	for (guint32 i = index + 1; i < file->lines.count; i++) {
		Span line = read_line(file, i);

		if (indent_of(line) <= indent &&
		    span_starts(span_trim_start(line), "}"))
			return i + 1;
	}
	return index + 1;
}

static guint32
end_of_indented(Layout *file, guint32 index)
{
	gsize indent = indent_of(lines_span(&file->lines, index));
	guint32 end = index + 1;

	for (guint32 i = end; i < file->lines.count; i++) {
		Span line = read_line(file, i);

		if (span_trim(line).size == 0)
			continue;
		if (indent_of(line) <= indent && !continues_token(file, i)) {
			if (code_of(file, i).size == 0)
				continue;
			if (!span_starts(span_trim_start(line), ")"))
				break;
		}
		end = i + 1;
	}
	return end;
}

/* "$$" or "$tag$" at the start of a text; else nothing. */
static Span
dollar_quote(Span text)
{
	gsize size = 1;

	while (span_starts(text, "$") && is_name_byte(span_at(text, size)))
		size++;
	return span_head(text,
			 span_starts(text, "$") && span_at(text, size) == '$' ?
				 size + 1 :
				 0);
}

/* Past the first semicolon that is outside all braces and dollar quotes. */
static guint32
end_of_statement(Layout *file, guint32 index)
{
	int depth = 0;
	Span open = { 0 };

	for (guint32 i = index; i < file->lines.count; i++) {
		Span code = code_of(file, i);

		for (gsize at = 0; at < code.size; at++) {
			Span quote = dollar_quote(span_from(code, at));

			if (open.size == 0) {
				depth += (code.data[at] == '{') -
					 (code.data[at] == '}' && depth > 0);
				open = quote;
			} else if (quote.size == open.size &&
				   memcmp(quote.data, open.data, open.size) ==
					   0) {
				open.size = 0;
			}
			at += MAX(quote.size, 1) - 1;
		}
		if (depth == 0 && open.size == 0 &&
		    (span_ends(code, ";") || span_find(code, "; --")))
			return i + 1;
	}
	return index + 1;
}

static gboolean
opens_body(Layout *file, guint32 start)
{
	guint32 index = last_of_heading(file, start);

	return span_find(code_of(file, index), "{") ||
	       (index + 1 < file->lines.count &&
		span_starts(
			span_trim_start(lines_span(&file->lines, index + 1)),
			"{"));
}

/* Takes through the next "closer", if the text goes on with "opener". */
static void
skip_enclosed(Span *text, const char *opener, const char *closer)
{
	Span rest = *text;
	const char *close =
		span_take(&rest, opener) ? span_find(rest, closer) : NULL;

	if (close)
		*text = span_between(close + strlen(closer), span_end(rest));
}

/* Takes the words up to the first that is no modifier, and returns that. */
static Span
first_keyword(Span *text)
{
	for (;;) {
		Span word = span_take_name(text);

		if (span_is(word, "pub"))
			skip_enclosed(text, "(", ")");
		else if (span_is(word, "extern"))
			skip_enclosed(text, " \"", "\"");
		else if (!span_is_any_nocase(word, modifier_words) &&
			 !(span_is(word, "const") &&
			   span_starts_any(*text, WORDS(" fn ", " unsafe "))))
			return word;
	}
}

/* "def name", "sub name {", "pub struct name {" and the like. */
static gboolean
keyword_at(Layout *file, guint32 index, Span text, Definition *found)
{
	Language language = file->outline->language;
	Span word = first_keyword(&text);
	gboolean is_function = span_is_any_nocase(word, function_words);

	/* In these, nothing else begins so, and a type needs no body. */
	gboolean is_plain_type =
		(language == LANGUAGE_GO || language == LANGUAGE_RUST) &&
		(span_is(word, "type") || (language == LANGUAGE_RUST &&
					   span_is_one_of(word, type_words)));

	if (!is_function && !is_plain_type &&
	    !span_is_any_nocase(word, type_words))
		return FALSE;

	/* Go's methods have their receiver before the name. */
	if (span_is(word, "func"))
		skip_enclosed(&text, " (", ")");

	*found = (Definition){ .kind = is_function ? DEFINES_FUNCTION :
						     DEFINES_TYPE,
			       .name = take_name(&text),
			       .start = index };
	text = span_trim_start(text);
	if (span_is_one_of(word, WORDS("def", "class")) &&
	    byte_in(span_at(text, 0), "([:") &&
	    (language == LANGUAGE_PYTHON || span_ends(text, ":") ||
	     !opens_body(file, index)))
		found->end = end_of_indented(file, index);
	else if ((is_function || is_plain_type || text.size == 0 ||
		  byte_in(text.data[0], "{:")) &&
		 opens_body(file, index))
		found->end = end_of_braces(file, index);
	else if (is_plain_type)
		found->end = last_of_heading(file, index) + 1;
	return found->end > 0;
}

/* Takes "CREATE OR REPLACE FUNCTION" and the like off the front. */
static gboolean
take_create(Span *text, DefinitionKind *kind)
{
	if (!span_is_nocase(span_take_name(text), "create"))
		return FALSE;

	Span word = span_take_name(text);
	while (span_is_any_nocase(word, sql_modifiers))
		word = span_take_name(text);

	Span rest = span_trim_start(*text);
	if (span_starts_nocase(rest, "if not exists"))
		*text = span_from(rest, strlen("if not exists"));
	*kind = span_is_any_nocase(word, WORDS("function", "procedure")) ?
			DEFINES_FUNCTION :
			DEFINES_TYPE;
	return span_is_any_nocase(word, sql_words);
}

/* The name may have the next line to itself. */
static gboolean
sql_at(Layout *file, guint32 index, Span text, Definition *found)
{
	Span rest = text;
	guint32 start = index;
	DefinitionKind kind;

	if (take_create(&rest, &kind)) {
		text = rest;
	} else {
		rest = index > 0 ? code_of(file, --start) : span_of("");
		if (!take_create(&rest, &kind) || rest.size > 0)
			return FALSE;
	}

	Span name = span_take_name(&text);
	if (span_take(&text, "."))
		name = span_take_name(&text);
	*found = (Definition){ .kind = kind,
			       .name = name,
			       .start = start,
			       .end = end_of_statement(file, index) };
	return TRUE;
}

/* "name () {", however deep it stands. */
static gboolean
shell_function_at(Layout *file, guint32 index, Span text, Definition *found)
{
	Span name = span_take_name(&text);

	text = span_trim_start(text);
	if (!span_take(&text, "()"))
		return FALSE;
	text = span_trim_start(text);
	if (text.size > 0 ? !span_starts(text, "{") : !opens_body(file, index))
		return FALSE;
	*found = (Definition){ .kind = DEFINES_FUNCTION,
			       .name = name,
			       .start = index,
			       .end = end_of_braces(file, index) };
	return TRUE;
}

/* "const name = ", or Python's "name = ", in the first column. */
static gboolean
variable_at(Layout *file, guint32 index, Language language, Definition *found)
{
	Span text = code_of(file, index);

	if (indent_of(text) > 0 ||
	    (language != LANGUAGE_PYTHON &&
	     !span_is_one_of(first_keyword(&text),
			     WORDS("const", "let", "var"))))
		return FALSE;

	Span name = take_name(&text);
	text = span_trim_start(text);
	if (!(span_starts(text, "=") && !span_starts(text, "==")) &&
	    !(span_starts(text, ": ") && span_find(text, " = ")))
		return FALSE;

	guint32 end = end_of_indented(file, index);
	end += end < file->lines.count &&
	       byte_in(*lines_at(&file->lines, end), "]}");
	*found = (Definition){ .kind = DEFINES_VARIABLE,
			       .name = name,
			       .start = index,
			       .end = end };
	return TRUE;
}

/* Whether line "index" is the one that names a definition. */
static gboolean
definition_at(Layout *file, guint32 index, Language language, Definition *found)
{
	Span text = span_trim_start(code_of(file, index));

	if (language == LANGUAGE_SQL)
		return sql_at(file, index, text, found);
	return keyword_at(file, index, text, found) ||
	       shell_function_at(file, index, text, found) ||
	       (language == LANGUAGE_UNKNOWN ?
			sql_at(file, index, text, found) :
			variable_at(file, index, language, found));
}

/* Shell's tests keep their code in strings, and SQL's data unbalances them. */
static gboolean
is_in_code(const Token *name, Language language)
{
	return name->kind == TOKEN_NAME ||
	       (name->kind == TOKEN_STRING && language != LANGUAGE_PYTHON &&
		language != LANGUAGE_PERL) ||
	       language == LANGUAGE_UNKNOWN;
}

/* From its start up to its body or value. "name" is an index of "tokens". */
static Span
heading_of(const Outline *outline, const GArray *tokens, guint name,
	   const Definition *definition)
{
	const char *end = span_end(definition->written);
	int depth = 0;

	for (guint i = name + 1; i < tokens->len; i++) {
		const Token *token = &g_array_index(tokens, Token, i);
		Span word = token_text(outline->text, token);

		if (span_end(word) > span_end(definition->text) ||
		    (depth == 0 &&
		     (byte_in(token->mark, "{;=") ||
		      (token->mark == ':' &&
		       outline->language == LANGUAGE_PYTHON &&
		       definition->kind != DEFINES_VARIABLE) ||
		      span_is_any_nocase(word, WORDS("as", "begin", "language",
						     "return")))))
			break;
		depth +=
			byte_in(token->mark, "([") - byte_in(token->mark, ")]");
		end = span_end(word);
	}
	return span_between(definition->text.data, end);
}

void
layout_find_definitions(Outline *outline, const GArray *tokens)
{
	guint64 most = (guint64)MAX_PASSES * outline->text.size;
	Layout file = { .outline = outline, .tokens = tokens };

	lines_init(&file.lines, outline->text.data, outline->text.size);
	for (guint32 i = 0; i < file.lines.count && file.bytes_read <= most;
	     i++) {
		Definition found;

		if (!definition_at(&file, i, outline->language, &found) ||
		    found.name.size == 0)
			continue;

		guint name =
			token_index_at(outline->text, tokens, found.name.data);
		if (!is_in_code(&g_array_index(tokens, Token, name),
				outline->language))
			continue;
		found.written = found.name;
		found.text = span_trim(span_between(
			lines_at(&file.lines, found.start),
			span_end(lines_span(&file.lines, found.end - 1))));
		found.heading = heading_of(outline, tokens, name, &found);
		outline_define(outline, found);
	}
	lines_clear(&file.lines);
}
