/*
 * query/mail/inbox_query.h - the part of public-inbox's queries that b4 uses
 *
 *	(s:"Fix the lock" AND f:"ann@example.org") AND d:20240601..
 *
 * docs/applying.md lists the terms.
 */
#pragma once

#include "common/db/ids.h"
#include "common/tool/tool.h"

/*
 * The messages that match. Fails with ANNALS_ERROR_USAGE for a query that is
 * not understood. Addresses must be shown.
 */
Ids *inbox_query_run(ToolCall *call, const char *query, GError **error);
