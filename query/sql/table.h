/*
 * query/sql/table.h - rows in aligned columns, much as psql shows them
 */
#pragma once

#include "common/tool/printer.h"

/* "heading" is [{name, type?}], and each row an array of strings and nulls. */
void print_table(Printer *out, const json_t *heading, const json_t *rows);

/* Objects as rows: one column for each key, from a list that ends with NULL. */
void print_objects(Printer *out, const json_t *objects,
		   const char *const *keys);
