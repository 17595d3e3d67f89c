#include "indexer/publish/remote.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/http/transfer.h"
#include "common/json/write.h"
#include "common/text/utf8.h"
#include "indexer/publish/text.h"

/* It must be well under the wait before a publication is sent again. */
#define TIMEOUT_MS 60000

#define MAX_PAGES 100
#define MAX_REASON_BYTES 200

static gboolean
check_setting(const char *name, const char *pattern, const char *what,
	      GError **error)
{
	const char *value = config_text(name);

	return (value &&
		g_regex_match_simple(pattern, value, G_REGEX_RAW, 0)) ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "the policy needs %s, which is %s\nhint: Set it to %s.",
		    name, value ? "invalid" : "not set", what);
}

gboolean
remote_check(const Remote *remote, GError **error)
{
	return check_setting(remote->url_setting, "^https?://[^\\s@?#]+\\z",
			     "the base of the API, without a login", error) &&
	       check_setting(remote->key_setting, "^[!-~]+\\z",
			     "the token alone", error);
}

static gboolean
ask(const Remote *remote, const char *route, const char *body,
    HttpResponse *response, GError **error)
{
	const char *base = config_text(remote->url_setting);
	g_autofree char *url = g_strdup_printf(
		"%.*s%s", (int)strlen(base) - g_str_has_suffix(base, "/"), base,
		route);
	g_autofree char *login =
		g_strdup_printf("Authorization: %s %s", remote->scheme,
				config_text(remote->key_setting));
	const char *headers[] = { login, remote->accept,
				  "Content-Type: application/json", NULL };
	HttpTransfer transfer = { .url = url,
				  .retry = { .tries = 1, .try_ms = TIMEOUT_MS },
				  .headers = headers,
				  .body = body,
				  .needs_new_connection = body != NULL };

	if (http_transfer(&transfer, response, error))
		return TRUE;
	g_prefix_error(error, "%s did not answer: ", remote->name);
	return FALSE;
}

static gboolean
check_status(const Remote *remote, const HttpResponse *response, GError **error)
{
	g_autoptr(GString) reason = g_string_new(NULL);

	if (response->status / 100 == 2)
		return TRUE;

	/* A server may quote a part of a token that it refuses. */
	if (response->status == 401)
		return fail(error, ANNALS_ERROR_SYSTEM,
			    "%s answered HTTP 401\nhint: Check %s.",
			    remote->name, remote->key_setting);
	utf8_append_filtered(reason, response->body->str, response->body->len);
	g_string_replace(reason, config_text(remote->key_setting), "[key]", 0);
	g_string_truncate(reason, utf8_prefix_bytes(reason->str, reason->len,
						    MAX_REASON_BYTES));
	return fail(error, ANNALS_ERROR_SYSTEM, "%s answered HTTP %ld: %s",
		    remote->name, response->status,
		    g_strdelimit(reason->str, "\n", ' '));
}

/* A proxy's page with status 200 must not pass for an empty list. */
static json_t *
get(const Remote *remote, const char *route, HttpResponse *response,
    GError **error)
{
	if (!ask(remote, route, NULL, response, error) ||
	    !check_status(remote, response, error))
		return NULL;

	json_t *answer = json_loadb(response->body->str, response->body->len,
				    JSON_ALLOW_NUL, NULL);

	return answer ? answer :
			fail_null(error, ANNALS_ERROR_SYSTEM,
				  "%s answered with no JSON\nhint: Check %s.",
				  remote->name, remote->url_setting);
}

json_t *
remote_get(const Remote *remote, const char *route, GError **error)
{
	g_auto(HttpResponse) response = { 0 };

	return get(remote, route, &response, error);
}

/* A gateway may answer 502 for a request that has been carried out. */
Outcome
remote_post(const Remote *remote, const char *route, const char *body,
	    GError **error)
{
	g_auto(HttpResponse) response = { 0 };

	if (!ask(remote, route, body, &response, error))
		return OUTCOME_UNKNOWN;
	if (check_status(remote, &response, error))
		return OUTCOME_SENT;
	if (response.status >= 500)
		return OUTCOME_UNKNOWN;
	return response.status == 400 || response.status == 422 ?
		       OUTCOME_REFUSED :
		       OUTCOME_NOT_SENT;
}

Outcome
remote_look_up(const Remote *remote, const char *route, const char *marker,
	       GError **error)
{
	for (int page = 1; page <= MAX_PAGES; page++) {
		g_autofree char *paged =
			g_strdup_printf("%s&page=%d", route, page);
		g_auto(HttpResponse) response = { 0 };
		g_autoptr(json_t) list = get(remote, paged, &response, error);

		if (!list)
			return OUTCOME_UNKNOWN;
		if (strstr(response.body->str, marker))
			return OUTCOME_SENT;
		if (!response.has_next_page)
			return OUTCOME_NOT_SENT;
	}
	g_set_error(error, ANNALS_ERROR, ANNALS_ERROR_LIMIT,
		    "%s is not in the first %d pages at %s", marker, MAX_PAGES,
		    remote->name);
	return OUTCOME_UNCERTAIN;
}

char *
remote_body(json_t *body)
{
	GString *text = g_string_new(NULL);

	json_write(text, body, JSON_REPAIRED);
	json_decref(body);
	return g_string_free(text, FALSE);
}

char *
remote_status_body(const Publication *item, const char *state)
{
	g_autofree char *summary = review_summary(item->review);
	g_autofree char *description =
		g_strdup_printf("%s (%s)", summary, item->marker);
	g_autofree char *url = publication_url(item);

	return remote_body(json_pack("{s:s,s:s,s:s,s:s*}", "state", state,
				     "context", CHECK_NAME, "description",
				     description, "target_url", url));
}
