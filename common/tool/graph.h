/*
 * common/tool/graph.h - the graph as get_ontology and ingest_status give it
 */
#pragma once

#include "common/db/db.h"
#include "common/json/fields.h"

#define GRAPH_FIELDS                                                           \
	"{name:str keys:str vertices:[{label:str count:int properties:str}] "  \
	"edges:[{type:str count:int connects:str}]}"

/* Adds "graph", an object with those fields. */
gboolean graph_put(json_t *result, Db *db, GError **error);

/* Adds "graph" with the counts alone: "nodes" by label, and "edges" by type. */
gboolean graph_put_status(json_t *result, Db *db, GError **error);
