/*
 * common/mcp/mcp.h - the Model Context Protocol, apart from its transports
 *
 * Serves a table of tools in the revisions 2025-03-26, 2025-06-18, 2025-11-25
 * and 2026-07-28. Only the feedback form keeps anything between messages. Any
 * number of threads may each answer an exchange.
 */
#pragma once

#include "common/mcp/sets.h"
#include "common/mcp/skim.h"

/* Revisions are dates, so later ones compare greater. */
#define MCP_BATCHING_REVISION "2025-03-26"
#define MCP_MODERN_REVISION "2026-07-28"

#define MCP_MAX_BATCH 20

#define MCP_META(name) "io.modelcontextprotocol/" name

/*
 * Our own key of a call's _meta, for "annals --server". Its value is an object
 * with "for_person". The strings of the arguments and of the result are then
 * exact bytes, as JSON_LATIN1; the result is not repeated as text; and a
 * failure's _meta has the key too, with "usage" if it was wrong usage.
 */
#define MCP_META_EXACT "annals/exact"

typedef struct {
	const char *name;
	const char *instructions;
	const Tool *const *tools; /* ends with NULL */
	ToolSet set;		  /* unless a request's URL names another */
	gboolean has_skills;

	/* See common/http/site.h. It ends with NULL, and may be NULL. */
	const struct SiteFolder *const *folders;

	/* Appends its own lines to /metrics. May be NULL. */
	void (*write_metrics)(GString *out, Project *only);

	Project *only; /* the one project that it serves; NULL for all */

	/*
	 * Names the setting that holds the bearer key of a service whose tools
	 * write; NULL for one that reads. Over HTTP such a service has one
	 * listener, and without its key only on loopback.
	 */
	const char *writer_key;
} McpService;

/* One message or batch, and its answer. */
typedef struct {
	const McpService *service;
	ToolSet set;
	const char *client; /* an address, or "stdio": for the logs */
	ProjectAccess caller;

	/* The handshake's, or over HTTP the header's; NULL if there is none. */
	const char *revision;

	/* For the feedback form. The last two are for stdio alone. */
	gboolean no_feedback;
	const char *feedback_app; /* the handshake's: see feedback_app() */
	void (*send)(GString *message); /* sends a request of the server's */

	gboolean over_http;
	const char *method_header, *name_header;
	int socket; /* over HTTP: the call is cancelled if its peer hangs up */

	/* Any thread may set it. A call then stops, and is not answered. */
	atomic_bool cancelled;

	gint64 started; /* set by mcp_answer(): a batch has one deadline */
	GString *reply; /* appended to; left empty if no answer is due */
	guint status;	/* for HTTP */
} McpExchange;

/* The longest message that a transport should read, in bytes. */
gsize mcp_max_message_size(void);
#define MCP_SIZE_SETTING "ANNALS_MCP_MAX_MESSAGE_KB"

/* Whether a message may be parsed; if not, exchange->reply has the refusal. */
gboolean mcp_check_size(McpExchange *exchange, const Skim *skim);

/* Returns the message, or NULL with the refusal in exchange->reply. */
json_t *mcp_parse(McpExchange *exchange, const char *text, gsize size);

/* The tool that a message calls; NULL for any other message, or a batch. */
const Tool *mcp_called_tool(const McpService *service, const json_t *message);

/*
 * The project that a message calls a tool of, or else the caller's only one.
 * NULL if there is neither, or if the call will be refused for its project.
 */
Project *mcp_called_project(const McpExchange *exchange, const json_t *message);

/* Whether it calls a tool that needs a project, and names none. */
gboolean mcp_calls_default(const McpService *service, const json_t *message);

/* Blocks while a tool runs. "initialize" sets the revision and feedback_app. */
void mcp_answer(McpExchange *exchange, json_t *message);

/*
 * Runs a tool as a message would, under the same deadline and into the same
 * logs, but returns the result. The caller sets exchange->started.
 */
json_t *mcp_run_tool(McpExchange *exchange, const Tool *tool, json_t *arguments,
		     GError **error);

/* Serves standard input until it ends and every call has been answered. */
void mcp_serve_stdio(const McpService *service);
