/*
 * common/model/endpoint.c - settings and errors of a model's API
 */
#include "common/model/endpoint.h"

#include "common/error.h"
#include "common/json/write.h"
#include "common/text/utf8.h"

#define FIRST_PAUSE_MS 250

/* How much of a server's own explanation is passed on. */
#define REASON_CHARACTERS 300

struct Endpoint {
	const Project *project;
	char *prefix;
	char *url, *shown_url;
	const char *model, *key;
	char *key_header; /* the whole line, or NULL */
};

static const char *
setting(const Project *project, const char *prefix, const char *suffix)
{
	g_autofree char *name = g_strconcat(prefix, suffix, NULL);

	return project_text(project, name);
}

gboolean
endpoint_is_configured(const Project *project, const char *prefix)
{
	return setting(project, prefix, "_URL") != NULL;
}

static gboolean
read_url(Endpoint *endpoint, const char *route, GError **error)
{
	const char *given =
		setting(endpoint->project, endpoint->prefix, "_URL");
	g_autoptr(GUri) uri =
		given ? g_uri_parse(given, G_URI_FLAGS_ENCODED, NULL) : NULL;
	const char *scheme = uri ? g_uri_get_scheme(uri) : "";

	if ((!g_str_equal(scheme, "http") && !g_str_equal(scheme, "https")) ||
	    !g_uri_get_host(uri) || !*g_uri_get_host(uri))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"%s_URL is %s\n"
			"hint: Set it to the base of an OpenAI-compatible API, such as http://localhost:8080/v1.",
			endpoint->prefix,
			given ? "not an http or https URL" : "not set");

	g_autoptr(GString) path = g_string_new(g_uri_get_path(uri));
	g_autofree char *ending = g_strconcat("/", route, NULL);

	while (g_str_has_suffix(path->str, "/"))
		g_string_truncate(path, path->len - 1);
	if (!g_str_has_suffix(path->str, ending))
		g_string_append(path, ending);
	endpoint->url =
		g_uri_join(G_URI_FLAGS_ENCODED, scheme, g_uri_get_userinfo(uri),
			   g_uri_get_host(uri), g_uri_get_port(uri), path->str,
			   g_uri_get_query(uri), NULL);
	endpoint->shown_url = g_uri_join(
		G_URI_FLAGS_ENCODED, scheme, NULL, g_uri_get_host(uri),
		g_uri_get_port(uri), path->str, NULL, NULL);
	return TRUE;
}

static gboolean
is_one_word(const char *text)
{
	while (g_ascii_isgraph(*text))
		text++;
	return !*text;
}

static gboolean
read_key(Endpoint *endpoint, GError **error)
{
	const char *header =
		setting(endpoint->project, endpoint->prefix, "_API_KEY_HEADER");

	endpoint->key =
		setting(endpoint->project, endpoint->prefix, "_API_KEY");
	if (!endpoint->key)
		return TRUE;
	/* Only Azure's URLs name a version so, and they take no bearer key. */
	if (!header)
		header = strstr(endpoint->url, "api-version=") ?
				 "api-key" :
				 "Authorization";
	if (!is_one_word(endpoint->key))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"%s_API_KEY has a space or a character that no key has\n"
			"hint: Set it to the key alone.",
			endpoint->prefix);
	if (!is_one_word(header) || strchr(header, ':'))
		return fail(error, ANNALS_ERROR_INVALID,
			    "%s_API_KEY_HEADER is not a header's name\n"
			    "hint: Set it to the name alone, such as api-key.",
			    endpoint->prefix);
	endpoint->key_header = g_strconcat(
		header,
		g_ascii_strcasecmp(header, "Authorization") ? ": " :
							      ": Bearer ",
		endpoint->key, NULL);
	return TRUE;
}

Endpoint *
endpoint_new(const Project *project, const char *prefix, const char *route,
	     GError **error)
{
	g_autoptr(Endpoint) endpoint = g_new0(Endpoint, 1);

	endpoint->project = project;
	endpoint->prefix = g_strdup(prefix);
	endpoint->model = setting(project, prefix, "_MODEL");
	if (!read_url(endpoint, route, error) || !read_key(endpoint, error))
		return NULL;
	if (!endpoint->model || !g_utf8_validate(endpoint->model, -1, NULL))
		return fail_null(
			error, ANNALS_ERROR_INVALID,
			"%s_MODEL is %s\n"
			"hint: Set it to the name of a model that %s serves.",
			prefix, endpoint->model ? "not UTF-8" : "not set",
			endpoint->shown_url);
	return g_steal_pointer(&endpoint);
}

void
endpoint_free(Endpoint *endpoint)
{
	g_free(endpoint->prefix);
	g_free(endpoint->url);
	g_free(endpoint->shown_url);
	g_free(endpoint->key_header);
	g_free(endpoint);
}

const char *
endpoint_model(const Endpoint *endpoint)
{
	return endpoint->model;
}

/* What went wrong, by a response's status and its body together. */
typedef struct {
	json_t *answer;	  /* the body, or NULL if it is no JSON */
	const char *said; /* the server's explanation, or NULL */
	gboolean failed;
	gboolean is_filtered; /* a content filter refused the input */
	long status;	      /* that the server meant */
} Outcome;

static void
outcome_clear(Outcome *outcome)
{
	json_decref(outcome->answer);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

/*
 * Gemini wraps an error in an array. OpenRouter puts one inside a 200, or
 * inside a choice, with the status as its code.
 */
static const json_t *
problem_in(const json_t *answer)
{
	const json_t *holders[] = {
		answer, json_array_get(answer, 0),
		json_array_get(json_object_get(answer, "choices"), 0)
	};

	for (gsize i = 0; i < G_N_ELEMENTS(holders); i++) {
		const json_t *problem = json_object_get(holders[i], "error");

		if (problem && !json_is_null(problem))
			return problem;
	}
	return NULL;
}

static gboolean
mentions(const char *pattern, const char *text)
{
	return text && g_regex_match_simple(pattern, text,
					    G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static Outcome
outcome_of(const HttpResponse *response)
{
	static const char filter[] =
		"content[ _](filter|policy|management)|moderation|flagged";
	static const char too_long[] =
		"input.* too large|exceeds? the.* context|context (length|size)";
	json_t *answer = json_loadb(response->body->str, response->body->len,
				    JSON_ALLOW_NUL, NULL);
	const json_t *problem = problem_in(answer);
	gint64 code = json_get_int(problem, "code");
	Outcome outcome = {
		.answer = answer,
		.said = json_is_string(problem) ?
				json_string_value(problem) :
				json_get_text(problem ? problem : answer,
					      "message"),
		.failed = response->status != 200 || !json_is_object(answer) ||
			  problem,
		.status = response->status == 200 && code >= 400 && code < 600 ?
				  code :
				  response->status,
	};

	/* llama.cpp says 500 of a text that will never fit. */
	if (outcome.status == 500 && mentions(too_long, outcome.said))
		outcome.status = 413;
	outcome.is_filtered =
		(outcome.status == 400 || outcome.status == 403) &&
		(mentions(filter, outcome.said) ||
		 mentions(filter, json_get_text(problem, "code")));
	return outcome;
}

/* Quotas are per minute, so the pauses after a 429 must add up to more. */
static gint64
pause_after(const HttpResponse *response)
{
	static const gint64 quota_seconds[] = { 0, 1, 5, 20, 40 };
	g_auto(Outcome) outcome = outcome_of(response);
	gsize step = MIN((gsize)response->tries, G_N_ELEMENTS(quota_seconds));

	if (!http_status_is_transient(outcome.status))
		return HTTP_NO_RETRY;
	return outcome.status == 429 && !response->retry_after_ms ?
		       1000 * quota_seconds[step - 1] :
		       0;
}

/* ": " and the server's explanation, on one line; or nothing. */
static char *
reason_of(const Endpoint *endpoint, const char *said)
{
	g_autoptr(GString) reason = g_string_new(NULL);

	if (!said)
		return g_strdup("");
	utf8_append_filtered(reason, said, strlen(said));
	if (endpoint->key)
		g_string_replace(reason, endpoint->key, "[key]", 0);
	g_string_truncate(reason, utf8_prefix_chars(reason->str, reason->len,
						    REASON_CHARACTERS));
	return g_strconcat(": ", g_strdelimit(reason->str, "\n", ' '), NULL);
}

static json_t *
fail_status(const Endpoint *endpoint, const HttpResponse *response,
	    const Outcome *outcome, GError **error)
{
	long status = outcome->status;
	const char *prefix = endpoint->prefix;
	g_autofree char *reason = reason_of(endpoint, outcome->said);
	g_autofree char *answered = g_strdup_printf(
		"it answered HTTP %ld",
		response->status == 200 ? status : response->status);

	if (outcome->is_filtered)
		return fail_null(error, ANNALS_ERROR_FORBIDDEN,
				 "its content filter refused the input%s",
				 reason);

	/* No reason, since servers quote parts of a key that they refuse. */
	if (status == 401 || status == 403)
		return fail_null(
			error, ANNALS_ERROR_SYSTEM,
			"%s\nhint: Check %s_API_KEY. Azure takes a key with %s_API_KEY_HEADER=api-key.",
			answered, prefix, prefix);
	if (http_status_is_transient(status) && response->retry_after_ms)
		return fail_null(error, ANNALS_ERROR_UNAVAILABLE,
				 "%s, asking for a wait of %g s%s", answered,
				 (double)response->retry_after_ms / 1000,
				 reason);
	if (http_status_is_transient(status))
		return fail_null(error, ANNALS_ERROR_UNAVAILABLE, "%s%s",
				 answered, reason);
	if (status == 400 || status == 413 || status == 422)
		return fail_null(error, ANNALS_ERROR_INVALID, "%s%s", answered,
				 reason);
	return fail_null(error, ANNALS_ERROR_SYSTEM,
			 "%s%s%s\nhint: Check %s_URL and %s_MODEL.", answered,
			 status == 200 && !*reason ? " without a JSON object" :
						     "",
			 reason, prefix, prefix);
}

static json_t *
read_answer(const Endpoint *endpoint, const HttpResponse *response,
	    GError **error)
{
	g_auto(Outcome) outcome = outcome_of(response);

	if (outcome.failed)
		return fail_status(endpoint, response, &outcome, error);
	return g_steal_pointer(&outcome.answer);
}

static json_t *
give_up(const Endpoint *endpoint, const GError *failure, int tries,
	GError **error)
{
	if (failure->code == ANNALS_ERROR_UNAVAILABLE)
		return fail_null(error, ANNALS_ERROR_SYSTEM,
				 "the model at %s failed after %d %s: %s\n"
				 "hint: Try again later, or check %s_URL.",
				 endpoint->shown_url, tries,
				 tries == 1 ? "try" : "tries", failure->message,
				 endpoint->prefix);
	return fail_null(error,
			 failure->code == ANNALS_ERROR_LIMIT ?
				 ANNALS_ERROR_SYSTEM :
				 failure->code,
			 "the model at %s failed: %s", endpoint->shown_url,
			 failure->message);
}

RetryPolicy
endpoint_retry_policy(int tries)
{
	gint64 try_ms = 1000 * config_int("ANNALS_MODEL_TIMEOUT_SECONDS");

	return (RetryPolicy){ .tries = tries,
			      .first_pause_ms = FIRST_PAUSE_MS,
			      .try_ms = try_ms,
			      .total_ms = 3 * try_ms };
}

json_t *
endpoint_ask(const Endpoint *endpoint, json_t *request,
	     const RetryPolicy *retry, GError **error)
{
	/* Not every server answers the "Expect" that libcurl would send. */
	const char *headers[] = { "Content-Type: application/json",
				  "Accept: application/json",
				  "Expect:", endpoint->key_header, NULL };
	g_autoptr(GString) body = g_string_new(NULL);
	g_auto(HttpResponse) response = { 0 };
	g_autoptr(GError) failure = NULL;

	json_put_text(request, "model", endpoint->model);
	json_write(body, request, JSON_REPAIRED);

	HttpTransfer transfer = { endpoint->url, *retry, headers,
				  .body = body->str,
				  .pause_after = pause_after };
	json_t *answer = http_transfer(&transfer, &response, &failure) ?
				 read_answer(endpoint, &response, &failure) :
				 NULL;

	return answer ? answer :
			give_up(endpoint, failure, response.tries, error);
}
