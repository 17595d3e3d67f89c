/*
 * query/cypher/compiler.c - memory, errors and the way in
 */
#include "query/cypher/compiler.h"

#include "common/error.h"
#include "query/cypher/clauses.h"

/* SQL that repeats an operand can grow much faster than the Cypher does. */
#define MAX_MEMORY_MIB 32
#define MAX_SQL_KIB 512

/* For the caller to g_free(). */
static char *
place_of(const Compiler *c, const char *at)
{
	const char *line_start = c->text;
	int line = 1;

	if (!at)
		return g_strdup("the Cypher");
	for (const char *p = c->text; p < at; p++)
		if (*p == '\n') {
			line++;
			line_start = p + 1;
		}
	return g_strdup_printf("the Cypher at line %d, column %ld", line,
			       g_utf8_pointer_to_offset(line_start, at) + 1);
}

/* As a prefix to the error. */
static void
name_place(Compiler *c, const char *at)
{
	g_autofree char *place = place_of(c, at);

	g_prefix_error(c->error, "could not compile %s: ", place);
}

void
cy_note(Compiler *c, const char *at, const char *what)
{
	if (*c->note)
		return;

	g_autofree char *place = place_of(c, at);
	*c->note = g_strdup_printf("In %s, %s.", place, what);
}

void
cy_refuse(Compiler *c, const char *at, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(c->error,
			  g_error_new_valist(ANNALS_ERROR, ANNALS_ERROR_INVALID,
					     format, args));
	va_end(args);
	name_place(c, at);
	longjmp(c->refused, 1);
}

void
cy_exceed(Compiler *c, const char *at, const char *what, int limit)
{
	g_set_error(c->error, ANNALS_ERROR, ANNALS_ERROR_LIMIT,
		    "%s is over the limit of %d\n"
		    "hint: Split the query, or put long lists in IN.",
		    what, limit);
	name_place(c, at);
	longjmp(c->refused, 1);
}

static void *
adopt(Compiler *c, void *block, gsize size)
{
	g_ptr_array_add(c->blocks, block);
	c->used += size;
	if (c->used > MAX_MEMORY_MIB << 20)
		cy_exceed(c, NULL, "the memory that it needs, in MiB,",
			  MAX_MEMORY_MIB);
	return block;
}

void *
cy_alloc(Compiler *c, gsize size)
{
	return adopt(c, g_malloc0(size), size);
}

const char *
cy_format(Compiler *c, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = g_strdup_vprintf(format, args);
	va_end(args);
	return adopt(c, text, strlen(text));
}

const char *
cy_copy(Compiler *c, const char *start, const char *end)
{
	return memcpy(cy_alloc(c, end - start + 1), start, end - start);
}

GPtrArray *
cy_list(Compiler *c)
{
	GPtrArray *list = g_ptr_array_new();

	g_ptr_array_add(c->lists, list);
	return list;
}

void
cy_add(GPtrArray *list, const void *item)
{
	g_ptr_array_add(list, (gpointer)item);
}

const char *
cy_join(Compiler *c, const GPtrArray *texts, const char *separator)
{
	gsize size = 1;

	for (guint i = 0; i < texts->len; i++)
		size += strlen(separator) + strlen(texts->pdata[i]);

	char *joined = cy_alloc(c, size), *end = joined;
	for (guint i = 0; i < texts->len; i++)
		end = stpcpy(stpcpy(end, i ? separator : ""), texts->pdata[i]);
	return joined;
}

const char *
cy_alias(Compiler *c, const char *prefix)
{
	return cy_format(c, "%s%d", prefix, ++c->aliases);
}

const char *
cy_parameter(Compiler *c, const char *text)
{
	guint i;

	if (!g_ptr_array_find_with_equal_func(c->parameters, text, g_str_equal,
					      &i)) {
		i = c->parameters->len;
		g_ptr_array_add(c->parameters, g_strdup(text));
	}
	return cy_format(c, "$%u", i + 1);
}

/* The Compiler is the caller's, since a jump may undo changes to local ones. */
static char *
compile(Compiler *c, const GArray *columns)
{
	if (setjmp(c->refused))
		return NULL;

	const char *sql = query_sql(c, query_parse(c), columns);
	if (strlen(sql) > MAX_SQL_KIB << 10)
		cy_exceed(c, NULL, "the size of its SQL, in KiB,", MAX_SQL_KIB);
	return g_strdup(sql);
}

char *
cypher_compile(const CypherGraph *graph, const char *text,
	       const GArray *columns, GPtrArray *parameters, char **note,
	       GError **error)
{
	g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func(
		(GDestroyNotify)g_ptr_array_unref);
	Compiler compiler = { .graph = graph,
			      .text = text,
			      .parameters = parameters,
			      .blocks = blocks,
			      .lists = lists,
			      .note = note,
			      .error = error };

	if (!g_utf8_validate(text, -1, NULL))
		return fail_null(error, ANNALS_ERROR_INVALID,
				 "the Cypher is not valid UTF-8");
	return compile(&compiler, columns);
}
