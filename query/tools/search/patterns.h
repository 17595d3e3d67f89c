/*
 * query/tools/search/patterns.h - the search tool's arguments that say what
 * matches
 */
#pragma once

#include "common/json/fields.h"
#include "query/match/matcher.h"

typedef struct {
	GStrv any, all, none;
	MatchSpec spec; /* borrows them */
} Patterns;

void patterns_read(Patterns *patterns, const json_t *args);
void patterns_clear(Patterns *patterns);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Patterns, patterns_clear)
