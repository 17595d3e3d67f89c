/*
 * query/sql/graph.h - the "graph" part of get_ontology
 */
#pragma once

#include "common/db/db.h"
#include "common/json/fields.h"

#define GRAPH_FIELDS                                                           \
	"{name:str keys:str vertices:[{label:str count:int properties:str}] "  \
	"edges:[{type:str count:int connects:str}]}"

/* Adds "graph", an object with those fields. */
gboolean graph_put(json_t *result, Db *db, GError **error);
