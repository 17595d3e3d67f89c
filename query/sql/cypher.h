/*
 * query/sql/cypher.h - showing a Cypher user the way in SQL
 */
#pragma once

/*
 * A query over the graph views that walks the first path of "cypher". It is
 * advice, never run: WHERE and RETURN are left to the reader, and for NULL, or
 * text without a path, it is a typical walk. The caller frees it.
 */
char *cypher_as_sql(const char *cypher);
