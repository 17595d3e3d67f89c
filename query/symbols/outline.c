#include "query/symbols/finders.h"

#define MAX_SIGNATURE_BYTES 1000

const char *const definition_kind_names[] = { [DEFINES_FUNCTION] = "function",
					      [DEFINES_MACRO] = "macro",
					      [DEFINES_TYPE] = "type",
					      [DEFINES_VARIABLE] = "variable",
					      [DEFINES_ENUMERATOR] =
						      "enumerator",
					      [DEFINES_MEMBER] = "member",
					      NULL };

/* Linux defines sys_read() as SYSCALL_DEFINE3(read, ...). */
static const struct {
	const char *macro, *prefix;
} pasting_macros[] = {
	{ "SYSCALL_DEFINE", "sys_" },
	{ "COMPAT_SYSCALL_DEFINE", "compat_sys_" },
};

#define MAX_SYSCALL_ARGUMENTS 6

Span
outline_pasted_name(Outline *outline, Span macro, Span argument)
{
	for (gsize i = 0; i < G_N_ELEMENTS(pasting_macros); i++) {
		if (!span_starts(macro, pasting_macros[i].macro))
			continue;

		g_autofree char *name =
			g_strdup_printf("%s%.*s", pasting_macros[i].prefix,
					(int)argument.size, argument.data);
		return span_of(g_string_chunk_insert(outline->names, name));
	}
	return argument;
}

void
name_add_spellings(const char *name, GStrvBuilder *spellings)
{
	name = name_without_scope(name);
	g_strv_builder_add(spellings, name);
	for (gsize i = 0; i < G_N_ELEMENTS(pasting_macros); i++) {
		Span argument = span_of(name);

		if (!span_take(&argument, pasting_macros[i].prefix))
			continue;
		for (int n = 0; n <= MAX_SYSCALL_ARGUMENTS; n++) {
			g_autofree char *call = g_strdup_printf(
				"%s%d(%s", pasting_macros[i].macro, n,
				argument.data);

			g_strv_builder_add(spellings, call);
		}
	}
}

guint
token_index_at(Span text, const GArray *tokens, const char *at)
{
	guint low = 0, high = tokens->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (text.data +
			    token_end(&g_array_index(tokens, Token, middle)) <=
		    at)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

guint
outline_mention_from(const Outline *outline, const char *at)
{
	guint low = 0, high = outline->mentions->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (outline->text.data +
			    outline_mention(outline, middle)->offset <
		    at)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void
set_role(Outline *outline, Span name, Role role)
{
	guint index = outline_mention_from(outline, name.data);

	if (index == outline->mentions->len)
		return;

	Mention *mention = &g_array_index(outline->mentions, Mention, index);
	if (outline->text.data + mention->offset < span_end(name))
		mention->role = MAX(mention->role, role);
}

void
outline_declare(Outline *outline, Span name)
{
	set_role(outline, name, ROLE_DECLARATION);
}

void
outline_define(Outline *outline, Definition definition)
{
	const char *start = definition.text.data;

	/* Prose is full of what would be a variable, but not at the margin. */
	if (outline->language == LANGUAGE_UNKNOWN &&
	    definition.kind >= DEFINES_VARIABLE && start > outline->text.data &&
	    start[-1] != '\n')
		return;
	set_role(outline, definition.written, ROLE_DEFINITION);
	g_array_append_val(outline->definitions, definition);
}

static int
compare_places(const char *a, const char *b)
{
	return (a > b) - (a < b);
}

static int
compare_names(gconstpointer a, gconstpointer b)
{
	return compare_places(((const Definition *)a)->written.data,
			      ((const Definition *)b)->written.data);
}

static int
compare_outermost_first(gconstpointer a, gconstpointer b)
{
	Span left = ((const Definition *)a)->text;
	Span right = ((const Definition *)b)->text;

	return left.data != right.data ?
		       compare_places(left.data, right.data) :
		       compare_places(span_end(right), span_end(left));
}

/* Each reading of a file finds most of them again. The sorts are stable. */
static void
sort_definitions(GArray *array)
{
	Definition *all = (Definition *)array->data;
	guint kept = 0;

	g_array_sort(array, compare_names);
	for (guint i = 0; i < array->len; i++)
		if (kept == 0 || compare_names(&all[kept - 1], &all[i]) != 0)
			all[kept++] = all[i];
	g_array_sort(g_array_set_size(array, kept), compare_outermost_first);
}

/* "inner" starts at or before the byte. */
static const Definition *
innermost_around(const Definition *inner, const char *at)
{
	while (inner && at >= span_end(inner->text))
		inner = inner->parent;
	return inner;
}

/* "before" is the definition before it, or NULL. */
static void
find_parent(Definition *definition, const Definition *before)
{
	const Definition *parent =
		innermost_around(before, definition->text.data);

	definition->parent = parent;
	if (!parent || definition->scope.size > 0 ||
	    definition->kind == DEFINES_MACRO)
		return;

	/* The names of one declaration are not within each other. */
	definition->scope =
		parent->kind == DEFINES_TYPE &&
				parent->text.data < definition->text.data ?
			parent->name :
			parent->scope;
}

static GArray *
without_comments(const GArray *tokens)
{
	GArray *code =
		g_array_sized_new(FALSE, FALSE, sizeof(Token), tokens->len);
	const Token *from = (const Token *)tokens->data;
	Token *to = (Token *)code->data;
	guint count = 0;

	for (guint i = 0; i < tokens->len; i++)
		if (from[i].kind != TOKEN_COMMENT)
			to[count++] = from[i];
	return g_array_set_size(code, count);
}

void
outline_init(Outline *outline, Span text, Language language)
{
	g_autoptr(GArray) tokens = tokenize(text, language);
	g_autoptr(GArray) code = without_comments(tokens);

	*outline = (Outline){ text, language,
			      g_array_new(FALSE, FALSE, sizeof(Definition)),
			      g_array_new(FALSE, FALSE, sizeof(Mention)),
			      g_string_chunk_new(64) };
	mentions_find(outline, code);
	if (language != LANGUAGE_C)
		layout_find_definitions(outline, tokens);
	if (language <= LANGUAGE_C)
		c_find_definitions(outline, code);
	sort_definitions(outline->definitions);

	Definition *all = (Definition *)outline->definitions->data;
	for (guint i = 0; i < outline->definitions->len; i++) {
		find_parent(&all[i], i > 0 ? &all[i - 1] : NULL);
		comment_find(outline, tokens, &all[i]);
	}
}

void
outline_clear(Outline *outline)
{
	g_clear_pointer(&outline->definitions, g_array_unref);
	g_clear_pointer(&outline->mentions, g_array_unref);
	g_clear_pointer(&outline->names, g_string_chunk_free);
}

/* GLib rounds an array's size up to a power of two. */
static gsize
array_bytes(GArray *array)
{
	return (gsize)1 << g_bit_storage((gsize)array->len *
					 g_array_get_element_size(array));
}

gsize
outline_bytes(const Outline *outline)
{
	return array_bytes(outline->definitions) +
	       array_bytes(outline->mentions);
}

const Definition *
outline_definition_at(const Outline *outline, const char *at)
{
	guint low = 0, high = outline->definitions->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (outline_definition(outline, middle)->text.data <= at)
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 ? innermost_around(outline_definition(outline, low - 1),
					  at) :
			 NULL;
}

const Definition *
outline_function_at(const Outline *outline, const char *at)
{
	const Definition *macro = NULL;

	for (const Definition *around = outline_definition_at(outline, at);
	     around; around = innermost_around(around->parent, at)) {
		if (around->kind == DEFINES_FUNCTION)
			return around;
		if (around->kind == DEFINES_MACRO)
			macro = around;
	}
	return macro;
}

const Definition *
outline_function_of_line(const Outline *outline, guint32 line)
{
	guint low = 0, high = outline->definitions->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (outline_definition(outline, middle)->start <= line)
			low = middle + 1;
		else
			high = middle;
	}

	const Definition *inner =
		low > 0 ? outline_definition(outline, low - 1) : NULL;
	while (inner && inner->end <= line)
		inner = inner->parent;
	return inner ? outline_function_at(outline, inner->text.data) : NULL;
}

const char *
name_without_scope(const char *name)
{
	const char *end = name + strlen(name), *start = end;

	while (start > name && !byte_in(start[-1], ":."))
		start--;
	return start < end ? start : name;
}

gboolean
name_means(const char *asked, Span name, Span scope, DefinitionKind kind)
{
	const char *own = name_without_scope(asked);
	Span wanted = span_between(asked, own);

	if (!span_is(name, own))
		return FALSE;
	while (byte_in(span_last(wanted), ":."))
		wanted.size--;

	/* Namespaces and schemas are not known, so any may be meant. */
	if (wanted.size == 0 || scope.size == 0)
		return wanted.size == 0 || kind < DEFINES_ENUMERATOR;

	g_autofree char *outer = span_dup(wanted);
	return span_is(scope, name_without_scope(outer));
}

gboolean
definition_is_named(const Definition *definition, const char *name)
{
	return name_means(name, definition->name, definition->scope,
			  definition->kind) ||
	       (definition->written.data != definition->name.data &&
		name_means(name, definition->written, definition->scope,
			   definition->kind));
}

const Definition *
outline_find(const Outline *outline, const char *name)
{
	const Definition *best = NULL, *made = NULL;

	for (guint i = 0; i < outline->definitions->len; i++) {
		const Definition *next = outline_definition(outline, i);

		if ((!best || next->kind < best->kind) &&
		    definition_is_named(next, name))
			best = next;
		if (!made && definition_is_made_by(next, name))
			made = next;
	}
	return best ? best : made;
}

/* Whether white space between two tokens is worth a space. */
static gboolean
keeps_space(const Token *before, const Token *token)
{
	return token_end(before) < token->offset && before->mark != '(' &&
	       !byte_in(token->mark, "),") &&
	       !(before->mark == '*' && token->starts_line);
}

char *
definition_signature(const Outline *outline, const Definition *definition)
{
	Span text = definition->heading;
	g_autoptr(GArray) tokens = tokenize(text, outline->language);
	GString *signature = g_string_new(NULL);
	gboolean is_macro = definition->kind == DEFINES_MACRO;
	const Token *before = NULL;
	guint depth = 0;

	for (guint i = 0; i < tokens->len; i++) {
		const Token *token = &g_array_index(tokens, Token, i);

		if (token->kind == TOKEN_COMMENT ||
		    token->in_directive != is_macro)
			continue;
		if (signature->len + token->size > MAX_SIGNATURE_BYTES) {
			g_string_append(signature, " ...");
			break;
		}
		if (depth == 0 && before && keeps_space(before, token))
			g_string_append_c(signature, ' ');
		if (depth == 0)
			g_string_append_len(signature,
					    text.data + token->offset,
					    token->size);
		before = token;

		/* The members of a type are definitions of their own. */
		depth += token->mark == '{' &&
			 outline->language == LANGUAGE_C && !is_macro;
		if (token->mark == '}' && depth > 0 && --depth == 0)
			g_string_append(signature, " ... }");
	}
	return g_string_free(signature, FALSE);
}
