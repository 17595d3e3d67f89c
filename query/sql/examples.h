/*
 * query/sql/examples.h - the queries that get_ontology shows
 *
 * Each begins with its question as a comment, and runs on any project. The
 * lists end with NULL.
 */
#pragma once

extern const char *const sql_examples[];
extern const char *const cypher_examples[];
extern const char *const graph_examples[];
