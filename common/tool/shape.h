/*
 * common/tool/shape.h - the declared fields of a tool's result
 */
#pragma once

#include "common/json/fields.h"

/* The JSON Schema of a Tool's "result". A wrong declaration is a bug. */
json_t *shape_schema(const char *fields);

/*
 * Fails unless the result has exactly those fields, with those types: stricter
 * than the schema, which leaves room for a later version to add some.
 */
gboolean shape_check(const char *fields, const json_t *result, GError **error);
