/*
 * common/tool/tool.h - a tool is declared once
 *
 * Its JSON schemas, the checking of its arguments, its command-line flags
 * and its help are all made from the declaration.
 */
#pragma once

#include <stdatomic.h>

#include "common/db/db.h"
#include "common/json/fields.h"
#include "common/project/registry.h"

typedef enum {
	PARAM_TEXT,
	PARAM_TEXTS, /* a string or an array of them; a repeatable flag */
	PARAM_INT,
	PARAM_REAL,
	PARAM_BOOL,
	PARAM_CHOICE,
	PARAM_JSON, /* of a declared shape; the flag takes JSON */
} ParamType;

typedef struct {
	const char *name;
	ParamType type;
	const char *help;
	gboolean required;

	/*
	 * Numbers outside min..max are clamped with a note, unless strict or a
	 * command's. A max of 0 is no limit. They also bound the length of a
	 * list, which has a default limit: see limits.h.
	 */
	gint64 min, max;
	gboolean strict;

	/*
	 * The most bytes of a tool's text, or of all the texts in a list or a
	 * structure; 0 for the default. "too_long" replaces the refusal's hint.
	 */
	gsize max_bytes;
	const char *too_long;

	/* The default of a number or a boolean, unless it has none. */
	gint64 fallback;
	gboolean no_fallback;

	/* The same three for a PARAM_REAL. */
	struct {
		double min, max, fallback;
	} real;

	/*
	 * A PARAM_JSON's type, written like a Tool's "result":
	 * "[{id:int kind:(feature|decision) note?:str}]". A field that may be
	 * absent may be null. Every problem is listed in one refusal: by the
	 * front end, or by the tool itself from tool_arg_problems().
	 */
	const char *shape;
	gboolean checked_by_tool;

	/* A text that may be an id, which a result gave as a number. */
	gboolean takes_id;

	/* Ends with NULL. The first is the default, unless it has none. */
	const char *const *choices;

	/* On the command line: */
	gboolean positional; /* operands fill these in order; texts take all */
	char letter;	     /* a short flag */
	char off_letter;     /* one that turns a boolean off */
	const char *placeholder; /* for the value in help, as "DIR"; or NULL */

	/*
	 * A flag of the subcommand that is no argument of the tool, as --raw.
	 * Only "print" may read it: it is not sent to a server.
	 */
	gboolean print_only;

	/*
	 * A text of many lines, as a diff. A value of one line names the file
	 * that holds it. Standard input is read for "-", and also if it is no
	 * terminal and neither this nor the argument "instead" is given.
	 */
	gboolean from_file;
	const char *instead;

	/*
	 * For a tool's first argument, if that is a command line of this
	 * program: every word that is not one of the tool's own long options is
	 * quoted and added to it.
	 */
	const char *command_line;
} ToolParam;

/* What a tool finds in its call's "db". */
typedef enum {
	TOOL_SNAPSHOT, /* a connection in one read-only transaction */

	/*
	 * For callers' SQL: an idle connection from a pool of its own. One that
	 * the tool does not leave idle is closed rather than used again.
	 */
	TOOL_OWN_TRANSACTION,
	TOOL_NO_DATABASE, /* NULL */

	/*
	 * A connection in one read-write transaction, READ COMMITTED. It is
	 * committed if the tool returns a result, and otherwise rolled back.
	 */
	TOOL_READ_WRITE,
} ToolAccess;

/* Which projects a tool works on. */
typedef enum {
	TOOL_FOR_CORPUS,
	TOOL_FOR_ANY_DATABASE, /* those of kind "sql" too */
	TOOL_FOR_SERVER,       /* it needs none, and "project" may be NULL */
} ToolScope;

/* What agents are told that a call may do. */
typedef enum {
	TOOL_READS,
	TOOL_ADDS,
	TOOL_DESTROYS, /* changes or removes what was there */
} ToolEffect;

/* A list of a result that comes in pages: see lists.h. */
typedef struct {
	const char *path; /* "patches.files" is the files of each patch */
	gsize page_size;
} ToolList;

typedef struct Tool Tool;
typedef struct Printer Printer;

/* One call. The front end has checked the arguments and set the defaults. */
typedef struct {
	const Tool *tool;
	json_t *args;
	Project *project;     /* see tool_call_open() */
	ProjectAccess caller; /* the projects that the caller may know of */
	Db *db; /* see ToolAccess; a snapshot is taken by the first SELECT */
	json_t *notes;
	json_t *fetched; /* an object: what Tool.fetch left for Tool.run */
	json_t *refusal; /* see tool_refuse() */
	json_t *audit;	 /* an object: what a tool adds goes to the audit log */
	gsize max_bytes; /* of the answer, or 0: see budget.h */
	gint64 started, deadline; /* as g_get_monotonic_time() */
	atomic_bool cancelled;
	gboolean resident;     /* in a server, which pages every result */
	gboolean keeps_cache;  /* there or in the daemon, so warming it pays */
	gboolean for_stranger; /* over HTTP */
	gboolean for_person;   /* a subcommand, rather than MCP or "call" */
} ToolCall;

/*
 * Mends the rest of a result whose page now ends after "kept" items, lines or
 * characters. Returns the argument that goes on, as "offset 20", to be freed.
 */
typedef char *PageEndFunc(const ToolCall *call, json_t *result, gint64 kept);

/*
 * The list or text of a result that comes in pages: see query/answer/page.h.
 * Without "fields" it is the result itself, which is then a text.
 */
typedef struct {
	const char *fields;	/* its name; of several, the first present */
	gboolean by_characters; /* a text is otherwise paged by lines */
	PageEndFunc *end_early;
} ToolPaging;

struct Tool {
	const char *name; /* the subcommand has hyphens for its underscores */
	const char *summary;	 /* one line */
	const char *description; /* tells an agent when and how to use it */
	const char *example;	 /* a command line */
	const ToolParam *params; /* ends with { 0 }; see tool_params() too */

	/*
	 * Puts the tool in the set "core". That shows only these arguments,
	 * named with spaces between, and the summary alone.
	 */
	const char *core;

	/*
	 * Agents are not told of it. It is a subcommand for people, which a
	 * server still runs for "annals --server".
	 */
	gboolean is_unlisted;

	ToolAccess access;
	ToolScope scope;
	ToolEffect effect;

	/*
	 * The result's fields, or NULL for a tool that returns text:
	 *
	 *	"total:int sha:str? notes?:[str] files:[{path:str cut:bool}]"
	 *
	 * "name?" may be absent and "type?" may be null. The types are str,
	 * int, num, bool, any, [type], {fields}, {*:type} for a map, and (a|b)
	 * for one of those strings.
	 */
	const char *result;
	ToolPaging paging;
	const ToolList *lists; /* ends with { 0 }; may be NULL */

	/*
	 * Returns an object, or a string for a tool that returns text. Strings
	 * hold the corpus's exact bytes (json_stringn_nocheck()): front ends
	 * filter them on the way out. If the connection is lost, the call may
	 * be run again on another.
	 */
	json_t *(*run)(ToolCall *call, GError **error);

	/*
	 * Asks other services before a connection is taken, so that a slow one
	 * holds none up. It leaves any failure for "run" to report. May be
	 * NULL.
	 */
	void (*fetch)(ToolCall *call);

	/*
	 * Lets the subcommand add to the arguments what only the caller's
	 * machine knows, before they are checked. May be NULL.
	 */
	void (*prepare)(json_t *args);

	/*
	 * Shows a result to a person. It has nothing but the arguments and the
	 * result, which may have come from another machine. The front end
	 * shows the notes, and without this function prints the text or JSON.
	 */
	void (*print)(Printer *out, const json_t *args, const json_t *result);
};

/*
 * All the arguments that a tool takes: its own, then those that every tool has.
 * The caller frees the list.
 */
ToolParam *tool_params(const Tool *tool);

/* At one's own terminal, a pager does the paging. */
static inline gboolean
call_is_unlimited(const ToolCall *call)
{
	return call->for_person && !call->resident;
}

/* The argument that sets a call's deadline. */
#define TOOL_BUDGET_PARAM                                                      \
	{                                                                      \
		.name = "budget_ms", .type = PARAM_INT, .min = 1,              \
		.max = 15000, .fallback = 10000,                               \
		.help = "Most milliseconds to spend."                          \
	}

/* Whether the argument was given or has a default. */
gboolean tool_has_arg(const ToolCall *call, const char *name);

/* Borrowed; NULL, 0 or FALSE when absent. A choice is read as text. */
const char *tool_arg_text(const ToolCall *call, const char *name);
gint64 tool_arg_int(const ToolCall *call, const char *name);
double tool_arg_real(const ToolCall *call, const char *name);
const json_t *tool_arg_json(const ToolCall *call, const char *name);
gboolean tool_arg_bool(const ToolCall *call, const char *name);

/* For the caller to g_strfreev(); empty when absent. */
GStrv tool_arg_texts(const ToolCall *call, const char *name);

/* A new array of sentences: what is wrong with "checked_by_tool" arguments. */
json_t *tool_arg_problems(const ToolCall *call);

/*
 * For "return tool_refuse(...)": fails the call with ANNALS_ERROR_INVALID, yet
 * shows the caller "refusal", an object that it takes over and that must fit
 * the declared result. "why" is one line, for logs and standard error.
 */
json_t *tool_refuse(ToolCall *call, json_t *refusal, const char *why,
		    GError **error);

/* Adds a sentence to the result's "notes", which every object may have. */
void tool_note(ToolCall *call, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether the call is cancelled or past its deadline. Any thread may ask. */
gboolean tool_out_of_time(const ToolCall *call);

/* For work that is of no use unless finished: fails once that is so. */
gboolean tool_check_time(const ToolCall *call, GError **error);

/* The same a second later, for work that even a partial answer needs. */
gboolean tool_check_overtime(const ToolCall *call, GError **error);

/* Fails with ANNALS_ERROR_LIMIT, naming the call's time limit. */
gboolean tool_fail_late(const ToolCall *call, GError **error);
