/*
 * query/cypher/match.h - MATCH, as joins
 */
#pragma once

#include "query/cypher/scope.h"

/* Adds the pattern and its WHERE to the scope's SELECT, and binds its names. */
void compile_match(Compiler *c, Scope *scope, const Clause *match);
