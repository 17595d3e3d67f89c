/*
 * common/tool/shape.h - the declared fields of a tool's result
 */
#pragma once

#include "common/json/fields.h"

/* The JSON Schema of a Tool's "result". A wrong declaration is a bug. */
json_t *shape_schema(const char *fields);

typedef enum {
	SHAPE_AT_LEAST, /* as the schema: a later version may add fields */
	SHAPE_EXACTLY,
} ShapeFit;

/* Fails unless the result has those fields, with those types. */
gboolean shape_check(const char *fields, const json_t *result, ShapeFit fit,
		     GError **error);
