#include "common/mcp/feedback.h"

#include "common/config/config.h"
#include "common/json/write.h"
#include "common/log/log.h"
#include "common/mcp/schedule.h"
#include "common/tool/metrics.h"

/* While it remembers so many, a new address is not asked. */
#define MAX_ADDRESSES 10000

#define MAX_COMMENT 1000

/* Our name for the form, among a call's inputRequests and inputResponses. */
#define FORM_KEY "feedback"

/* A call, whose answer the user may be asked about. */
typedef struct {
	const char *app;
	const Tool *tool;
	const Project *project; /* or NULL */
} Subject;

typedef struct {
	Schedule schedule;
	Subject last, asked;
	char token[sizeof "01234567-0123-0123-0123-0123456789ab"]; /* or "" */
} Address;

static const struct {
	const char *label, *outcome;
} choices[] = { { "👍 Helpful", "helpful" },
		{ "👎 Not helpful", "not_helpful" },
		{ "Skip", "skipped" } };

static GMutex lock;
static GHashTable *addresses;

static gboolean
is_on(const McpExchange *exchange)
{
	return !exchange->no_feedback && !exchange->service->writer_key &&
	       config_real("ANNALS_FEEDBACK_RATE") > 0;
}

const char *
feedback_app(const json_t *info, const json_t *capabilities)
{
	const json_t *modes = json_object_get(capabilities, "elicitation");
	const char *listed = config_text("ANNALS_FEEDBACK_CLIENTS");
	const char *given = request_word(info, "name");

	/* A client that names no mode has forms. */
	if (!listed || !given || !json_is_object(modes) ||
	    (json_object_size(modes) > 0 && !json_object_get(modes, "form")))
		return NULL;

	g_autofree char *name = g_utf8_casefold(given, -1);
	g_autofree char *folded = g_utf8_casefold(listed, -1);
	g_auto(GStrv) apps = g_strsplit(folded, ",", 0);

	for (char **app = apps; *app; app++)
		if (*g_strstrip(*app) && strstr(name, *app))
			return g_intern_string(*app);
	return NULL;
}

static gboolean
is_forgotten(G_GNUC_UNUSED gpointer name, gpointer data, gpointer now)
{
	const Address *address = data;

	return *(gint64 *)now - address->schedule.last_call > SCHEDULE_REST;
}

/* The caller holds the lock. NULL if there is no room. */
static Address *
find_address(const char *name, gint64 now)
{
	static gint64 swept;

	if (!addresses)
		addresses = g_hash_table_new_full(g_str_hash, g_str_equal,
						  g_free, g_free);
	if (now - swept > SCHEDULE_PERIOD) {
		g_hash_table_foreach_remove(addresses, is_forgotten, &now);
		swept = now;
	}

	Address *address = g_hash_table_lookup(addresses, name);
	if (address || g_hash_table_size(addresses) >= MAX_ADDRESSES)
		return address;
	address = g_new0(Address, 1);
	g_hash_table_insert(addresses, g_strdup(name), address);
	return address;
}

static void
record(const McpExchange *exchange, const Subject *subject, const char *outcome,
       const char *comment)
{
	const Project *project = subject->project;
	g_autofree char *cut =
		comment ? g_utf8_substring(comment, 0,
					   MIN(g_utf8_strlen(comment, -1),
					       MAX_COMMENT)) :
			  NULL;

	metrics_count_feedback(outcome);
	log_audit(project_text(project, "ANNALS_AUDIT_LOG"), "feedback",
		  json_pack("{s:s,s:s*,s:s*,s:s*,s:s,s:s*}", "client",
			    exchange->client, "project",
			    project ? project_name(project) : NULL, "app",
			    subject->app, "tool",
			    subject->tool ? subject->tool->name : NULL,
			    "outcome", outcome, "comment", cut));
}

static const char *
outcome_of(const json_t *answer)
{
	const char *action = request_word(answer, "action");
	const char *label =
		request_word(json_object_get(answer, "content"), "helpful");

	if (g_strcmp0(action, "decline") == 0)
		return "declined";
	if (g_strcmp0(action, "accept") != 0)
		return "unanswered";
	for (gsize i = 0; i < G_N_ELEMENTS(choices); i++)
		if (g_strcmp0(label, choices[i].label) == 0)
			return choices[i].outcome;
	return "rejected";
}

/* A token counts once, and only from the address that was given it. */
static void
take_answer(const McpExchange *exchange, const char *token,
	    const json_t *answer)
{
	gint64 now = g_get_monotonic_time();
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	Address *address = find_address(exchange->client, now);
	const char *outcome = outcome_of(answer);

	if (!address || !*address->token ||
	    g_strcmp0(token, address->token) != 0) {
		record(exchange, &(Subject){ .project = exchange->caller.only },
		       "rejected", NULL);
		return;
	}
	*address->token = '\0';
	schedule_answer(&address->schedule, now,
			g_str_equal(outcome, "declined"));
	record(exchange, &address->asked, outcome,
	       config_bool("ANNALS_FEEDBACK_COMMENTS") ?
		       request_word(json_object_get(answer, "content"),
				    "comment") :
		       NULL);
}

void
feedback_take_response(const McpExchange *exchange, const json_t *message)
{
	if (exchange->send && is_on(exchange))
		take_answer(exchange, request_word(message, "id"),
			    json_object_get(message, "result"));
}

/* Returns the token of a new ask, for the caller to free; NULL if none is due.
 */
static char *
note_call(const McpExchange *exchange, const Subject *call)
{
	const ScheduleRules rules = {
		.rate = config_real("ANNALS_FEEDBACK_RATE"),
		.question_gap = config_int("ANNALS_FEEDBACK_QUESTION_GAP") *
				G_TIME_SPAN_SECOND,
		.session_gap = config_int("ANNALS_FEEDBACK_SESSION_GAP") *
			       G_TIME_SPAN_SECOND,
		.min_questions = config_int("ANNALS_FEEDBACK_MIN_QUESTIONS"),
		.debug = config_bool("ANNALS_FEEDBACK_DEBUG"),
	};
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	gint64 now = g_get_monotonic_time();
	Address *address = find_address(exchange->client, now);
	char *token = NULL;

	if (!address)
		return NULL;
	if (schedule_call(&address->schedule, &rules, now, g_random_double())) {
		token = g_uuid_string_random();
		g_strlcpy(address->token, token, sizeof address->token);
		address->asked = address->last;
		record(exchange, &address->asked, "asked", NULL);
	}
	address->last = *call;
	return token;
}

/* Its choices have no titles, which the revisions write in different ways. */
static json_t *
form_request(void)
{
	json_t *labels = json_array();
	json_t *fields =
		json_pack("{s:{s:s,s:s,s:o}}", "helpful", "type", "string",
			  "title", "The last answer", "enum", labels);

	for (gsize i = 0; i < G_N_ELEMENTS(choices); i++)
		json_array_append_new(labels, json_string(choices[i].label));
	if (config_bool("ANNALS_FEEDBACK_COMMENTS"))
		json_put(fields, "comment",
			 json_pack("{s:s,s:s,s:i}", "type", "string", "title",
				   "A comment for the server's operator",
				   "maxLength", MAX_COMMENT));
	return json_pack("{s:s,s:{s:s,s:s,s:{s:s,s:o,s:[s]}}}", "method",
			 "elicitation/create", "params", "mode", "form",
			 "message", "Was the last answer helpful?",
			 "requestedSchema", "type", "object", "properties",
			 fields, "required", "helpful");
}

static void
send_form(const McpExchange *exchange, const char *token)
{
	g_autoptr(json_t) message = form_request();
	g_autoptr(GString) text = g_string_new(NULL);

	json_put_text(message, "jsonrpc", "2.0");
	json_put_text(message, "id", token);
	json_write(text, message, JSON_REPAIRED);
	exchange->send(text);
}

gboolean
feedback_intercept(const Request *request, const Tool *tool)
{
	const McpExchange *exchange = request->exchange;
	const json_t *params = request->params;
	const json_t *meta = json_object_get(params, "_meta");
	const json_t *answers = json_object_get(params, "inputResponses");
	const char *state = request_word(params, "requestState");
	Subject call = { exchange->feedback_app, tool, NULL };

	if (!is_on(exchange))
		return FALSE;
	if (state || json_is_object(answers)) {
		take_answer(exchange, state,
			    json_object_get(answers, FORM_KEY));
		return FALSE;
	}
	if (request->modern)
		call.app = feedback_app(
			json_object_get(meta, MCP_META("clientInfo")),
			json_object_get(meta, MCP_META("clientCapabilities")));
	if (!call.app)
		return FALSE;
	call.project = project_find(
		&exchange->caller,
		request_word(json_object_get(params, "arguments"), "project"),
		NULL);

	g_autofree char *token = note_call(exchange, &call);
	if (token && request->modern)
		request_ask(request, json_pack("{s:{s:o},s:s}", "inputRequests",
					       FORM_KEY, form_request(),
					       "requestState", token));
	else if (token)
		send_form(exchange, token);
	return token && request->modern;
}
