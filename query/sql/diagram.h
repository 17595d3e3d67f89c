/*
 * query/sql/diagram.h - the schema as a Mermaid entity-relationship diagram
 */
#pragma once

#include "common/json/fields.h"

/*
 * "relations" maps each name to its columns, as catalog_columns() gives them.
 * A column whose comment names another, as "threads.id", refers to that one.
 * The caller frees the text.
 */
char *diagram_draw(json_t *relations);
