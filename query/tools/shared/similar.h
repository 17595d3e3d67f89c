/*
 * query/tools/shared/similar.h - names like one that was not found
 */
#pragma once

#include "common/tool/printer.h"
#include "query/code/source.h"

#define SIMILAR_FIELDS                                                         \
	"similar?:{spellings?:[{name:str lines:int}] names?:[{name:str lines:int similarity:num}]}"

/* Adds those, if there are any. The search must have a filter. */
gboolean similar_put(json_t *result, const SourceSearch *search,
		     const char *const *queries, GError **error);

/* Tells a person the verdict, such as "no match", and the names. */
void print_similar(Printer *out, const char *verdict, const json_t *result);
