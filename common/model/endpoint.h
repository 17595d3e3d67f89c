/*
 * common/model/endpoint.h - a model behind an OpenAI-compatible API
 *
 * An endpoint is described by four of a project's settings, with one prefix:
 *
 *	PREFIX_URL		the API's base, or the whole URL of the route
 *	PREFIX_MODEL
 *	PREFIX_API_KEY		if it needs one
 *	PREFIX_API_KEY_HEADER	the header that carries it, if not the usual one
 *
 * There is no default endpoint. No error holds the key, or the URL's password
 * or query. Any number of threads may share an endpoint.
 */
#pragma once

#include "common/http/transfer.h"
#include "common/json/fields.h"
#include "common/project/project.h"

typedef struct Endpoint Endpoint;

gboolean endpoint_is_configured(const Project *project, const char *prefix);

/*
 * "prefix" is such as "ANNALS_EMBED", and "route" such as "chat/completions".
 * Fails with ANNALS_ERROR_INVALID if a setting is missing or unusable.
 */
Endpoint *endpoint_new(const Project *project, const char *prefix,
		       const char *route, GError **error);
void endpoint_free(Endpoint *endpoint);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Endpoint, endpoint_free)

const char *endpoint_model(const Endpoint *endpoint);

/* For work that nobody waits on: ANNALS_MODEL_TIMEOUT_SECONDS for each try. */
RetryPolicy endpoint_retry_policy(int tries);

/*
 * Sets "model" in the request, posts it, and returns the object that answers.
 *
 * ANNALS_ERROR_INVALID means that this request was refused and another may not
 * be, as when it is too long for the model. ANNALS_ERROR_FORBIDDEN means that a
 * content filter refused it, and will again. Otherwise the failure is
 * ANNALS_ERROR_SYSTEM or ANNALS_ERROR_CANCELLED.
 */
json_t *endpoint_ask(const Endpoint *endpoint, json_t *request,
		     const RetryPolicy *retry, GError **error);
