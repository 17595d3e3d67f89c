/*
 * query/symbols/c_definitions.c - the definitions of C and C++
 *
 * The top of a file, and the inside of a struct, is a run of statements. Each
 * ends at a semicolon or with a body. What is no declaration is passed over, so
 * a strange macro costs one statement at most.
 */
#include "query/symbols/c_declarator.h"
#include "query/symbols/finders.h"

/* Of types within types. It bounds the recursion. */
#define MAX_NESTING 32

/* Of the declarations between an old-style heading and its body. */
#define MAX_OLD_STYLE_TOKENS 400

/* The names of one declaration share its text, which is read for each. */
#define MAX_DECLARATORS 100

#define MAX_MENTIONS_SEARCHED 5000

/* Where statements are being read. */
typedef struct {
	Outline *outline;
	const Reading *reading;
	guint32 end;
	guint nesting;
	gboolean in_type;
} Scope;

/* The part of a declaration that is "struct name { ... }". */
typedef struct {
	guint32 name; /* or 0 */
	gboolean is_enum;
} Tag;

static guint32 read_statement(const Scope *scope, guint32 from);
static void read_statements(Scope scope, guint32 at);
static void read_function_body(Scope scope, guint32 body);

/* Its tokens are "first" through "last"; its signature ends at "heading". */
static Definition
definition_of(const Reading *reading, DefinitionKind kind, guint32 name,
	      guint32 first, guint32 heading, guint32 last)
{
	return (Definition){ .kind = kind,
			     .name = text_at(reading, name),
			     .written = text_at(reading, name),
			     .text = text_through(reading, first, last),
			     .heading = text_through(reading, first, heading),
			     .start = line_at(reading, first),
			     .end = line_at(reading, last) + 1 };
}

static gboolean
has_word(const Reading *reading, guint32 from, guint32 to, const char *word)
{
	for (guint32 at = from; at < to; at = skip_at(reading, at))
		if (text_is_at(reading, at, word))
			return TRUE;
	return FALSE;
}

/* Leaves out what is before a blank line, or cannot be part of it. */
static guint32
start_of_declaration(const Reading *reading, guint32 from, guint32 name)
{
	guint32 start = from;

	for (guint32 at = from; at <= name; at = skip_at(reading, at)) {
		if (at > from &&
		    line_at(reading, at) > line_at(reading, at - 1) + 1)
			start = at;
		if (at < name && !fits_declaration(reading, at))
			start = at + 1;
	}
	return start;
}

/* The "index"th argument of a macro, from 0, if it is one name; else 0. */
static guint32
named_argument(const Reading *reading, guint32 open, guint index)
{
	guint32 at = open + 1, close = reading->closers[open];

	for (; at < close && index > 0; at = skip_at(reading, at))
		index -= mark_at(reading, at) == ',';
	return at < close && is_name_at(reading, at) &&
			       byte_in(mark_at(reading, at + 1), ",)") ?
		       at :
		       0;
}

/* A macro that is all of a heading has the name among its arguments. */
static void
name_by_macro(const Scope *scope, Declarator macro, Definition *definition)
{
	const Reading *reading = scope->reading;
	Span word = text_at(reading, macro.name);
	guint32 name = named_argument(reading, macro.parameters, 0);
	guint32 second = named_argument(reading, macro.parameters, 1);

	if (macro.has_type || scope->in_type || !is_macro_like(word) || !name)
		return;
	if (second && span_find(word, "TEST")) {
		definition->scope = text_at(reading, name);
		name = second;
	}
	definition->maker = word;
	definition->written = text_at(reading, name);
	definition->name =
		outline_pasted_name(scope->outline, word, definition->written);
}

/* In C++, initial values or a return type may follow the parameters. */
static guint32
end_of_heading(const Reading *reading, guint32 from, guint32 body)
{
	gboolean has_parameters = FALSE;

	for (guint32 at = from; at < body; at = skip_at(reading, at)) {
		if (has_parameters && (mark_at(reading, at) == ':' ||
				       text_is_at(reading, at, "->")))
			return at;
		has_parameters |= opens_group(reading, at);
	}
	return body;
}

/* The heading ends before "to", or goes on in the old style up to the body. */
static gboolean
define_function(const Scope *scope, guint32 from, guint32 to, guint32 body)
{
	const Reading *reading = scope->reading;
	Declarator function = declarator_of_function(reading, from, to);

	if (!function.name)
		return FALSE;

	guint32 name =
		function.name - (mark_at(reading, function.name - 1) == '~');
	gboolean is_old_style = mark_at(reading, body - 1) == ';';
	Definition definition =
		definition_of(reading, DEFINES_FUNCTION, name,
			      start_of_declaration(reading, from, name),
			      mark_at(reading, to) == ':' ? to - 1 : body - 1,
			      reading->closers[body]);

	definition.name = definition.written =
		text_through(reading, name, function.last);
	definition.is_static =
		!scope->in_type && has_word(reading, from, name, "static");
	if (text_is_at(reading, name - 1, "::") &&
	    is_name_at(reading, name - 2))
		definition.scope = text_at(reading, name - 2);
	if (function.maker)
		definition.maker = text_at(reading, function.maker);
	else if (!is_old_style)
		name_by_macro(scope, function, &definition);
	outline_define(scope->outline, definition);
	read_function_body(*scope, body);
	return TRUE;
}

/* Whether a name is among those in the parentheses. */
static gboolean
is_listed(const Reading *reading, guint32 open, guint32 name)
{
	for (guint32 at = open + 1; at < reading->closers[open]; at += 2)
		if (span_compare(text_at(reading, at),
				 text_at(reading, name)) == 0)
			return TRUE;
	return FALSE;
}

/* The "{" of "name(a, b) int a; char *b; {", given its "("; or 0. */
static guint32
old_style_body(const Reading *reading, guint32 open)
{
	guint32 close = reading->closers[open];
	guint32 limit = MIN(reading->end, open + MAX_OLD_STYLE_TOKENS);
	gboolean declares_one = FALSE;

	if (close >= limit || !is_word_at(reading, close + 1))
		return 0;
	for (guint32 at = open + 1; at < close; at += 2)
		if (!is_name_at(reading, at) ||
		    !byte_in(mark_at(reading, at + 1), ",)"))
			return 0;

	for (guint32 at = close + 1; at < limit; at++) {
		char mark = mark_at(reading, at);

		if (byte_in(mark, "={}") || (mark == ';' && !declares_one))
			return 0;
		if (mark == ';' && mark_at(reading, at + 1) == '{')
			return reading->closers[at + 1] ? at + 1 : 0;
		if (mark == ';')
			declares_one = FALSE;
		else if (is_word_at(reading, at) && !declares_one)
			declares_one = is_listed(reading, open, at);
	}
	return 0;
}

/* Whether the brace at "body" opens a struct, a union, an enum or a class. */
static gboolean
find_tag(const Reading *reading, guint32 from, guint32 body, Tag *tag)
{
	guint32 at = from;

	while (at < body && keyword_at(reading, at) != KEYWORD_TAG &&
	       !span_is_one_of(text_at(reading, at),
			       WORDS("class", "interface")))
		at = skip_at(reading, at);
	if (at >= body || opens_group(reading, at + 1))
		return FALSE;

	*tag = (Tag){ .is_enum = text_is_at(reading, at, "enum") };
	for (at++; at < body; at = skip_at(reading, at)) {
		Span word = text_at(reading, at);

		if (span_is_one_of(word, WORDS(":", "extends", "implements")))
			break;
		if (!fits_declaration(reading, at) ||
		    byte_in(mark_at(reading, at), "*&"))
			return FALSE;
		if (!is_name_at(reading, at) || span_is(word, "final"))
			continue;
		if (!opens_group(reading, at + 1))
			tag->name = at;
		else if (tag->name || !is_attribute_like(word))
			return FALSE;
	}
	return TRUE;
}

static void
read_enumerators(const Scope *scope, guint32 body)
{
	const Reading *reading = scope->reading;
	guint32 close = reading->closers[body];

	for (guint32 at = body + 1; at < close;) {
		guint32 name = at, end = at;

		/* A macro makes one of its argument, or brings a whole list. */
		if (opens_group(reading, at + 1) &&
		    keyword_at(reading, at) == KEYWORD_NONE) {
			end = skip_at(reading, at + 1);
			name = named_argument(reading, at + 1, 0);
			if (mark_at(reading, end) != ',') {
				at = end;
				continue;
			}
		}
		while (end < close && mark_at(reading, end) != ',')
			end = MAX(end, reading->closers[end]) + 1;
		if (is_name_at(reading, name))
			outline_define(scope->outline,
				       definition_of(reading,
						     DEFINES_ENUMERATOR, name,
						     at, end - 1, end - 1));
		at = end + 1;
	}
}

static void
read_type_body(Scope scope, Tag tag, guint32 body)
{
	scope.end = scope.reading->closers[body];
	scope.in_type = TRUE;
	if (tag.is_enum)
		read_enumerators(&scope, body);
	else if (++scope.nesting < MAX_NESTING)
		read_statements(scope, body + 1);
}

/* It may define types of its own. Its variables are of no interest outside. */
static void
read_function_body(Scope scope, guint32 body)
{
	const Reading *reading = scope.reading;

	scope.end = reading->closers[body];
	scope.in_type = FALSE;
	if (++scope.nesting >= MAX_NESTING)
		return;
	for (guint32 at = body + 1; at < scope.end; at++) {
		if (text_is_at(reading, at, "typedef") ||
		    text_is_at(reading, at, "extern")) {
			at = read_statement(&scope, at) - 1;
			continue;
		}
		if (mark_at(reading, at) != '{')
			continue;

		guint32 name = is_name_at(reading, at - 1) ? at - 1 : 0;
		guint32 keyword = (name ? name : at) - 1;
		guint32 close = reading->closers[at];
		if (!close || keyword_at(reading, keyword) != KEYWORD_TAG)
			continue;
		if (name)
			outline_define(scope.outline,
				       definition_of(reading, DEFINES_TYPE,
						     name, keyword, close,
						     close));
		read_type_body(
			scope,
			(Tag){ name, text_is_at(reading, keyword, "enum") },
			at);
		at = close;
	}
}

/* Some macros paste their argument into a name, and so it never comes again. */
static gboolean
is_mentioned_later(const Outline *outline, Span name)
{
	guint from = outline_mention_from(outline, span_end(name));

	for (guint i = from; i < outline->mentions->len; i++)
		if (i - from > MAX_MENTIONS_SEARCHED ||
		    mention_is(outline, outline_mention(outline, i), name))
			return TRUE;
	return FALSE;
}

/* "static DEFINE_MUTEX(name)" and its kin. "last" ends the statement. */
static void
define_by_macro(const Scope *scope, guint32 from, guint32 last)
{
	const Reading *reading = scope->reading;
	gboolean is_static = text_is_at(reading, from, "static");
	guint32 macro = from + is_static;
	Span word = text_at(reading, macro);

	if (!opens_group(reading, macro + 1) || !is_macro_like(word) ||
	    reading->closers[macro + 1] > last)
		return;

	gboolean is_function = span_ends(word, "_FUNC") && is_static;
	if (!is_function && !span_starts(word, "DEFINE_") &&
	    !span_ends(word, "LIST_HEAD") &&
	    !((is_static || scope->in_type) &&
	      span_has_any(word, WORDS("DEFINE_", "DECLARE_", "_HEAD"))))
		return;

	/* These take the type first. */
	guint32 name =
		named_argument(reading, macro + 1,
			       span_has_any(word, WORDS("PER_CPU", "ARRAY")));
	if (!name ||
	    (!scope->in_type &&
	     !is_mentioned_later(scope->outline, text_at(reading, name))))
		return;

	Definition definition =
		definition_of(reading,
			      is_function    ? DEFINES_FUNCTION :
			      scope->in_type ? DEFINES_MEMBER :
					       DEFINES_VARIABLE,
			      name, from, reading->closers[macro + 1], last);
	definition.is_static = is_static;
	outline_define(scope->outline, definition);
}

/* What the declarators of one statement share. */
typedef struct {
	guint32 from, last;
	guint32 body; /* of its struct; or 0 */
	gboolean is_typedef, is_extern, is_static;
} Declaration;

/* Returns whether the tokens up to "to", or to its value, declared a name. */
static gboolean
read_declarator(const Scope *scope, Declaration *declaration, guint32 from,
		guint32 to)
{
	const Reading *reading = scope->reading;
	guint32 end = from;

	for (; end < to; end = skip_at(reading, end)) {
		if (text_is_at(reading, end, "operator") &&
		    mark_at(reading, end + 1) != '(')
			end++;
		else if (byte_in(mark_at(reading, end), "={") ||
			 (scope->in_type && mark_at(reading, end) == ':'))
			break;
		else if (!fits_declaration(reading, end))
			return FALSE;
	}
	end = MIN(end, to);

	gboolean is_first = from == declaration->from;
	Declarator found =
		declarator_of(reading, from, end,
			      is_first ? TYPE_IS_WITHIN : TYPE_CAME_BEFORE,
			      declaration->is_typedef);
	if (!found.name)
		return FALSE;
	if (is_first)
		declaration->from =
			start_of_declaration(reading, from, found.name);

	Span name = text_at(reading, found.name);
	if (!declaration->is_typedef && declaration->body && end == to &&
	    (span_starts(name, "__") ||
	     span_has_any(name, WORDS("PACKED", "ALIGN", "DEPRECATED"))))
		return FALSE;
	if (!declaration->is_typedef &&
	    (found.parameters || (declaration->is_extern && end == to))) {
		outline_declare(scope->outline, name);
		return TRUE;
	}

	Definition definition =
		definition_of(reading,
			      declaration->is_typedef ? DEFINES_TYPE :
			      scope->in_type	      ? DEFINES_MEMBER :
							DEFINES_VARIABLE,
			      found.name, declaration->from,
			      mark_at(reading, end) == ':' ? to - 1 : end - 1,
			      declaration->last);
	definition.is_static = declaration->is_static && !scope->in_type;
	outline_define(scope->outline, definition);
	return TRUE;
}

/* From "from" through the semicolon at "last". */
static void
read_declaration(const Scope *scope, guint32 from, guint32 body, guint32 last)
{
	const Reading *reading = scope->reading;
	Declaration declaration = { from,
				    last,
				    body,
				    has_word(reading, from, last, "typedef"),
				    has_word(reading, from, last, "extern"),
				    has_word(reading, from, last, "static") };
	guint32 start = body ? reading->closers[body] + 1 : from;
	guint count = 0;

	for (guint32 at = start; at <= last && count < MAX_DECLARATORS;
	     at = skip_at(reading, at)) {
		if (at < last && mark_at(reading, at) != ',')
			continue;
		if (!read_declarator(scope, &declaration, start, at) &&
		    start == from) {
			define_by_macro(scope, from, last);
			return;
		}
		start = at + 1;
		count++;
	}
}

static void
read_simple_statement(const Scope *scope, guint32 from, guint32 last)
{
	const Reading *reading = scope->reading;
	Span first = text_at(reading, from);
	guint32 word = text_is_at(reading, from, "template") ?
			       skip_at(reading, from + 1) :
			       from;

	if ((word + 2 == last ||
	     (word + 2 < last && mark_at(reading, word + 2) == '<')) &&
	    (keyword_at(reading, word) == KEYWORD_TAG ||
	     text_is_at(reading, word, "class")))
		outline_declare(scope->outline, text_at(reading, word + 1));
	else if (word + 2 < last && text_is_at(reading, word, "using") &&
		 mark_at(reading, word + 2) == '=')
		outline_define(scope->outline,
			       definition_of(reading, DEFINES_TYPE, word + 1,
					     from, last - 1, last));
	else if (!span_is_one_of(first, WORDS("using", "namespace", "import",
					      "package")) &&
		 !(span_is(first, "friend") &&
		   mark_at(reading, last - 1) != ')'))
		read_declaration(scope, from, 0, last);
}

/*
 * The semicolon or the brace that ends a statement's start, or else the token
 * at which to give up. For an old-style heading, it is the "(".
 */
static guint32
find_stop(const Scope *scope, guint32 from)
{
	const Reading *reading = scope->reading;
	gboolean has_value = FALSE, has_colon = FALSE;

	for (guint32 at = from; at < scope->end; at = skip_at(reading, at)) {
		char mark = mark_at(reading, at),
		     before = mark_at(reading, at - 1);

		/* A line that starts with "%" is yacc's or lex's own. */
		if (byte_in(mark, ";}") ||
		    (mark == '%' && !has_value && before == '%') ||
		    (mark == '%' && reading->tokens[at].starts_line &&
		     !reading->tokens[at].is_indented))
			return at;
		if (mark == '{' &&
		    (!reading->closers[at] ||
		     !(has_value || (has_colon && !byte_in(before, ")}")))))
			return at;
		if (mark == '(' && !has_value && !scope->in_type &&
		    reading->closers[at] && old_style_body(reading, at))
			return at;
		has_value |=
			mark == '=' && !text_is_at(reading, at - 1, "operator");

		/* A constructor's initial values may be in braces. */
		has_colon |= mark == ':' &&
			     (before == ')' ||
			      text_is_at(reading, at - 1, "noexcept"));
	}
	return scope->end;
}

/* A macro that is a statement needs no semicolon. Returns its end, or 0. */
static guint32
end_of_bare_macro(const Reading *reading, guint32 from)
{
	guint32 macro = from + text_is_at(reading, from, "static");
	guint32 open = macro + 1, next = reading->closers[open] + 1;
	Span word = text_at(reading, macro);

	if (macro == from && is_name_at(reading, macro) &&
	    is_macro_like(word) && is_word_at(reading, open) &&
	    line_at(reading, open) > line_at(reading, macro) + 1 &&
	    (!opens_group(reading, open + 1) ||
	     is_macro_like(text_at(reading, open))))
		return open;
	if (!is_name_at(reading, macro) || !opens_group(reading, open) ||
	    !is_word_at(reading, next) || old_style_body(reading, open))
		return 0;

	guint32 gap = line_at(reading, next) - line_at(reading, next - 1);
	Span after = text_at(reading, next);
	if (gap != 1)
		return gap > 1 ? next : 0;

	/* It may be an attribute, a heading that has one, or a return type. */
	if ((is_attribute_like(word) && !is_macro_like(word)) ||
	    (!is_macro_like(word) && opens_parameters(reading, open)) ||
	    span_starts(after, "__") ||
	    (opens_group(reading, next + 1) && !is_macro_like(after) &&
	     span_compare(word, after) != 0))
		return 0;
	return next;
}

/* PostgreSQL's "CATALOG(...) { ... } name;" is a typedef of a struct. */
static gboolean
is_macro_typedef(const Reading *reading, guint32 from, guint32 body)
{
	guint32 close = reading->closers[body];

	return is_macro_like(text_at(reading, from)) &&
	       opens_group(reading, from + 1) &&
	       is_name_at(reading, close + 1) &&
	       line_at(reading, close + 1) == line_at(reading, close) &&
	       mark_at(reading, close + 2) == ';';
}

/* Reads a statement that has a body, and returns where the next one starts. */
static guint32
read_body(const Scope *scope, guint32 from, guint32 body)
{
	const Reading *reading = scope->reading;
	guint32 close = reading->closers[body];
	Tag tag = { 0 };

	if (is_macro_typedef(reading, from, body)) {
		outline_define(scope->outline,
			       definition_of(reading, DEFINES_TYPE, close + 1,
					     from, close + 1, close + 2));
		read_type_body(*scope, tag, body);
		return close + 3;
	}
	if (!find_tag(reading, from, body, &tag)) {
		/* C++ also gives a variable its value in braces. */
		if (!define_function(scope, from,
				     end_of_heading(reading, from, body),
				     body) &&
		    mark_at(reading, close + 1) == ';')
			read_declaration(scope, from, 0, close + 1);
		return close + 1;
	}

	guint32 stop = find_stop(scope, close + 1);
	gboolean has_semicolon = mark_at(reading, stop) == ';';

	from = start_of_declaration(reading, from,
				    tag.name ? tag.name : body - 1);
	if (tag.name)
		outline_define(scope->outline,
			       definition_of(reading, DEFINES_TYPE, tag.name,
					     from,
					     has_semicolon ? stop - 1 : close,
					     has_semicolon ? stop : close));
	read_type_body(*scope, tag, body);
	if (!has_semicolon)
		return close + 1;
	read_declaration(scope, from, body, stop);
	return stop + 1;
}

/* Returns where the next one starts. */
static guint32
read_statement(const Scope *scope, guint32 from)
{
	const Reading *reading = scope->reading;

	if (mark_at(reading, from + 1) == ':' &&
	    span_is_one_of(text_at(reading, from),
			   WORDS("public", "protected", "private")))
		return from + 2;

	guint32 stop = end_of_bare_macro(reading, from);
	if (stop) {
		define_by_macro(scope, from, stop - 1);
		return stop;
	}

	stop = find_stop(scope, from);
	if (mark_at(reading, stop) == '(') {
		guint32 body = old_style_body(reading, stop);

		define_function(scope, from, reading->closers[stop] + 1, body);
		return reading->closers[body] + 1;
	}
	if (mark_at(reading, stop) == '{' && reading->closers[stop])
		return read_body(scope, from, stop);
	if (mark_at(reading, stop) == ';' && stop > from)
		read_simple_statement(scope, from, stop);
	return stop + 1;
}

static void
read_statements(Scope scope, guint32 at)
{
	while (at < scope.end)
		at = read_statement(&scope, at);
}

static void
read_file(const Reading *reading, gpointer outline)
{
	read_statements((Scope){ .outline = outline,
				 .reading = reading,
				 .end = reading->end },
			1);
}

/* The directive's tokens are "first" through "last". */
static void
define_macro(Outline *outline, const Token *first, const Token *last)
{
	const char *text = outline->text.data;
	const Token *name = first + 2, *heading = last;

	if (name < last && name[1].mark == '(' &&
	    name[1].offset == token_end(name))
		for (heading = name; heading < last && heading->mark != ')';)
			heading++;
	outline_define(
		outline,
		(Definition){ .kind = DEFINES_MACRO,
			      .name = token_text(outline->text, name),
			      .written = token_text(outline->text, name),
			      .text = span_between(text + first->offset,
						   text + token_end(last)),
			      .heading =
				      span_between(text + first->offset,
						   text + token_end(heading)),
			      .start = first->line,
			      .end = last->line + 1 });
}

void
c_find_definitions(Outline *outline, const GArray *code)
{
	const Token *tokens = (const Token *)code->data;

	for (guint first = 0, last; first < code->len; first = last + 1) {
		for (last = first; tokens[first].starts_directive &&
				   last + 1 < code->len &&
				   tokens[last + 1].in_directive &&
				   !tokens[last + 1].starts_directive;)
			last++;
		if (last >= first + 2 && tokens[first + 2].kind == TOKEN_NAME &&
		    span_is(token_text(outline->text, &tokens[first + 1]),
			    "define"))
			define_macro(outline, &tokens[first], &tokens[last]);
	}
	readings_foreach(outline->text, code, read_file, outline);
}
