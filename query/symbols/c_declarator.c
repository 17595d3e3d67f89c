#include "query/symbols/c_declarator.h"

/* Of parentheses, as in "void (*(*name)(int))(int)". */
#define MAX_NESTING 8

/*
 * What speaks for a word before parentheses being the function rather than an
 * attribute. Each outweighs all those after it.
 */
enum {
	FOR_PARAMETERS = 4,
	FOR_PLAIN_NAME = 2,
	FOR_TYPE_BEFORE = 1,
};

gboolean
fits_declaration(const Reading *reading, guint32 at)
{
	if (is_word_at(reading, at))
		return keyword_at(reading, at) != KEYWORD_STATEMENT ||
		       text_is_at(reading, at, "throw");
	if (reading->tokens[at].kind == TOKEN_STRING)
		return text_is_at(reading, at - 1, "extern");
	return byte_in(mark_at(reading, at), "*&~") ||
	       span_is_one_of(text_at(reading, at), WORDS("::", "&&")) ||
	       skip_at(reading, at) > at + 1;
}

gboolean
opens_parameters(const Reading *reading, guint32 open)
{
	guint32 first = open + 1;

	if (text_is_at(reading, first, "..."))
		return TRUE;
	if (!is_word_at(reading, first) ||
	    keyword_at(reading, first) == KEYWORD_STATEMENT ||
	    keyword_at(reading, first) == KEYWORD_ATTRIBUTE)
		return FALSE;
	return !is_name_at(reading, first) || is_word_at(reading, first + 1) ||
	       byte_in(mark_at(reading, first + 1), "*&<") ||
	       span_is_one_of(text_at(reading, first + 1), WORDS("::", "&&"));
}

static gboolean
has_type_before(const Reading *reading, guint32 from, guint32 name)
{
	guint32 at = name - 1;

	while (at >= from && keyword_at(reading, at) == KEYWORD_QUALIFIER)
		at--;
	return at >= from &&
	       (is_word_at(reading, at) ||
		byte_in(mark_at(reading, at), "*&>~") ||
		span_is_one_of(text_at(reading, at), WORDS("::", ">>", "&&")));
}

/* Such a macro stands before the type: PGDLLIMPORT, SQLITE_API. */
static gboolean
is_linkage_macro(Span word)
{
	return span_is_one_of(word, WORDS("virtual", "explicit", "mutable",
					  "friend", "typename")) ||
	       (is_macro_like(word) &&
		span_has_any(word, WORDS("DLL", "API", "EXPORT", "EXTERN",
					 "STATIC")));
}

/* Of two words after the type, whether the later one is the name. */
static gboolean
is_likelier_name(const Reading *reading, guint32 later, guint32 earlier,
		 gboolean is_typedef)
{
	Span word = text_at(reading, later);

	if (!is_attribute_like(word) || mark_at(reading, later + 1) == '[')
		return TRUE;
	return span_starts(text_at(reading, earlier), "__") &&
	       (is_typedef || !span_starts(word, "__"));
}

/* The name in a declarator without parentheses of its own; or 0. */
static guint32
plain_name(const Reading *reading, guint32 from, guint32 to, TypePlace type,
	   gboolean is_typedef)
{
	gboolean has_type = type == TYPE_CAME_BEFORE;
	guint32 name = 0;

	for (guint32 at = from; at < to; at = skip_at(reading, at)) {
		Keyword keyword = keyword_at(reading, at);

		if (mark_at(reading, at) == '[' && name)
			break;
		if (keyword == KEYWORD_TAG || keyword == KEYWORD_TYPE ||
		    keyword == KEYWORD_TYPEOF ||
		    byte_in(mark_at(reading, at), "*&")) {
			/* A tag's own name, which comes next, is the type. */
			has_type = keyword != KEYWORD_TAG;
			name = 0;
		} else if (text_is_at(reading, at, "::") && !name &&
			   mark_at(reading, at - 1) == '>') {
			/* "list<int>::iterator": the type is yet to come. */
			has_type = FALSE;
		} else if (!is_name_at(reading, at) ||
			   text_is_at(reading, at + 1, "::")) {
			continue;
		} else if (!has_type) {
			has_type = keyword_at(reading, at - 1) == KEYWORD_TAG ||
				   !is_linkage_macro(text_at(reading, at));
		} else if ((at + 1 == to || !opens_group(reading, at + 1)) &&
			   (!name ||
			    is_likelier_name(reading, at, name, is_typedef))) {
			name = at;
		}
	}
	return name;
}

/* The parameters of "operator()" are its second pair of parentheses. */
static Declarator
operator_at(const Reading *reading, guint32 at, guint32 to)
{
	guint32 open = at + 2;

	while (open < to && open < at + MAX_NESTING &&
	       !opens_group(reading, open))
		open++;
	if (open >= to || !opens_group(reading, open) ||
	    mark_at(reading, at + 1) == ')')
		return (Declarator){ 0 };
	return (Declarator){ at, open - 1, open, TRUE, 0 };
}

/* "(*name)" or "(WINAPI *name)", as against a function's "(char *name)". */
static gboolean
opens_pointer(const Reading *reading, guint32 open)
{
	guint32 close = reading->closers[open];

	if (byte_in(mark_at(reading, open + 1), "*^&"))
		return mark_at(reading, open + 1) != '&' ||
		       byte_in(mark_at(reading, close + 1), "([");
	if (mark_at(reading, open - 1) == '*' &&
	    mark_at(reading, close + 1) != '(')
		return TRUE;
	return mark_at(reading, close + 1) == '(' &&
	       is_name_at(reading, open + 1) &&
	       (mark_at(reading, open + 2) == '*' ||
		text_is_at(reading, open + 2, "::"));
}

/* The function whose parameters "open" may begin, and what speaks for it. */
static int
weigh_function(const Reading *reading, guint32 from, guint32 open,
	       Declarator *function)
{
	guint32 name = open - 1, close = reading->closers[open];

	if (close == open + 2 && is_name_at(reading, open + 1) &&
	    opens_group(reading, close + 1)) {
		/* "int (name)(void)" keeps a macro of that name away. */
		*function =
			(Declarator){ open + 1, open + 1, close + 1, TRUE, 0 };
		if (name >= from && is_name_at(reading, name) &&
		    is_macro_like(text_at(reading, name)) &&
		    has_type_before(reading, from, name))
			function->maker = name;
		return FOR_PARAMETERS + FOR_PLAIN_NAME + FOR_TYPE_BEFORE;
	}
	if (name < from || !is_name_at(reading, name))
		return -1;
	if (opens_group(reading, open + 1) &&
	    reading->closers[open + 1] == close - 1 && name > from &&
	    is_name_at(reading, name - 1) &&
	    (opens_parameters(reading, open + 1) ||
	     text_at(reading, name).size <= strlen("__P"))) {
		/* "name __P((int))" hides them from old compilers. */
		name--;
		open++;
	}

	*function = (Declarator){ name, name, open,
				  has_type_before(reading, from, name), 0 };
	return FOR_PARAMETERS * opens_parameters(reading, open) +
	       FOR_PLAIN_NAME * !is_attribute_like(text_at(reading, name)) +
	       FOR_TYPE_BEFORE * function->has_type;
}

/* The likeliest function or pointer that parentheses make. */
static Declarator
with_parentheses(const Reading *reading, guint32 from, guint32 to,
		 guint nesting)
{
	Declarator best = { 0 }, next;
	int most = -1;

	for (guint32 at = from; at < to; at = skip_at(reading, at)) {
		Keyword before = at > from ? keyword_at(reading, at - 1) : 0;

		if (text_is_at(reading, at, "operator") &&
		    (next = operator_at(reading, at, to)).name)
			return next;
		if (!opens_group(reading, at) || before >= KEYWORD_ATTRIBUTE)
			continue;

		guint32 close = reading->closers[at];
		if (most < FOR_PARAMETERS && nesting < MAX_NESTING &&
		    opens_pointer(reading, at)) {
			next = with_parentheses(reading, at + 1, close,
						nesting + 1);
			if (!next.name)
				next.name = next.last =
					plain_name(reading, at + 1, close,
						   TYPE_CAME_BEFORE, FALSE);
			next.has_type = TRUE;
			return next;
		}

		int weight = weigh_function(reading, from, at, &next);
		if (weight > most || (weight == most && weight > 0)) {
			best = next;
			most = weight;
		}
	}
	return best;
}

Declarator
declarator_of_function(const Reading *reading, guint32 from, guint32 to)
{
	Declarator function = with_parentheses(reading, from, to, 0);

	if (!function.parameters)
		return (Declarator){ 0 };
	for (guint32 at = function.parameters; at < to;
	     at = skip_at(reading, at))
		if (!fits_declaration(reading, at) &&
		    !byte_in(mark_at(reading, at), "),"))
			return (Declarator){ 0 };
	return function;
}

/* Whether it is rather an attribute of "name", as in "int n ALIGNED(8)". */
static gboolean
is_attribute_of(const Reading *reading, Declarator function, guint32 name)
{
	guint32 open = function.parameters;

	if (!name || name == function.name || opens_parameters(reading, open))
		return FALSE;
	if (name > function.name)
		return is_attribute_like(text_at(reading, function.name)) &&
		       !is_attribute_like(text_at(reading, name));
	return is_attribute_like(text_at(reading, function.name)) ||
	       (!is_attribute_like(text_at(reading, name)) &&
		mark_at(reading, open + 1) != ')');
}

Declarator
declarator_of(const Reading *reading, guint32 from, guint32 to, TypePlace type,
	      gboolean is_typedef)
{
	Declarator found = with_parentheses(reading, from, to, 0);
	guint32 name = plain_name(reading, from, to, type, is_typedef);
	Declarator plain = { name, name, 0, TRUE, 0 };
	guint32 open = found.parameters;

	if (!found.name || (open && is_attribute_of(reading, found, name)))
		return plain;
	if (!open)
		return found;

	Span word = text_at(reading, found.name);
	if (!found.has_type && type == TYPE_IS_WITHIN) {
		/* A constructor, or an old function that returns int. */
		gboolean is_function = !is_macro_like(word) && !name &&
				       (opens_parameters(reading, open) ||
					mark_at(reading, open + 1) == ')');

		return is_function ? found : plain;
	}

	/* C++ gives an object its value in parentheses. */
	TokenKind first = reading->tokens[open + 1].kind;
	if (first == TOKEN_NUMBER || first == TOKEN_STRING) {
		if (is_attribute_like(word))
			return plain;
		found.parameters = 0;
	}
	return found;
}
