/*
 * query/match/plan.h - the trigrams that a requirement calls for
 */
#pragma once

#include "query/match/requirement.h"

/* A query that asks for nothing yet. */
TrigramQuery *plan_new(void);
void plan_free(TrigramQuery *plan);

/* Narrows the query to the texts that may satisfy the requirement too. */
void plan_require(TrigramQuery *plan, const Requirement *required);
