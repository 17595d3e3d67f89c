/*
 * common/tool/shape.h - the declared fields of a result or an argument
 */
#pragma once

#include "common/json/fields.h"

/* The JSON Schema of a Tool's "result". A wrong declaration is a bug. */
json_t *shape_schema(const char *fields);

/* The same for a ToolParam's "shape". */
json_t *shape_argument_schema(const char *type);

typedef enum {
	SHAPE_AT_LEAST, /* as the schema: a later version may add fields */
	SHAPE_EXACTLY,
} ShapeFit;

/* Fails unless the result has those fields, with those types. */
gboolean shape_check(const char *fields, const json_t *result, ShapeFit fit,
		     GError **error);

/*
 * Adds to "problems" a sentence for each way in which an argument differs from
 * its type, up to a hundred. Choices in it get their declared letter case.
 */
void shape_list_problems(const char *type, const char *name, json_t *value,
			 json_t *problems);
