#include "query/symbols/usage.h"

#include "query/symbols/finders.h"
#include "query/symbols/words.h"

/* Of one list of arguments. */
#define MAX_LIST_TOKENS 2000
#define MAX_DECLARATION_TOKENS 50

static const Arguments any_arguments = { .most = G_MAXUINT };

void
code_init(Code *code, const Outline *outline)
{
	GArray *tokens = tokenize(outline->text, outline->language);
	Token *all = (Token *)tokens->data;
	guint kept = 0;

	for (guint i = 0; i < tokens->len; i++)
		if (all[i].kind != TOKEN_COMMENT)
			all[kept++] = all[i];
	*code = (Code){ outline, g_array_set_size(tokens, kept) };
}

void
code_clear(Code *code)
{
	g_clear_pointer(&code->tokens, g_array_unref);
}

/* Past either end, it is an empty one. */
static const Token *
token_at(const Code *code, guint index)
{
	static const Token none = { .kind = TOKEN_PUNCTUATION };

	return index < code->tokens->len ?
		       &g_array_index(code->tokens, Token, index) :
		       &none;
}

static Span
word_at(const Code *code, guint index)
{
	return token_text(code->outline->text, token_at(code, index));
}

static guint
index_of(const Code *code, const char *at)
{
	return token_index_at(code->outline->text, code->tokens, at);
}

Namespace
namespace_at(const Code *code, const char *name)
{
	Span before = word_at(code, index_of(code, name) - 1);

	return span_is_one_of(before, WORDS(".", "->")) ? NAMESPACE_MEMBER :
	       keyword_of(before) == KEYWORD_TAG	? NAMESPACE_TAG :
							  NAMESPACE_ORDINARY;
}

Namespace
definition_namespace(const Code *code, const Definition *definition)
{
	if (definition->kind == DEFINES_MEMBER ||
	    (definition->kind == DEFINES_FUNCTION && definition->scope.size))
		return NAMESPACE_MEMBER;
	return definition->kind == DEFINES_TYPE ?
		       namespace_at(code, definition->written.data) :
		       NAMESPACE_ORDINARY;
}

/* Whether a comma parts the names of a declaration, as in "int a, b;". */
static gboolean
parts_declarators(const Code *code, guint comma)
{
	guint at = comma;

	while (at > 0 && comma - at < MAX_DECLARATION_TOKENS &&
	       !byte_in(token_at(code, at - 1)->mark, ";{}()"))
		at--;
	return byte_in(token_at(code, at - 1)->mark, ";{}") &&
	       token_at(code, at)->kind == TOKEN_NAME &&
	       (token_at(code, at + 1)->kind == TOKEN_NAME ||
		token_at(code, at + 1)->mark == '*');
}

/* Whether a type seems to come before a name, as in "int *name;". */
static gboolean
is_declared_at(const Code *code, guint name)
{
	guint at = name - 1;

	while (token_at(code, at)->mark == '*')
		at--;
	if (at < name - 1 && token_at(code, at)->mark == '(')
		return token_at(code, name + 1)->mark == ')' &&
		       token_at(code, name + 2)->mark == '(' &&
		       token_at(code, at - 1)->kind == TOKEN_NAME;
	if (token_at(code, at)->mark == ',')
		return byte_in(token_at(code, name + 1)->mark, ";,=[") &&
		       parts_declarators(code, at);
	if (token_at(code, at)->kind != TOKEN_NAME ||
	    token_at(code, at)->in_directive !=
		    token_at(code, name)->in_directive ||
	    keyword_of(word_at(code, at)) == KEYWORD_STATEMENT ||
	    keyword_of(word_at(code, at)) == KEYWORD_TAG ||
	    !byte_in(token_at(code, name + 1)->mark, ";,=[)"))
		return FALSE;

	/* "size * NAME" is a product. */
	return !is_macro_like(word_at(code, name));
}

/* For the name in "struct tag *name", that tag; else an empty span. */
static Span
struct_before(const Code *code, guint name)
{
	gboolean is_pointer = token_at(code, name - 1)->mark == '*' &&
			      span_is(word_at(code, name - 3), "struct") &&
			      token_at(code, name + 1)->mark != '[';

	return is_pointer ? word_at(code, name - 2) : span_of("");
}

/* The same for a variable, by its last declaration in its function. */
static Span
struct_of_variable(const Code *code, guint use)
{
	Span name = word_at(code, use);
	const Definition *around =
		outline_function_at(code->outline, name.data);

	for (guint at = use,
		   first = around ? index_of(code, around->text.data) : use;
	     at-- > first;)
		if (span_compare(word_at(code, at), name) == 0 &&
		    is_declared_at(code, at))
			return struct_before(code, at);
	return span_of("");
}

/* Notes the type of the parameter or the argument that ends before "end". */
static void
read_item(const Code *code, guint end, gboolean declares, Arguments *list)
{
	guint index = list->most++;

	if (index >= MAX_TYPED_ARGUMENTS ||
	    token_at(code, end - 1)->kind != TOKEN_NAME)
		return;
	if (declares)
		list->structs[index] = struct_before(code, end - 1);
	else if (byte_in(token_at(code, end - 2)->mark, "(,"))
		list->structs[index] = struct_of_variable(code, end - 1);
}

int
find_other_struct(const Arguments *a, const Arguments *b)
{
	for (int i = 0; i < MAX_TYPED_ARGUMENTS; i++)
		if (a->structs[i].size && b->structs[i].size &&
		    span_compare(a->structs[i], b->structs[i]) != 0)
			return i;
	return -1;
}

/* Reads what is in the parentheses after a name. */
static Arguments
read_list(const Code *code, guint name, gboolean declares)
{
	gboolean in_directive = token_at(code, name)->in_directive;
	Arguments list = { 0 };
	guint optional = 0, depth = 0;

	if (token_at(code, name + 1)->mark != '(')
		return any_arguments;
	if (token_at(code, name + 2)->mark == ')')
		return declares && !in_directive ? any_arguments : list;
	if (declares && span_is(word_at(code, name + 2), "void") &&
	    token_at(code, name + 3)->mark == ')')
		return list;
	for (guint at = name + 2; at < name + MAX_LIST_TOKENS; at++) {
		const Token *token = token_at(code, at);
		Span word = word_at(code, at);

		if (token->in_directive != in_directive ||
		    span_starts(word, "__VA_"))
			break;
		if (depth == 0 && span_is(word, "...")) {
			list.least = list.most;
			list.most = G_MAXUINT;
			return list;
		}
		if (depth == 0 && byte_in(token->mark, ",)"))
			read_item(code, at, declares, &list);
		if (byte_in(token->mark, "([{")) {
			depth++;
		} else if (byte_in(token->mark, ")]}") && depth-- == 0) {
			list.least = list.most - MIN(optional, list.most);
			return list;
		}

		/* C++ has default values. */
		optional += depth == 0 && token->mark == '=' && declares;
	}
	return any_arguments;
}

gboolean
definition_is_alias(const Definition *definition)
{
	Span body = span_trim(span_between(span_end(definition->written),
					   span_end(definition->text)));

	return definition->kind == DEFINES_MACRO &&
	       !g_ascii_isdigit(span_at(body, 0)) &&
	       span_take_name(&body).size > 0 && body.size == 0;
}

Arguments
definition_arguments(const Code *code, const Definition *definition)
{
	gboolean takes_arguments =
		definition_is_macro_with_parameters(definition) ||
		(definition->kind == DEFINES_FUNCTION &&
		 !definition->maker.size);

	return takes_arguments ?
		       read_list(code, index_of(code, definition->written.data),
				 TRUE) :
		       any_arguments;
}

Arguments
mention_arguments(const Code *code, const Mention *mention)
{
	const char *name = mention_name(code->outline, mention).data;
	const Definition *around = outline_definition_at(code->outline, name);

	/* "args..." stands for any number. */
	if (around && around->kind == DEFINES_MACRO &&
	    span_find(around->heading, "..."))
		return any_arguments;
	return read_list(code, index_of(code, name),
			 mention->role == ROLE_DECLARATION);
}

/* "holds" is whether the condition after that keyword is true. */
typedef gboolean ConditionFunc(const Code *code, guint keyword, gboolean holds,
			       Span name);

/* Whether one of the conditions that lead to a token passes the test, if there
 * is one. */
static gboolean
is_under(const Code *code, guint index, ConditionFunc *test, Span name)
{
	guint depth = 0;
	gboolean is_other_arm = FALSE;

	while (index-- > 0) {
		if (!token_at(code, index)->starts_directive)
			continue;

		Span keyword = word_at(code, index + 1);
		gboolean opens = span_starts(keyword, "if");

		if (span_is(keyword, "endif")) {
			depth++;
		} else if (depth > 0) {
			depth -= opens;
		} else if (opens || span_starts(keyword, "el")) {
			if (!test || test(code, index + 1, !is_other_arm, name))
				return TRUE;
			is_other_arm = !opens;
		}
	}
	return FALSE;
}

static gboolean
is_directive_word(const Code *code, guint index)
{
	return token_at(code, index)->in_directive &&
	       !token_at(code, index)->starts_directive;
}

/* "#if 0", or an #if that first asks whether the name is defined. */
static gboolean
excuses(const Code *code, guint keyword, gboolean holds, Span name)
{
	if (!holds)
		return FALSE;
	if (span_is_one_of(word_at(code, keyword + 1),
			   WORDS("0", "NOT_USED", "notdef")))
		return TRUE;
	for (guint at = keyword + 1; is_directive_word(code, at); at++)
		if (span_compare(word_at(code, at), name) == 0)
			return TRUE;
	return FALSE;
}

/* Whether the function or the macro around a name has one of its own. */
static gboolean
is_local(const Code *code, guint index)
{
	Span name = word_at(code, index);
	const Definition *around =
		outline_function_at(code->outline, name.data);

	if (!around)
		return is_declared_at(code, index);

	const char *body = definition_is_macro_with_parameters(around) ?
				   span_end(around->heading) :
				   around->text.data;

	for (guint at = index_of(code, around->text.data); at <= index; at++)
		if (span_compare(word_at(code, at), name) == 0 &&
		    (word_at(code, at).data < body || is_declared_at(code, at)))
			return TRUE;
	return FALSE;
}

/* Whether it is in a directive other than #define, or is pasted there. */
static gboolean
is_for_preprocessor(const Code *code, guint index)
{
	guint at = index;

	while (is_directive_word(code, at))
		at--;
	return at < index && (!span_is(word_at(code, at + 1), "define") ||
			      span_starts(word_at(code, index - 1), "#") ||
			      span_is(word_at(code, index + 1), "##"));
}

gboolean
mention_needs_definition(const Code *code, const Mention *mention)
{
	Span name = mention_name(code->outline, mention);
	guint index = index_of(code, name.data);
	char before = token_at(code, index - 1)->mark,
	     after = token_at(code, index + 1)->mark;
	Namespace space = namespace_at(code, name.data);

	if (span_is(word_at(code, index - 1), "goto") ||
	    (after == ':' && byte_in(before, ";{}")) ||
	    (space == NAMESPACE_TAG &&
	     (byte_in(after, "*;") ||
	      span_is(word_at(code, index - 2), "typedef"))))
		return FALSE;
	return !is_for_preprocessor(code, index) &&
	       (space != NAMESPACE_ORDINARY || !is_local(code, index)) &&
	       !is_under(code, index, excuses, name);
}

gboolean
mention_is_conditional(const Code *code, const Mention *mention)
{
	Span name = mention_name(code->outline, mention);

	return is_under(code, index_of(code, name.data), NULL, name);
}

static gboolean
asks_for(const Code *code, guint keyword, gboolean holds, Span name)
{
	gboolean is_negative = span_is(word_at(code, keyword), "ifndef");

	for (guint at = keyword + 1; is_directive_word(code, at); at++) {
		Span word = word_at(code, at);

		is_negative |= span_is(word, "!");
		if (is_negative == holds &&
		    (span_compare(word, name) == 0 || span_find(word, "HAVE_")))
			return TRUE;
	}
	return FALSE;
}

gboolean
definition_is_fallback(const Code *code, const Definition *definition)
{
	return is_under(code, index_of(code, definition->text.data), asks_for,
			definition->name);
}
