/*
 * query/tools/table.h - the tools of annals
 */
#pragma once

#include "common/tool/tool.h"

/* In the order of help and of MCP's list. Ends with NULL. */
extern const Tool *const query_tools[];

/* Those of them that a server offers: with --until, not all. */
const Tool *const *served_tools(void);
