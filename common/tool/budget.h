/*
 * common/tool/budget.h - an answer within the caller's max_bytes
 *
 * A tool builds its result as if there were no limit. If that is too large, its
 * other lists get smaller pages (see lists.h), and then its main page ends
 * early. Either way the next call can go on from there, so nothing is lost.
 * Only an item that is too large by itself is shortened.
 */
#pragma once

#include "common/tool/tool.h"

/* What a result may take, less room for notes; G_MAXSIZE without a limit. */
gsize budget_room(const ToolCall *call);

/*
 * Leaves in a result the page of its lists that the call asks for, and cuts it
 * to fit. Fails with ANNALS_ERROR_LIMIT if no cut is enough.
 */
gboolean budget_fit(ToolCall *call, json_t *result, GError **error);

/* Cuts the middle out of a message that is too long. Its hint is at its end. */
void budget_fit_error(const ToolCall *call, GError *failure);
