/*
 * query/sql/graph.h - the "graph" part of get_ontology
 */
#pragma once

#include "common/db/db.h"
#include "common/json/fields.h"

#define GRAPH_FIELDS                                                           \
	"{name:str keys:str vertices:[{label:str count:int properties:str}] "  \
	"edges:[{type:str count:int connects:str}]}"

/* A new object with those fields. */
json_t *graph_describe(Db *db, GError **error);
