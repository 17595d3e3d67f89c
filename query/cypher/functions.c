/*
 * query/cypher/functions.c - the SQL for each signature of each function
 *
 * The first signature that fits the static types is chosen. If none does, the
 * first that a value of unknown type might fit is chosen, and that value is
 * checked as the query runs.
 */
#include "query/cypher/functions.h"

#include "common/text/nearest.h"

/*
 * A letter stands for the type of each argument, and of the result:
 *
 *	b boolean   i integer   f float, or an integer as one   s string
 *	t time      v vertex    e edge   p path   l list   m map
 *
 * These are only for arguments. All but the first are given as jsonb.
 *
 *	* anything   a anything   ? unknown   n number or unknown
 *	c any of b, i, f, s and t
 *
 * And these only for results, whose SQL gives jsonb:
 *
 *	? unknown    1 as the first argument   0 as an item of that
 *	I, S, V, E   a list of integers, strings, vertices or edges
 */
typedef struct {
	const char *name, *args;
	char result;
	const char *sql; /* $1 is an argument, $0 the name, $D DISTINCT */
} Signature;

/* clang-format off */
#define ARITHMETIC(name) \
	{ name, "ii", 'i', "($1::bigint $0 $2)" }, \
	{ name, "ff", 'f', "($1 $0 $2)" }, \
	{ name, "nn", '?', RUNTIME "arithmetic($1, '$0', $2)" }

#define SCALAR_COMPARISON(name, collation) \
	{ name, "ii", 'b', "($1 $0 $2)" }, \
	{ name, "ff", 'b', "($1 $0 $2)" }, \
	{ name, "tt", 'b', "($1 $0 $2)" }, \
	{ name, "bb", 'b', "($1 $0 $2)" }, \
	{ name, "ss", 'b', "($1 $0 $2" collation ")" }

#define COMPARISON(name) \
	SCALAR_COMPARISON(name, " COLLATE \"C\""), \
	{ name, "aa", 'b', "(" RUNTIME "compare($1, $2) $0 0)" }

/* They give null for what is not a string. */
#define STRING_TEST(name, before, between, after) \
	{ name, "ss", 'b', before "$1" between "$2" after }, \
	{ name, "aa", 'b', before RUNTIME "string($1)" between RUNTIME "string($2)" after }

/* The database's own locale may know only ASCII. */
#define UNICODE(function) "(" function "($1 COLLATE \"und-x-icu\") COLLATE \"C\")"
#define BLANKS "E' \\t\\n\\r\\f\\x0b'"
#define NUMBER(value) RUNTIME "as(" value ", 'integer', 'float')"

static const Signature functions[] = {
	{ "OR", "bb", 'b', "($1 OR $2)" },
	{ "XOR", "bb", 'b', "($1 <> $2)" },
	{ "AND", "bb", 'b', "($1 AND $2)" },
	{ "NOT", "b", 'b', "(NOT $1)" },
	{ "IS NULL", "*", 'b', "($1 IS NULL)" },
	{ "IS NOT NULL", "*", 'b', "($1 IS NOT NULL)" },

	SCALAR_COMPARISON("=", ""),
	{ "=", "ca", 'b', "($1 = $2)" },
	{ "=", "ac", 'b', "($1 = $2)" },
	{ "=", "ee", 'b', "($1 = $2)" },
	{ "=", "aa", 'b', RUNTIME "equal($1, $2)" },
	COMPARISON("<"), COMPARISON("<="), COMPARISON(">"), COMPARISON(">="),
	{ "IN", "al", 'b', RUNTIME "in($1, $2)" },
	STRING_TEST("STARTS WITH", "starts_with(", ", ", ")"),
	STRING_TEST("ENDS WITH", "starts_with(reverse(", "), reverse(", "))"),
	STRING_TEST("CONTAINS", "(strpos(", ", ", ") > 0)"),
	STRING_TEST("=~", "(", " COLLATE \"und-x-icu\" ~ ", " COLLATE \"und-x-icu\")"),

	ARITHMETIC("+"), ARITHMETIC("-"), ARITHMETIC("*"), ARITHMETIC("/"),
	{ "%", "ii", 'i', "($1::bigint % $2)" },
	{ "%", "ff", 'f', RUNTIME "remainder($1, $2)" },
	{ "%", "nn", '?', RUNTIME "arithmetic($1, '%', $2)" },
	{ "^", "ff", 'f', "power($1, $2)" },
	{ "+", "ss", 's', "($1 || $2)" },
	{ "+", "cc", '?', RUNTIME "arithmetic($1, '+', $2)" },
	{ "+", "?a", '?', RUNTIME "arithmetic($1, '+', $2)" },
	{ "+", "a?", '?', RUNTIME "arithmetic($1, '+', $2)" },
	{ "+", "n", '1', NUMBER("$1") },
	{ "-", "i", 'i', "(- $1::bigint)" },
	{ "-", "f", 'f', "(- $1)" },
	{ "-", "?", '?', RUNTIME "arithmetic($1, '*', '-1')" },

	{ "[]", "li", '0', "($1 -> $2::integer)" },
	{ "[]", "ms", '?', "nullif($1 -> $2, 'null')" },
	{ "[]", "aa", '?', RUNTIME "index($1, $2)" },
	{ "[..]", "lii", '1', RUNTIME "slice($1, $2, $3)" },

	{ "id", "v", 'i', RUNTIME "id(" RUNTIME "vertex($1))" },
	{ "id", "e", 'i', RUNTIME "id($1)" },
	{ "id", "?", 'i', RUNTIME "id(" RUNTIME "as($1, 'vertex', 'edge'))" },
	{ "label", "v", 's', "split_part($1, ':', 1)" },
	{ "label", "e", 's', "($1 ->> 'type')" },
	{ "label", "?", 's', "coalesce(split_part(" RUNTIME "as($1, 'vertex', 'edge') ->> 'reference', ':', 1), $1 ->> 'type')" },
	{ "labels", "v", 'S', "to_jsonb(string_to_array(split_part($1, ':', 1), ':'))" },
	{ "type", "e", 's', "($1 ->> 'type')" },
	{ "startNode", "e", 'v', "($1 ->> 'start')" },
	{ "endNode", "e", 'v', "($1 ->> 'end')" },
	{ "properties", "m", '1', "$1" },
	{ "properties", "v", 'm', RUNTIME "vertex_properties($1)" },
	{ "properties", "e", 'm', RUNTIME "properties($1)" },
	{ "properties", "?", 'm', RUNTIME "properties($1)" },
	{ "keys", "a", 'S', RUNTIME "keys(" RUNTIME "properties($1))" },
	{ "nodes", "p", 'V', RUNTIME "nodes($1)" },
	{ "relationships", "p", 'E', "($1 -> 'edges')" },
	{ "length", "p", 'i', "jsonb_array_length($1 -> 'edges')" },

	{ "size", "l", 'i', "jsonb_array_length($1)" },
	{ "size", "s", 'i', "length($1)" },
	{ "size", "?", 'i', RUNTIME "size($1)" },
	{ "isEmpty", "m", 'b', "($1 = '{}')" },
	{ "isEmpty", "a", 'b', "($1 = '{}' OR " RUNTIME "size(nullif($1, '{}')) = 0)" },
	{ "head", "l", '0', "($1 -> 0)" },
	{ "last", "l", '0', "($1 -> -1)" },
	{ "tail", "l", '1', "($1 - 0)" },
	{ "reverse", "s", 's', "reverse($1)" },
	{ "reverse", "l", '1', RUNTIME "reverse($1)" },
	{ "reverse", "?", '1', RUNTIME "reverse($1)" },
	{ "range", "ii", 'I', RUNTIME "range($1, $2, 1)" },
	{ "range", "iii", 'I', RUNTIME "range($1, $2, $3)" },

	{ "toLower", "s", 's', UNICODE("lower") },
	{ "toUpper", "s", 's', UNICODE("upper") },
	{ "trim", "s", 's', "btrim($1, " BLANKS ")" },
	{ "lTrim", "s", 's', "ltrim($1, " BLANKS ")" },
	{ "rTrim", "s", 's', "rtrim($1, " BLANKS ")" },
	{ "left", "si", 's', "left($1, " RUNTIME "natural($2))" },
	{ "right", "si", 's', "right($1, " RUNTIME "natural($2))" },
	{ "substring", "si", 's', "substr($1, " RUNTIME "natural($2) + 1)" },
	{ "substring", "sii", 's', "substr($1, " RUNTIME "natural($2) + 1, " RUNTIME "natural($3))" },
	{ "replace", "sss", 's', "replace($1, $2, $3)" },
	{ "split", "ss", 'S', RUNTIME "split($1, $2)" },

	{ "toString", "c", 's', "($1 #>> '{}')" },
	{ "toString", "?", 's', "(" RUNTIME "as($1, 'string', 'integer', 'float', 'boolean') #>> '{}')" },
	{ "toInteger", "a", 'i', "trunc(" RUNTIME "number($1))::bigint" },
	{ "toFloat", "a", 'f', RUNTIME "number(" RUNTIME "as($1, 'integer', 'float', 'string'))::float8" },
	{ "toBoolean", "i", 'b', "($1 <> 0)" },
	{ "toBoolean", "a", 'b', "(CASE lower(" RUNTIME "as($1, 'boolean', 'string') #>> '{}') WHEN 'true' THEN true WHEN 'false' THEN false END)" },

	{ "abs", "i", 'i', "abs($1::bigint)" },
	{ "abs", "n", '1', "to_jsonb(abs(" NUMBER("$1") "::numeric))" },
	{ "sign", "f", 'i', "sign($1)::bigint" },
	{ "round", "f", 'f', "round($1::text::numeric)::float8" },
	{ "round", "fi", 'f', "round($1::text::numeric, $2::integer)::float8" },
	{ "ceil", "f", 'f', "ceil($1)" },
	{ "floor", "f", 'f', "floor($1)" },
	{ "sqrt", "f", 'f', "sqrt($1)" },
	{ "exp", "f", 'f', "exp($1)" },
	{ "log", "f", 'f', "ln($1)" },
	{ "log10", "f", 'f', "log10($1)" },
	{ "e", "", 'f', "exp(1::float8)" },
	{ "pi", "", 'f', "pi()" },
	{ "rand", "", 'f', "random()" },
	{ 0 }
};

#define EXTREME(name, of_booleans, direction) \
	{ name, "i", 'i', name "($D$1)" }, \
	{ name, "f", 'f', name "($D$1)" }, \
	{ name, "t", 't', name "($D$1)" }, \
	{ name, "s", 's', name "($D$1 COLLATE \"C\")" }, \
	{ name, "b", 'b', of_booleans "($D$1)" }, \
	{ name, "a", '1', "((array_agg($1 ORDER BY " RUNTIME "sort_key($1) " direction ")" \
			  " FILTER (WHERE $1 IS NOT NULL))[1])" }

static const Signature aggregates[] = {
	{ "count", "*", 'i', "count($D$1)" },
	{ "collect", "a", '?', NULL },
	{ "sum", "i", 'i', "coalesce(sum($D$1), 0)::bigint" },
	{ "sum", "f", 'f', "coalesce(sum($D$1), 0)" },
	{ "sum", "?", '?', "(CASE WHEN max(scale(" NUMBER("$1") "::numeric)) > 0"
			   " THEN " RUNTIME "float(sum($D$1::float8))"
			   " ELSE to_jsonb(coalesce(sum($D$1::numeric), 0)::bigint) END)" },
	{ "avg", "f", 'f', "avg($D$1)" },
	EXTREME("min", "bool_and", "ASC"),
	EXTREME("max", "bool_or", "DESC"),
	{ "stDev", "f", 'f', "coalesce(stddev_samp($D$1), 0)" },
	{ "stDevP", "f", 'f', "coalesce(stddev_pop($D$1), 0)" },
	{ "percentileCont", "ff", 'f', "percentile_cont($2) WITHIN GROUP (ORDER BY $1)" },
	{ "percentileDisc", "if", 'i', "percentile_disc($2) WITHIN GROUP (ORDER BY $1)" },
	{ "percentileDisc", "ff", 'f', "percentile_disc($2) WITHIN GROUP (ORDER BY $1)" },
	{ "percentileDisc", "?f", '?', "percentile_disc($2) WITHIN GROUP (ORDER BY " NUMBER("$1") ")" },
	{ 0 }
};
/* clang-format on */

/* The letter of each Kind. */
static const char kind_letters[] = "-bifstveplm?";

/* The parser or expression.c knows these. */
static const char *const other_functions[] = {
	"all",	    "any",    "none",	      "single",		  "reduce",
	"coalesce", "exists", "shortestPath", "allShortestPaths",
};

static Type
letter_type(Compiler *c, char letter)
{
	Kind kind = strchr(kind_letters, letter) - kind_letters;

	if (kind == KIND_VERTEX)
		return type_vertex(c->graph->all_labels);
	return kind == KIND_LIST ? type_list(c, type_of(KIND_NULL)) :
				   type_of(kind);
}

static gboolean
fits(Kind kind, char letter, gboolean check_later)
{
	char own = kind_letters[kind];

	switch (kind == KIND_NULL ? 'a' : letter) {
	case '*':
	case 'a':
		return TRUE;
	case 'n':
		return strchr("if?", own) != NULL;
	case 'c':
		return strchr("bifst", own) != NULL;
	default:
		return own == letter || (own == 'i' && letter == 'f') ||
		       (own == 't' && letter == 's') ||
		       (own == '?' && check_later);
	}
}

static Value
convert(Compiler *c, Value arg, char letter)
{
	if (letter == '*' ||
	    (letter != 'v' && letter == kind_letters[arg.type.kind]))
		return arg;
	if (!strchr("a?nc", letter))
		return value_cast(c, arg, letter_type(c, letter));
	arg.sql = value_json(c, arg);
	return arg;
}

static const Signature *
find_named(const Signature *from, const char *name)
{
	for (; from->name; from++)
		if (g_ascii_strcasecmp(from->name, name) == 0)
			return from;
	return NULL;
}

G_NORETURN static void
refuse_unknown(Compiler *c, const char *at, const char *name)
{
	static const char *const dates[] = { "date",	  "datetime",
					     "duration",  "localdatetime",
					     "localtime", "time",
					     "timestamp", NULL };
	Nearest nearest = { .wanted = name };

	for (const char *const *date = dates; *date; date++)
		if (g_ascii_strcasecmp(name, *date) == 0)
			cy_refuse(
				c, at,
				"the date function %s() is not supported\n"
				"hint: A time is a string, so write m.sent_at >= '2023-03', or left(m.sent_at, 4) for its year.",
				*date);
	for (const Signature *s = functions; s->name; s++)
		if (g_ascii_islower(*s->name))
			nearest_offer(&nearest, s->name);
	for (const Signature *s = aggregates; s->name; s++)
		nearest_offer(&nearest, s->name);
	for (gsize i = 0; i < G_N_ELEMENTS(other_functions); i++)
		nearest_offer(&nearest, other_functions[i]);
	cy_refuse(c, at,
		  "unknown function \"%s\"\n"
		  "hint: The nearest is %s(). docs/cypher.md lists them all.",
		  name, nearest.best);
}

static const Signature *
choose(Compiler *c, const char *at, const Signature *table, const char *name,
       const Value *args, guint count)
{
	GPtrArray *types = cy_list(c);
	const Signature *first = find_named(table, name);

	if (!first)
		refuse_unknown(c, at, name);
	for (int check_later = 0; check_later < 2; check_later++)
		for (const Signature *s = first; s;
		     s = find_named(s + 1, name)) {
			guint i = 0;

			while (i < count && s->args[i] &&
			       fits(args[i].type.kind, s->args[i], check_later))
				i++;
			if (i == count && !s->args[i])
				return s;
		}
	for (guint i = 0; i < count; i++)
		cy_add(types, type_name(args[i].type));
	cy_refuse(c, at, "wrong arguments: \"%s\" does not take (%s)",
		  first->name, cy_join(c, types, ", "));
}

static const char *
fill(Compiler *c, const Signature *s, const Value *args, gboolean distinct)
{
	GPtrArray *pieces = cy_list(c);
	const char *rest = s->sql, *mark;

	while ((mark = strchr(rest, '$'))) {
		cy_add(pieces, cy_copy(c, rest, mark));
		if (mark[1] == 'D')
			cy_add(pieces, distinct ? "DISTINCT " : "");
		else
			cy_add(pieces, mark[1] == '0' ?
					       s->name :
					       args[mark[1] - '1'].sql);
		rest = mark + 2;
	}
	cy_add(pieces, rest);
	return cy_join(c, pieces, "");
}

static Value
apply(Compiler *c, const Signature *s, const Value *given, gboolean distinct)
{
	Value args[3] = { 0 };
	gboolean has_graph = FALSE;

	for (guint i = 0; s->args[i]; i++) {
		args[i] = convert(c, given[i], s->args[i]);
		has_graph |= args[i].type.has_graph;
	}

	const char *sql = fill(c, s, args, distinct);
	if (s->result == '0')
		return value_from_json(c, sql, *args[0].type.item);
	if (s->result == '1')
		return value_from_json(c, sql, args[0].type);

	Type type = letter_type(c, g_ascii_tolower(s->result));
	if (g_ascii_isupper(s->result))
		type = type_list(c, type);
	if (type.kind == KIND_ANY || type.kind == KIND_MAP)
		type.has_graph = has_graph && *s->args != 'v';
	return (Value){ .type = type, .sql = sql };
}

/* A list and a list, or a list and one item. */
static Value
concatenate(Compiler *c, const Value *args)
{
	Type item = type_of(KIND_NULL);

	for (int i = 0; i < 2; i++)
		item = type_union(c, item,
				  args[i].type.item ? *args[i].type.item :
						      args[i].type);
	return (Value){ .type = type_list(c, item),
			.sql = cy_format(c, "(%s || %s)",
					 value_json(c, args[0]),
					 value_json(c, args[1])) };
}

static Value
compare_vertices(Compiler *c, const Value *args)
{
	Type both = type_union(c, args[0].type, args[1].type);

	return value_of(KIND_BOOLEAN,
			cy_format(c, "(%s = %s)",
				  value_cast(c, args[0], both).sql,
				  value_cast(c, args[1], both).sql));
}

Value
function_apply(Compiler *c, const char *at, const char *name, const Value *args,
	       guint count)
{
	if (count == 2 && g_str_equal(name, "<>")) {
		Value equal = function_apply(c, at, "=", args, count);

		return function_apply(c, at, "NOT", &equal, 1);
	}
	if (count == 2 && g_str_equal(name, "=") &&
	    args[0].type.kind == KIND_VERTEX &&
	    args[1].type.kind == KIND_VERTEX)
		return compare_vertices(c, args);
	if (count == 2 && g_str_equal(name, "+") &&
	    (args[0].type.kind == KIND_LIST || args[1].type.kind == KIND_LIST))
		return concatenate(c, args);
	return apply(c, choose(c, at, functions, name, args, count), args,
		     FALSE);
}

gboolean
is_aggregate(const Expr *expr)
{
	return expr->kind == EXPR_CALL && find_named(aggregates, expr->text);
}

/* SQL cannot sort a DISTINCT aggregate by anything but its argument. */
static Value
collect(Compiler *c, Value item, gboolean distinct, const char *order)
{
	const char *sql = cy_format(
		c,
		"to_jsonb(coalesce(array_remove(array_agg(%s%s%s%s), NULL), '{}'))",
		distinct && !order ? "DISTINCT " : "", value_json(c, item),
		order ? " ORDER BY " : "", order ? order : "");

	if (distinct && order)
		sql = cy_format(c, RUNTIME "distinct(%s)", sql);
	return (Value){ .type = type_list(c, item.type), .sql = sql };
}

Value
aggregate_apply(Compiler *c, const Expr *call, const Value *args,
		const char *order)
{
	const Signature *s = choose(c, call->at, aggregates, call->text, args,
				    call->args->len);

	if (!s->sql)
		return collect(c, args[0], call->distinct, order);
	if (call->distinct && !strstr(s->sql, "$D"))
		cy_refuse(c, call->at,
			  "DISTINCT is not supported in this call of %s()\n"
			  "hint: Put WITH DISTINCT before it.",
			  s->name);
	return apply(c, s, args, call->distinct);
}
