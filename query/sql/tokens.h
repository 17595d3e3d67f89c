/*
 * query/sql/tokens.h - where a piece of SQL ends
 *
 * PostgreSQL's parse tree says only where each piece begins.
 */
#pragma once

/*
 * The comma or the closing bracket that ends the item of a list which begins at
 * "start"; else the end of the text.
 */
const char *sql_end_of_item(const char *start);
