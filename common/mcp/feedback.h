/*
 * common/mcp/feedback.h - the form "Was the last answer helpful?"
 *
 * In 2026-07-28 the form is the result of a call, which the client then repeats
 * with the answer. Before that revision it is a request of the server's, which
 * only stdio can carry here, and the call does not wait for the response.
 */
#pragma once

#include "common/mcp/request.h"

/*
 * The entry of ANNALS_FEEDBACK_CLIENTS that a client matches, as an interned
 * string. NULL if there is none, or if the client cannot show a form.
 */
const char *feedback_app(const json_t *info, const json_t *capabilities);

/* Before a call runs. TRUE if the form has been given as its result instead. */
gboolean feedback_intercept(const Request *request, const Tool *tool);

/* Takes a client's response to a request of the server's. */
void feedback_take_response(const McpExchange *exchange, const json_t *message);
