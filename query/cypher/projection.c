/*
 * query/cypher/projection.c - grouping, sorting and cutting rows
 *
 * Cypher groups by the columns that have no aggregate. A subquery computes
 * those and each aggregate. The query around it computes the columns from them.
 */
#include "query/cypher/projection.h"

#include "query/cypher/expression.h"
#include "query/cypher/functions.h"

static gboolean
has_item(const GPtrArray *items, const char *name)
{
	for (guint i = 0; i < items->len; i++)
		if (g_str_equal(((const Item *)items->pdata[i])->name, name))
			return TRUE;
	return FALSE;
}

static GPtrArray *
list_items(Compiler *c, const Scope *scope, const Clause *clause)
{
	const GPtrArray *names = scope_names(c, scope, NULL);
	GPtrArray *items = cy_list(c);

	for (guint i = 0; clause->star && i < names->len; i++) {
		Item *item = cy_new(c, Item);

		item->name = ((const Binding *)names->pdata[i])->name;
		item->expr = expr_new(c, EXPR_VARIABLE, clause->at, item->name,
				      NULL);
		cy_add(items, item);
	}
	for (guint i = 0; i < clause->items->len; i++) {
		const Item *item = clause->items->pdata[i];

		if (clause->kind == CLAUSE_WITH && !item->is_named)
			cy_refuse(c, item->expr->at,
				  "an expression in WITH needs a name\n"
				  "hint: Add AS and a name.");
		if (has_item(items, item->name))
			cy_refuse(c, item->expr->at,
				  "two columns have the name \"%s\"",
				  item->name);
		if (items->len == CYPHER_MAX_COLUMNS)
			cy_exceed(c, clause->at, "the number of columns",
				  CYPHER_MAX_COLUMNS);
		cy_add(items, item);
	}
	if (items->len == 0 &&
	    (clause->kind == CLAUSE_RETURN || clause->distinct))
		cy_refuse(c, clause->at, "there are no variables for *");
	return items;
}

/* Grouping */

/* Those in the body of a loop or in a pattern are left, to be refused. */
static void
find_aggregates(const Expr *expr, GPtrArray *found)
{
	gboolean is_loop = expr->kind == EXPR_FOR_EACH ||
			   expr->kind == EXPR_QUANTIFIER ||
			   expr->kind == EXPR_REDUCE;

	if (is_aggregate(expr)) {
		cy_add(found, expr);
		return;
	}
	for (guint i = 0; !expr->match && i < expr->args->len; i++)
		if (!is_loop || i == 1 || (expr->kind == EXPR_REDUCE && i == 3))
			find_aggregates(expr_arg(expr, i), found);
}

static GPtrArray *
aggregates_in(Compiler *c, const Expr *expr)
{
	GPtrArray *found = cy_list(c);

	find_aggregates(expr, found);
	return found;
}

static Value
compile_aggregate(Compiler *c, const Scope *input, const Expr *call)
{
	expr_require_repeatable(c, call);
	return aggregate_apply(c, call, compile_args(c, input, call),
			       input->order);
}

/* Binds the keys, and returns their positions among the columns. */
static GPtrArray *
add_keys(Compiler *c, const Scope *input, Scope *groups, const GPtrArray *items,
	 GPtrArray *columns, const char *alias)
{
	GPtrArray *positions = cy_list(c);

	/* Variables come first, or they would hide the keys that use them. */
	for (int variables = TRUE; variables >= FALSE; variables--)
		for (guint i = 0; i < items->len; i++) {
			const Expr *key = ((const Item *)items->pdata[i])->expr;

			if ((key->kind == EXPR_VARIABLE) != variables ||
			    aggregates_in(c, key)->len)
				continue;
			scope_bind(c, groups, variables ? key->text : NULL,
				   variables ? NULL : key,
				   export_column(c, columns, alias,
						 compile_expr(c, input, key)));
			cy_add(positions, cy_format(c, "%u", columns->len));
		}
	return positions;
}

static Scope
group(Compiler *c, const Scope *input, const GPtrArray *items,
      const GPtrArray *aggregates)
{
	Scope groups = { .select = select_new(c) };
	GPtrArray *columns = cy_list(c);
	const char *alias = cy_alias(c, "g");

	for (const Binding *b = input->bindings; b; b = b->earlier)
		scope_bind(c, &groups, b->name, NULL, (Value){ 0 });

	const GPtrArray *keys =
		add_keys(c, input, &groups, items, columns, alias);
	for (guint i = 0; i < aggregates->len; i++) {
		const Expr *call = aggregates->pdata[i];

		scope_bind(c, &groups, NULL, call,
			   export_column(c, columns, alias,
					 compile_aggregate(c, input, call)));
	}

	/* Groups come in the order of their first rows. */
	groups.sorted = input->sorted || keys->len == 0;
	if (input->sorted && input->order && keys->len) {
		Value first = { .sql = cy_format(c, "min(%s)", input->order) };

		groups.order = export_column(c, columns, alias, first).sql;
	}
	select_join(c, groups.select,
		    cy_format(c, "(%s%s%s) %s",
			      select_sql(c, input->select,
					 cy_join(c, columns, ", ")),
			      keys->len ? " GROUP BY " : "",
			      cy_join(c, keys, ", "), alias));
	return groups;
}

static Value
compile_item(Compiler *c, const Scope *input, const Item *item)
{
	Scope scope = *input;

	scope.beside_aggregate = aggregates_in(c, item->expr)->len > 0;
	return compile_expr(c, &scope, item->expr);
}

/* Sorting and cutting */

static const char *
order_sql(Compiler *c, const Scope *scope, const Clause *clause)
{
	GPtrArray *keys = cy_list(c);

	for (guint i = 0; i < clause->order->len; i++) {
		const Item *item = clause->order->pdata[i];

		cy_add(keys, cy_format(c, "%s%s",
				       value_sort_key(
					       c, compile_item(c, scope, item)),
				       item->descending ? " DESC" : ""));
	}
	if (scope->sorted && scope->order &&
	    (keys->len || clause->kind == CLAUSE_RETURN || clause->skip ||
	     clause->limit))
		cy_add(keys, scope->order);
	return cy_format(c, "%s%s", keys->len ? " ORDER BY " : "",
			 cy_join(c, keys, ", "));
}

static const char *
count_sql(Compiler *c, const char *keyword, const Expr *count)
{
	Scope empty = { .select = select_new(c) };

	if (!count)
		return "";
	if (count->kind == EXPR_NULL ||
	    (count->kind == EXPR_INTEGER && *count->text == '-'))
		cy_refuse(c, count->at,
			  "SKIP and LIMIT take an integer of at least 0");
	return cy_format(c, " %s %s", keyword,
			 value_require(c, count->at,
				       compile_expr(c, &empty, count),
				       type_of(KIND_INTEGER))
				 .sql);
}

/* Whether WHERE uses a variable that its WITH does not pass on. */
static gboolean
needs_input(const Scope *input, const GPtrArray *items, const Expr *where)
{
	for (const Binding *b = input->bindings; where && b; b = b->earlier)
		if (b->name && expr_contains(where, EXPR_VARIABLE, b->name) &&
		    !has_item(items, b->name))
			return TRUE;
	return FALSE;
}

/*
 * Ends the SELECT. "both" has the variables of the input, and after them those
 * of the items, whose values are in "output".
 */
static Scope
enclose(Compiler *c, const Scope *both, const Scope *output,
	const Clause *clause, const Expr *where)
{
	const GPtrArray *names = scope_names(c, output, NULL);
	Scope outer = { .select = select_new(c), .sorted = both->sorted };
	GPtrArray *columns = cy_list(c);
	const char *alias = cy_alias(c, "p");

	for (guint i = 0; i < names->len; i++) {
		const Binding *b = names->pdata[i];

		scope_bind(c, &outer, b->name, NULL,
			   export_column(c, columns, alias, b->value));
	}
	if (where) {
		Value test = { .sql = compile_condition(c, both, where) };

		cy_add(outer.select->where,
		       export_column(c, columns, alias, test).sql);
	}
	if (both->order && clause->kind == CLAUSE_WITH && !clause->order->len)
		outer.order = export_column(c, columns, alias,
					    (Value){ .sql = both->order })
				      .sql;

	const char *order = order_sql(c, both, clause);
	const char *sql = cy_format(
		c, "%s%s%s%s",
		select_sql(c, both->select, cy_join(c, columns, ", ")), order,
		count_sql(c, "OFFSET", clause->skip),
		count_sql(c, "LIMIT", clause->limit));
	if (clause->kind == CLAUSE_WITH && clause->order->len) {
		sql = cy_format(
			c,
			"SELECT *, ARRAY[row_number() OVER ()] AS n FROM (%s) sorted",
			sql);
		outer.order = cy_format(c, "%s.n", alias);
		outer.sorted = TRUE;
	}
	select_join(c, outer.select, cy_format(c, "(%s) %s", sql, alias));
	return outer;
}

Scope
compile_projection(Compiler *c, const Scope *input, const Clause *clause)
{
	const GPtrArray *items = list_items(c, input, clause);
	GPtrArray *aggregates = cy_list(c);
	gboolean only_renames = !clause->order->len && !clause->skip &&
				!clause->limit && clause->kind == CLAUSE_WITH;

	for (guint i = 0; i < items->len; i++)
		find_aggregates(((const Item *)items->pdata[i])->expr,
				aggregates);

	Scope source = clause->distinct || aggregates->len ?
			       group(c, input, items, aggregates) :
			       *input;
	Scope both = source, output = source;
	output.bindings = NULL;
	for (guint i = 0; i < items->len; i++) {
		const Item *item = items->pdata[i];
		gboolean is_variable = item->expr->kind == EXPR_VARIABLE;

		scope_bind(c, &output, item->name, NULL,
			   compile_item(c, &source, item));
		if (!is_variable || !g_str_equal(item->name, item->expr->text))
			scope_bind(c, &both, item->name, NULL,
				   output.bindings->value);
		only_renames &= is_variable;
	}

	const Expr *where = clause->where;
	gboolean tests_input = needs_input(input, items, where);
	if (!only_renames || tests_input)
		output = enclose(c, &both, &output, clause,
				 tests_input ? where : NULL);
	if (where && !tests_input)
		cy_add(output.select->where,
		       compile_condition(c, &output, where));
	return output;
}
