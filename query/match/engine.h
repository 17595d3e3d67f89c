/*
 * query/match/engine.h - runs a parsed pattern as a regular expression
 *
 * RE2 does all that it can. PCRE2 has the last word on lookaround and
 * back-references, and on word edges in lines that are not ASCII. Each is
 * compiled when first needed; any number of threads may share an Engine.
 */
#pragma once

#include "query/match/collector.h"
#include "query/match/tree.h"

typedef struct Engine Engine;

/* Borrows the tree. */
Engine *engine_new(const SyntaxTree *tree, gint64 deadline);
void engine_free(Engine *engine);

/* Compiles now; NULL, or what is wrong with the pattern, borrowed. */
const char *engine_check(Engine *engine);

Verdict engine_test(Engine *engine, const char *line, gsize length,
		    GError **error);

/* As matcher_spans(). */
gboolean engine_spans(Engine *engine, const char *line, gsize length,
		      GArray *spans, GError **error);

gboolean engine_scan(Engine *engine, const char *text, gsize size,
		     HitCollector *collector, GError **error);
