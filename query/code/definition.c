#include "query/code/definition.h"

/* How far a function's opening brace may be from its name. */
#define MAX_HEADING_LINES 60

#define MAX_ENUM_LINES 1000

static const char *const function_words[] = { "def",	  "sub",  "fn", "func",
					      "function", "proc", NULL };
static const char *const type_words[] = { "struct", "union", "enum", "class",
					  NULL };
static const char *const modifier_words[] = { "typedef", "static", "pub",
					      "async",	 "export", NULL };
static const char *const sql_words[] = { "function", "procedure", "view",
					 "table",    "type",	  NULL };
static const char *const sql_modifiers[] = { "or",	 "replace",
					     "temp",	 "temporary",
					     "unlogged", "materialized",
					     "foreign",	 NULL };
static const char *const statement_words[] = {
	"if",	   "else",   "elsif", "unless", "for", "foreach", "while",
	"switch",  "return", "do",    "case",	"use", "no",	  "require",
	"package", "import", "print", "exit",	NULL
};

static Span
last_name(Span text)
{
	text = span_trim_end(text);

	gsize start = text.size;
	while (start > 0 && is_name_byte(text.data[start - 1]))
		start--;
	return span_from(text, start);
}

/* A line, less a comment at its end. */
static Span
code_of(const Lines *lines, guint32 index)
{
	Span line = lines_span(lines, index);
	const char *comment = span_find(line, "/*");

	if (!comment)
		comment = span_find(line, "//");
	return span_trim_end(comment ? span_between(line.data, comment) : line);
}

static gsize
indent_of(Span line)
{
	return line.size - span_trim_start(line).size;
}

/* Past the brace that closes a body, which stands under the body's heading. */
static guint32
end_of_braces(const Lines *lines, guint32 index)
{
	Span heading = code_of(lines, index);

	if (!span_find(heading, "{") && index + 1 < lines->count &&
	    span_starts(code_of(lines, index + 1), "{") &&
	    span_ends(code_of(lines, index + 1), "}"))
		return index + 2;
	if (span_find(heading, "{") &&
	    (span_ends(heading, "}") || span_ends(heading, ";")))
		return index + 1;
	for (guint32 i = index + 1; i < lines->count; i++) {
		Span line = lines_span(lines, i);

		/* A macro within the body may have braces of its own. */
		if (indent_of(line) <= indent_of(heading) &&
		    span_starts(span_trim_start(line), "}") &&
		    !span_ends(code_of(lines, i - 1), "\\"))
			return i + 1;
	}
	return index + 1;
}

static guint32
end_of_indented(const Lines *lines, guint32 index)
{
	gsize indent = indent_of(lines_span(lines, index));
	guint32 end = index + 1;

	for (guint32 i = end; i < lines->count; i++) {
		Span line = lines_span(lines, i);

		if (span_trim(line).size == 0)
			continue;
		if (indent_of(line) <= indent &&
		    !span_starts(span_trim_start(line), ")"))
			break;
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
end_of_statement(const Lines *lines, guint32 index)
{
	int depth = 0;
	Span open = { 0 };

	for (guint32 i = index; i < lines->count; i++) {
		Span code = code_of(lines, i);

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
macro_at(const Lines *lines, guint32 index, Span text, Definition *found)
{
	if (!span_take(&text, "#") || !span_is(span_take_name(&text), "define"))
		return FALSE;

	*found = (Definition){ DEFINES_MACRO, span_take_name(&text), index,
			       index + 1 };
	while (found->end < lines->count &&
	       span_ends(span_trim_end(lines_span(lines, found->end - 1)),
			 "\\"))
		found->end++;
	return TRUE;
}

static gboolean
opens_body(const Lines *lines, guint32 index)
{
	return span_find(code_of(lines, index), "{") ||
	       (index + 1 < lines->count &&
		span_starts(span_trim_start(lines_span(lines, index + 1)),
			    "{"));
}

/* Takes the words up to the first that is no modifier, and returns that. */
static Span
first_keyword(Span *text)
{
	Span word = span_take_name(text);

	while (span_is_any_nocase(word, modifier_words))
		word = span_take_name(text);
	return word;
}

/* "def name", "sub name {", "typedef struct name {" and the like. */
static gboolean
keyword_at(const Lines *lines, guint32 index, Span text, Definition *found)
{
	Span word = first_keyword(&text);
	gboolean is_function = span_is_any_nocase(word, function_words);

	if (!is_function && !span_is_any_nocase(word, type_words))
		return FALSE;

	*found = (Definition){ is_function ? DEFINES_FUNCTION : DEFINES_TYPE,
			       span_take_name(&text), index, 0 };
	text = span_trim_start(text);
	if ((span_is(word, "def") || span_is(word, "class")) &&
	    byte_in(span_at(text, 0), "(:") &&
	    (span_ends(text, ":") || !opens_body(lines, index)))
		found->end = end_of_indented(lines, index);
	else if ((is_function || text.size == 0 ||
		  byte_in(text.data[0], "{:")) &&
		 opens_body(lines, index))
		found->end = end_of_braces(lines, index);
	return found->end > 0;
}

/* Takes "CREATE OR REPLACE FUNCTION" and the like off the front. */
static gboolean
take_create(Span *text)
{
	if (!span_is_nocase(span_take_name(text), "create"))
		return FALSE;

	Span word = span_take_name(text);
	while (span_is_any_nocase(word, sql_modifiers))
		word = span_take_name(text);

	Span rest = span_trim_start(*text);
	if (span_starts_nocase(rest, "if not exists"))
		*text = span_from(rest, strlen("if not exists"));
	return span_is_any_nocase(word, sql_words);
}

/* The name may have the next line to itself. */
static gboolean
sql_at(const Lines *lines, guint32 index, Span text, Definition *found)
{
	Span rest = text;
	guint32 start = index;

	if (take_create(&rest)) {
		text = rest;
	} else {
		rest = index > 0 ? code_of(lines, --start) : span_of("");
		if (!take_create(&rest) || rest.size > 0)
			return FALSE;
	}

	Span name = span_take_name(&text);
	if (span_take(&text, "."))
		name = span_take_name(&text);
	*found = (Definition){ DEFINES_TYPE, name, start,
			       end_of_statement(lines, index) };
	return TRUE;
}

/* "} name;" ends a typedef, or a variable's type, that began further up. */
static gboolean
struct_end_at(const Lines *lines, guint32 index, Span text, Definition *found)
{
	if (!span_take(&text, "}"))
		return FALSE;
	text = span_trim_start(text);
	span_take(&text, "*");

	Span name = span_take_name(&text);
	if (name.size == 0 ||
	    !byte_in(span_at(span_trim_start(text), 0), ";,[="))
		return FALSE;

	for (guint32 start = index; start-- > 0;) {
		Span line = lines_span(lines, start);

		if (!is_name_byte(span_at(line, 0)))
			continue;
		*found = (Definition){ span_starts(line, "typedef") ?
					       DEFINES_TYPE :
					       DEFINES_VARIABLE,
				       name, start,
				       end_of_statement(lines, index) };
		return TRUE;
	}
	return FALSE;
}

/* Whether the brace on this line opens a list of constants. */
static gboolean
opens_enum(const Lines *lines, guint32 index)
{
	Span heading = span_trim_start(code_of(lines, index));

	if (span_starts(heading, "{") && index > 0)
		heading = code_of(lines, index - 1);
	return !span_find(heading, "=") && !span_find(heading, "(") &&
	       span_is(first_keyword(&heading), "enum");
}

static gboolean
enumerator_at(const Lines *lines, guint32 index, Span text, Definition *found)
{
	Span name = span_take_name(&text);

	text = span_trim_start(text);
	if (name.size == 0 || span_ends(text, ";") ||
	    (text.size > 0 && !byte_in(text.data[0], ",=")))
		return FALSE;

	*found = (Definition){ DEFINES_VARIABLE, name, index, index + 1 };
	for (guint32 i = index; i-- > index - MIN(index, MAX_ENUM_LINES);) {
		Span code = span_trim_start(code_of(lines, i));

		if (!span_starts(code, "*") && byte_in(span_last(code), "{};"))
			return span_ends(code, "{") && opens_enum(lines, i);
	}
	return FALSE;
}

/* "name () {", however deep it stands. */
static gboolean
shell_function_at(const Lines *lines, guint32 index, Span text,
		  Definition *found)
{
	Span name = span_take_name(&text);

	if (!span_is(span_trim(text), "() {"))
		return FALSE;
	*found = (Definition){ DEFINES_FUNCTION, name, index,
			       end_of_braces(lines, index) };
	return TRUE;
}

/*
 * Whether the parenthesis at "from" leads to a body rather than a semicolon.
 * Old-style declarations of the parameters may stand between.
 */
static gboolean
parameters_lead_to_body(const Lines *lines, guint32 index, const char *from)
{
	int depth = 0;

	for (guint32 i = index;
	     i < MIN(lines->count, index + MAX_HEADING_LINES); i++) {
		Span code = code_of(lines, i);
		gboolean was_closed = i > index && depth == 0;

		if (i == index)
			code = span_between(from, span_end(code));
		for (gsize at = 0; at < code.size; at++) {
			char byte = code.data[at];

			if (depth == 0 && byte == '{')
				return !was_closed || at == indent_of(code);
			if (depth == 0 &&
			    (was_closed ? byte == '(' : byte_in(byte, ";,=")))
				return FALSE;
			depth += (byte == '(') - (byte == ')');
		}
		if (depth < 0 || (was_closed && lines_length(lines, i) == 0))
			return FALSE;
	}
	return FALSE;
}

/* The return type may have a line of its own above the name. */
static guint32
start_of_heading(const Lines *lines, guint32 index)
{
	if (index == 0)
		return 0;

	Span above = code_of(lines, index - 1);
	gboolean is_type =
		g_ascii_isalpha(span_at(above, 0)) &&
		(is_name_byte(span_last(above)) || span_ends(above, "*"));
	return index - is_type;
}

/* Unlike a shell's "name=value", Perl's "name => value" and prose. */
static gboolean
declares_variable(Span name, Span rest)
{
	if (g_ascii_isdigit(span_at(name, 0)) || span_starts(rest, "=>"))
		return FALSE;
	if (span_starts(rest, "="))
		return rest.data > span_end(name) || span_ends(rest, ";");
	return span_starts(rest, "[") || span_is(rest, ";") ||
	       (span_starts(rest, ",") && span_ends(rest, ";") &&
		!span_find(rest, "("));
}

/* What C defines at the top of a file, starting in the first column. */
static gboolean
declarator_at(const Lines *lines, guint32 index, Span text, Definition *found)
{
	Span rest = text, first = span_take_name(&rest);
	gsize size = 0;

	while (size < text.size && (is_name_byte(text.data[size]) ||
				    byte_in(text.data[size], " \t*&:")))
		size++;

	Span name = last_name(span_head(text, size));
	rest = span_from(text, size);
	if (g_ascii_isdigit(text.data[0]) ||
	    span_is_any_nocase(first, statement_words))
		return FALSE;

	if (span_starts(rest, "(") &&
	    parameters_lead_to_body(lines, index, rest.data)) {
		*found = (Definition){ DEFINES_FUNCTION, name,
				       name.data == first.data ?
					       start_of_heading(lines, index) :
					       index,
				       end_of_braces(lines, index) };
		return TRUE;
	}

	if (span_is(first, "typedef") && span_take(&rest, "(")) {
		/* The parenthesis holds the name, or else the parameters. */
		const char *close = span_find(rest, ")");

		if (close && (span_starts(rest, "*") ||
			      span_starts(span_trim_start(span_between(
						  close + 1, span_end(rest))),
					  "(")))
			name = last_name(span_between(rest.data, close));
	} else if (!span_is(first, "extern") && span_take(&rest, "(*")) {
		name = span_take_name(&rest);
	} else if (span_is(first, "extern") || name.data == first.data ||
		   !declares_variable(name, rest) ||
		   (span_is_any_nocase(first, type_words) &&
		    span_is(rest, ";") && name.data == span_end(first) + 1)) {
		return FALSE;
	}
	*found = (Definition){ span_is(first, "typedef") ? DEFINES_TYPE :
							   DEFINES_VARIABLE,
			       name, index, end_of_statement(lines, index) };
	return TRUE;
}

gboolean
definition_at(const Lines *lines, guint32 index, Definition *definition)
{
	Span code = code_of(lines, index), text = span_trim_start(code);
	gboolean found = macro_at(lines, index, text, definition) ||
			 keyword_at(lines, index, text, definition) ||
			 sql_at(lines, index, text, definition) ||
			 struct_end_at(lines, index, code, definition) ||
			 enumerator_at(lines, index, text, definition) ||
			 shell_function_at(lines, index, text, definition) ||
			 (is_name_byte(span_at(code, 0)) &&
			  declarator_at(lines, index, code, definition));

	return found && definition->name.size > 0;
}

gboolean
definition_find(const Lines *lines, const char *name, Definition *definition)
{
	gboolean found = FALSE;

	for (guint32 i = 0; i < lines->count; i++) {
		Definition next;

		if (span_find(lines_span(lines, i), name) &&
		    definition_at(lines, i, &next) &&
		    span_is(next.name, name) &&
		    (!found || next.kind < definition->kind)) {
			*definition = next;
			found = TRUE;
		}
	}
	return found;
}
