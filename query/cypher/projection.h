/*
 * query/cypher/projection.h - WITH and RETURN
 */
#pragma once

#include "query/cypher/scope.h"

/* Returns a scope whose only variables are the clause's columns, in order. */
Scope compile_projection(Compiler *c, const Scope *input, const Clause *clause);
