/*
 * query/cypher/parser.c - parsing clauses and patterns, by recursive descent
 */
#include "query/cypher/syntax.h"

/* Patterns */

static const char *
accept_name(Parser *p)
{
	return token_is_name(p->token) ? syntax_name(p) : NULL;
}

static const Expr *
accept_map(Parser *p)
{
	return token_is(p->token, "{") ? parse_map(p) : NULL;
}

static VertexPattern *
parse_vertex(Parser *p)
{
	VertexPattern *vertex = cy_new(p->c, VertexPattern);

	vertex->at = p->token->at;
	vertex->labels = cy_list(p->c);
	syntax_expect(p, "(");
	vertex->variable = accept_name(p);
	while (syntax_accept(p, ":"))
		cy_add(vertex->labels, syntax_name(p));
	if (token_is(p->token, "|"))
		cy_refuse(p->c, p->token->at,
			  "a choice of labels is not supported in a pattern\n"
			  "hint: Write WHERE n:A OR n:B.");
	vertex->properties = accept_map(p);
	syntax_expect(p, ")");
	return vertex;
}

static void
parse_range(Parser *p, EdgePattern *edge)
{
	edge->has_range = TRUE;
	edge->max = UNBOUNDED;
	if (p->token->kind == TOKEN_INTEGER)
		edge->min = edge->max = parse_natural(p);
	if (syntax_accept(p, ".."))
		edge->max = p->token->kind == TOKEN_INTEGER ? parse_natural(p) :
							      UNBOUNDED;
}

static EdgePattern *
parse_edge(Parser *p)
{
	EdgePattern *edge = cy_new(p->c, EdgePattern);

	*edge = (EdgePattern){ .at = p->token->at, .min = 1, .max = 1 };
	edge->types = cy_list(p->c);
	edge->leftward = syntax_accept(p, "<");
	syntax_expect(p, "-");
	if (syntax_accept(p, "[")) {
		edge->variable = accept_name(p);
		if (syntax_accept(p, ":"))
			cy_add(edge->types, syntax_name(p));
		while (edge->types->len && syntax_accept(p, "|")) {
			syntax_accept(p, ":");
			cy_add(edge->types, syntax_name(p));
		}
		if (syntax_accept(p, "*"))
			parse_range(p, edge);
		edge->properties = accept_map(p);
		syntax_expect(p, "]");
	}
	syntax_expect(p, "-");
	edge->rightward = syntax_accept(p, ">");
	if (!edge->leftward && !edge->rightward)
		edge->leftward = edge->rightward = TRUE;
	return edge;
}

static gboolean
starts_edge(const Token *token)
{
	if (token_is(token, "<"))
		token = token->next;
	if (!token_is(token, "-"))
		return FALSE;
	token = token->next;
	return token_is(token, "[") ||
	       (token_is(token, "-") &&
		(token_is(token->next, "(") || token_is(token->next, ">")));
}

gboolean
starts_pattern(const Token *token)
{
	if (!token_is(token, "("))
		return FALSE;
	token = token->next;
	if (token_is_name(token))
		token = token->next;
	while (token_is(token, ":"))
		token = token->next->next;
	for (int open = 0; open || token_is(token, "{"); token = token->next) {
		if (token->kind == TOKEN_END)
			return FALSE;
		open += token_is(token, "{") - token_is(token, "}");
	}
	return token_is(token, ")") && starts_edge(token->next);
}

static PathPattern *
parse_path(Parser *p)
{
	PathPattern *path = cy_new(p->c, PathPattern);

	path->at = p->token->at;
	path->vertices = cy_list(p->c);
	path->edges = cy_list(p->c);
	if (token_is(p->token->next, "=")) {
		path->variable = syntax_name(p);
		syntax_take(p);
	}
	if (syntax_accept(p, "shortestPath"))
		path->choice = PATHS_ONE_SHORTEST;
	else if (syntax_accept(p, "allShortestPaths"))
		path->choice = PATHS_ALL_SHORTEST;
	if (path->choice != PATHS_ALL)
		syntax_expect(p, "(");
	cy_add(path->vertices, parse_vertex(p));
	while (token_is(p->token, "-") || starts_edge(p->token)) {
		cy_add(path->edges, parse_edge(p));
		cy_add(path->vertices, parse_vertex(p));
	}
	if (path->choice != PATHS_ALL)
		syntax_expect(p, ")");
	return path;
}

/* Clauses */

static Clause *
clause_new(Parser *p, ClauseKind kind)
{
	Clause *clause = cy_new(p->c, Clause);

	*clause = (Clause){ .kind = kind,
			    .at = p->token->at,
			    .paths = cy_list(p->c),
			    .items = cy_list(p->c),
			    .order = cy_list(p->c) };
	return clause;
}

static const Expr *
accept_expr_after(Parser *p, const char *keyword)
{
	return syntax_accept(p, keyword) ? parse_expr(p) : NULL;
}

Clause *
parse_match(Parser *p, gboolean one_path)
{
	Clause *clause = clause_new(p, CLAUSE_MATCH);
	guint vertices = 0;

	do {
		const PathPattern *path = parse_path(p);

		cy_add(clause->paths, path);
		vertices += path->vertices->len;
		if (vertices > CYPHER_MAX_VERTICES)
			cy_exceed(p->c, clause->at,
				  "the number of vertices in the pattern",
				  CYPHER_MAX_VERTICES);
	} while (!one_path && syntax_accept(p, ","));
	if (!one_path)
		clause->where = accept_expr_after(p, "WHERE");
	return clause;
}

static Item *
parse_item(Parser *p)
{
	Item *item = cy_new(p->c, Item);
	const char *start = p->token->at;

	item->expr = parse_expr(p);
	item->is_named = TRUE;
	if (syntax_accept(p, "AS")) {
		item->name = syntax_name(p);
	} else if (item->expr->kind == EXPR_VARIABLE) {
		item->name = item->expr->text;
	} else {
		item->name = cy_copy(p->c, start, p->read_end);
		item->is_named = FALSE;
	}
	return item;
}

static Item *
parse_sort_item(Parser *p)
{
	Item *item = cy_new(p->c, Item);

	item->expr = parse_expr(p);
	item->descending =
		syntax_accept(p, "DESC") || syntax_accept(p, "DESCENDING");
	if (!item->descending && !syntax_accept(p, "ASC"))
		syntax_accept(p, "ASCENDING");
	return item;
}

static Clause *
parse_projection(Parser *p, ClauseKind kind)
{
	Clause *clause = clause_new(p, kind);

	clause->distinct = syntax_accept(p, "DISTINCT");
	clause->star = syntax_accept(p, "*");
	if (!clause->star)
		cy_add(clause->items, parse_item(p));
	while (syntax_accept(p, ","))
		cy_add(clause->items, parse_item(p));
	if (syntax_accept(p, "ORDER")) {
		syntax_expect(p, "BY");
		do
			cy_add(clause->order, parse_sort_item(p));
		while (syntax_accept(p, ","));
	}
	clause->skip = accept_expr_after(p, "SKIP");
	clause->limit = accept_expr_after(p, "LIMIT");
	if (kind == CLAUSE_WITH)
		clause->where = accept_expr_after(p, "WHERE");
	return clause;
}

static Clause *
parse_unwind(Parser *p)
{
	Clause *clause = clause_new(p, CLAUSE_UNWIND);
	Item *item = cy_new(p->c, Item);

	item->expr = parse_expr(p);
	syntax_expect(p, "AS");
	item->name = syntax_name(p);
	cy_add(clause->items, item);
	return clause;
}

static void
refuse_forbidden_clause(Parser *p)
{
	static const char writes[] = "the graph is read-only";
	static const char *const forbidden[][3] = {
		{ "CREATE", "CREATE", writes },
		{ "MERGE", "MERGE", writes },
		{ "SET", "SET", writes },
		{ "DELETE", "DELETE", writes },
		{ "DETACH", "DETACH DELETE", writes },
		{ "REMOVE", "REMOVE", writes },
		{ "FOREACH", "FOREACH", writes },
		{ "CALL", "CALL", "there are no procedures or subqueries" },
		{ "LOAD", "LOAD CSV", "a query reads only the graph" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(forbidden); i++)
		if (token_is(p->token, forbidden[i][0]))
			cy_refuse(
				p->c, p->token->at,
				"%s is not allowed: %s\n"
				"hint: Use MATCH, OPTIONAL MATCH, UNWIND, WITH and RETURN.",
				forbidden[i][1], forbidden[i][2]);
}

static const Clause *
parse_clause(Parser *p)
{
	if (syntax_accept(p, "OPTIONAL")) {
		syntax_expect(p, "MATCH");

		Clause *clause = parse_match(p, FALSE);
		clause->optional = TRUE;
		return clause;
	}
	if (syntax_accept(p, "MATCH"))
		return parse_match(p, FALSE);
	if (syntax_accept(p, "UNWIND"))
		return parse_unwind(p);
	if (syntax_accept(p, "WITH"))
		return parse_projection(p, CLAUSE_WITH);
	if (syntax_accept(p, "RETURN"))
		return parse_projection(p, CLAUSE_RETURN);
	refuse_forbidden_clause(p);
	syntax_unexpected(p, "MATCH, OPTIONAL MATCH, UNWIND, WITH or RETURN");
}

static void
parse_part(Parser *p, Query *query)
{
	const Clause *clause;

	do {
		if (query->clauses->len == CYPHER_MAX_CLAUSES)
			cy_exceed(p->c, p->token->at, "the number of clauses",
				  CYPHER_MAX_CLAUSES);
		clause = parse_clause(p);
		cy_add(query->clauses, clause);
	} while (clause->kind != CLAUSE_RETURN);
}

const Query *
query_parse(Compiler *c)
{
	Parser parser = syntax_start(c), *p = &parser;
	Query *query = cy_new(c, Query);

	query->clauses = cy_list(c);
	parse_part(p, query);
	for (int unions = 0; token_is(p->token, "UNION"); unions++) {
		const char *at = syntax_take(p)->at;
		gboolean all = syntax_accept(p, "ALL");

		if (unions && all != query->union_all)
			cy_refuse(c, at, "UNION and UNION ALL cannot be mixed");
		query->union_all = all;
		parse_part(p, query);
	}
	syntax_accept(p, ";");
	refuse_forbidden_clause(p);
	if (p->token->kind != TOKEN_END)
		syntax_unexpected(p, "the end of the query");
	return query;
}
