/*
 * query/symbols/mentions.c - telling a call from another use, by its neighbours
 */
#include "query/symbols/finders.h"
#include "query/symbols/words.h"

/* How far to look along a type, such as "const unsigned char **". */
#define MAX_TYPE_TOKENS 8

/* The tokens around a name. */
typedef struct {
	Span text;
	const Token *first, *end; /* of its directive, or of the code between */
	const Token *name;
} Context;

/* The token so many places after the name, or before it; or an empty one. */
static inline const Token *
near(const Context *context, int places)
{
	static const Token none = { .kind = TOKEN_PUNCTUATION };

	if (places < context->first - context->name ||
	    places >= context->end - context->name)
		return &none;
	return context->name + places;
}

static inline Span
near_text(const Context *context, int places)
{
	return token_text(context->text, near(context, places));
}

/* Whether a token can be a word of a type, unlike "return". */
static gboolean
is_type_word(const Context *context, int places)
{
	Span word = near_text(context, places);

	return near(context, places)->kind == TOKEN_NAME &&
	       keyword_of(word) != KEYWORD_STATEMENT &&
	       !span_is_one_of(word, WORDS("new", "delete", "not", "and", "or",
					   "co_await", "co_return", "emit"));
}

/* "char *name(" at the start of a statement: a prototype within a function. */
static gboolean
follows_type(const Context *context)
{
	int first = 0;

	if (keyword_of(near_text(context, -1)) == KEYWORD_TYPE)
		return TRUE;
	if (is_attribute_like(near_text(context, 0)))
		return FALSE;
	while (first > -MAX_TYPE_TOKENS &&
	       (near(context, first - 1)->mark == '*' ||
		is_type_word(context, first - 1)))
		first--;
	if (first == 0 || near(context, first)->mark == '*' ||
	    !byte_in(near(context, first - 1)->mark, ";{}"))
		return FALSE;

	/* A macro may be a statement by itself, with no semicolon. */
	return keyword_of(near_text(context, first)) != KEYWORD_NONE ||
	       (near(context, first)->line == context->name->line &&
		!is_attribute_like(near_text(context, first)));
}

/* "name (*pointer)(": the name is what the pointer's function returns. */
static gboolean
precedes_pointer(const Context *context)
{
	int at = 2 + (near(context, 2)->kind == TOKEN_NAME);

	if (near(context, at)->mark != '*')
		return FALSE;
	while (at < MAX_TYPE_TOKENS && (near(context, at)->mark == '*' ||
					near(context, at)->kind == TOKEN_NAME))
		at++;
	return near(context, at)->mark == ')' &&
	       near(context, at + 1)->mark == '(';
}

/* "(*name)(" and "(*table->name)(", unless a type before makes it declare. */
static gboolean
is_called_through_pointer(const Context *context)
{
	int at = 0;

	if (near(context, 1)->mark != ')' || near(context, 2)->mark != '(')
		return FALSE;
	if (span_is_one_of(near_text(context, -1), WORDS("->", ".")))
		return TRUE;
	while (at > -MAX_TYPE_TOKENS && near(context, at - 1)->mark == '*')
		at--;
	return at < 0 && near(context, at - 1)->mark == '(' &&
	       near(context, at - 2)->mark != '*' &&
	       !is_type_word(context, at - 2);
}

/* "name<int>(", whose arguments are plain types. */
static gboolean
is_template_call(const Context *context)
{
	int at = 2;

	if (near(context, 1)->mark != '<' ||
	    near(context, 1)->offset != token_end(context->name))
		return FALSE;
	while (at < MAX_TYPE_TOKENS &&
	       (near(context, at)->kind == TOKEN_NAME ||
		span_is_one_of(near_text(context, at), WORDS("::", "*", ","))))
		at++;
	return near(context, at)->mark == '>' &&
	       near(context, at + 1)->mark == '(';
}

/* "__attribute__((name(" and "#pragma name(" speak to the compiler. */
static gboolean
is_for_compiler(const Context *context)
{
	if (context->name->in_directive && context->name > context->first + 1 &&
	    span_is(token_text(context->text, context->first + 1), "pragma"))
		return TRUE;
	return near(context, -1)->mark == '(' &&
	       near(context, -2)->mark == '(' &&
	       span_starts(near_text(context, -3), "__attribute");
}

static Role
c_role(const Context *context)
{
	if (near(context, 1)->mark != '(')
		return is_called_through_pointer(context) ||
				       is_template_call(context) ?
			       ROLE_CALL :
			       ROLE_USE;
	if (precedes_pointer(context) || is_for_compiler(context))
		return ROLE_USE;
	return follows_type(context) ? ROLE_DECLARATION : ROLE_CALL;
}

/* Arguments need no parentheses. */
static Role
perl_role(const Context *context)
{
	const Token *next = near(context, 1);
	Span before = near_text(context, -1), after = near_text(context, 1);

	if (span_is_one_of(before, WORDS("sub", "use", "package", "\\&")) ||
	    span_is_one_of(after, WORDS("=>", "::", "->")))
		return ROLE_USE;
	return span_is_one_of(before, WORDS("&", "->")) ||
			       byte_in(next->mark, "(;") ||
			       next->kind == TOKEN_STRING ||
			       next->kind == TOKEN_NUMBER ||
			       byte_in(span_at(after, 0), "$@") ?
		       ROLE_CALL :
		       ROLE_USE;
}

/* The first word of a command is called. */
static Role
command_role(const Context *context)
{
	const Token *name = context->name, *last = near(context, -1);
	Span gap = { context->text.data + token_end(last),
		     name->offset - token_end(last) };
	Span before = near_text(context, -1);

	if (byte_in(span_at(context->text, token_end(name)), "=-./+[:"))
		return ROLE_USE;
	if (name->starts_line && (last->size == 0 || !span_find(gap, "\\")))
		return ROLE_CALL;
	if (last->mark == '{' && gap.size == 0)
		return ROLE_USE;
	return span_is_one_of(before, WORDS(";", "&&", "||", "|", "(", ")", "{",
					    "!", "`", "if", "then", "else",
					    "elif", "while", "until", "do")) ?
		       ROLE_CALL :
		       ROLE_USE;
}

static Role
role_of(const Context *context, Language language)
{
	gboolean has_arguments = near(context, 1)->mark == '(';

	switch (language) {
	case LANGUAGE_UNKNOWN:
	case LANGUAGE_C:
		return c_role(context);
	case LANGUAGE_PERL:
		return perl_role(context);
	case LANGUAGE_SHELL:
		return command_role(context);
	case LANGUAGE_TCL:
		return has_arguments || near(context, -1)->mark == '[' ?
			       ROLE_CALL :
			       command_role(context);
	case LANGUAGE_SQL:
		/* After a table, parentheses hold its columns. */
		has_arguments &= !span_is_any_nocase(
			near_text(context, -1),
			WORDS("into", "table", "references", "copy", "as"));
		break;
	default:
		break;
	}
	return has_arguments ? ROLE_CALL : ROLE_USE;
}

/* Only those that would be taken for calls are listed. */
static gboolean
is_keyword_outside_c(Span word, Language language)
{
	if (language == LANGUAGE_SQL)
		return span_is_any_nocase(
			word, WORDS("and", "case", "else", "elsif", "for",
				    "function", "if", "in", "not", "or",
				    "return", "then", "while"));
	if (span_is_one_of(word,
			   WORDS("else", "for", "if", "in", "return", "while")))
		return TRUE;
	switch (language) {
	case LANGUAGE_PERL:
		return span_is_one_of(word,
				      WORDS("and", "do", "elsif", "foreach",
					    "local", "my", "not", "or", "our",
					    "unless", "until"));
	case LANGUAGE_PYTHON:
		return span_is_one_of(
			word, WORDS("and", "case", "elif", "not", "or"));
	case LANGUAGE_SHELL:
		return span_is_one_of(word, WORDS("case", "do", "done", "elif",
						  "esac", "fi", "function",
						  "local", "then", "until"));
	case LANGUAGE_JAVASCRIPT:
		return span_is_one_of(word, WORDS("case", "catch", "foreach",
						  "function", "switch"));
	case LANGUAGE_GO:
		return span_is_one_of(word, WORDS("case", "func", "switch"));
	case LANGUAGE_TCL:
		return span_is_one_of(
			word, WORDS("and", "case", "catch", "do", "elsif",
				    "foreach", "function", "not", "or",
				    "switch", "then", "unless", "until"));
	default:
		return FALSE;
	}
}

static gboolean
is_keyword(const Context *context, Language language)
{
	Span word = near_text(context, 0);

	if (language > LANGUAGE_C)
		return byte_in(*word.data, "$@%") ||
		       is_keyword_outside_c(word, language);
	return keyword_of(word) != KEYWORD_NONE ||
	       (context->name->in_directive &&
		(near(context, -1)->starts_directive ||
		 span_is(word, "defined")));
}

void
mentions_find(Outline *outline, const GArray *code)
{
	const Token *tokens = (const Token *)code->data;
	Context context = { .text = outline->text, .end = tokens };

	for (guint i = 0; i < code->len; i++) {
		const Token *token = context.name = &tokens[i];

		if (token == context.end) {
			context.first = token;
			do
				context.end++;
			while (context.end < tokens + code->len &&
			       !context.end->starts_directive &&
			       context.end->in_directive ==
				       token->in_directive);
		}
		if (token->kind != TOKEN_NAME || token->size > G_MAXUINT16 ||
		    is_keyword(&context, outline->language))
			continue;

		Mention mention = { token->offset, token->line,
				    (guint16)token->size,
				    role_of(&context, outline->language) };
		g_array_append_val(outline->mentions, mention);
	}
}
