/*
 * common/tool/tool.h - a tool is declared once
 *
 * Its JSON schemas, the checking of its arguments, its command-line flags
 * and its help are all made from the declaration.
 */
#pragma once

#include <jansson.h>
#include <stdatomic.h>

#include "common/db/db.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef enum {
	PARAM_TEXT,
	PARAM_TEXTS, /* a string or an array of them; a repeatable flag */
	PARAM_INT,
	PARAM_BOOL,
	PARAM_CHOICE,
} ParamType;

typedef struct {
	const char *name;
	ParamType type;
	const char *help;
	gboolean required;

	/* Numbers outside min..max are clamped with a note, unless strict. */
	gint64 min, max;
	gboolean strict;

	/* The default of a number or a boolean, unless it has none. */
	gint64 fallback;
	gboolean no_fallback;

	const char *const
		*choices; /* ends with NULL; the first is the default */

	/* On the command line: */
	gboolean positional; /* operands fill these in order; texts take all */
	char letter;	     /* a short flag */
} ToolParam;

typedef struct Tool Tool;
typedef struct Printer Printer;

/* One call. The front end has checked the arguments and set the defaults. */
typedef struct {
	const Tool *tool;
	json_t *args;
	Db *db; /* in a read-only transaction: the call sees one snapshot */
	json_t *notes;
	gint64 started, deadline; /* as g_get_monotonic_time() */
	atomic_bool cancelled;
	gboolean resident;   /* in a server, where warming a cache pays */
	gboolean for_person; /* a subcommand, rather than MCP or "call" */
} ToolCall;

struct Tool {
	const char *name; /* the subcommand has hyphens for its underscores */
	const char *summary;	 /* one line */
	const char *description; /* tells an agent when and how to use it */
	const char *example;	 /* a command line */
	const ToolParam *params; /* ends with { 0 } */

	/*
	 * The result's fields, or NULL for a tool that returns text:
	 *
	 *	"total:int sha:str? notes?:[str] files:[{path:str cut:bool}]"
	 *
	 * "name?" may be absent and "type?" may be null. The types are str,
	 * int, num, bool, any, [type], {fields}, and {*:type} for a map.
	 */
	const char *result;

	/*
	 * Returns an object, or a string for a tool that returns text. Strings
	 * hold the corpus's exact bytes (json_stringn_nocheck()): front ends
	 * filter them on the way out.
	 */
	json_t *(*run)(ToolCall *call, GError **error);

	/*
	 * Shows a result to a person. It has nothing but the arguments and the
	 * result, which may have come from another machine.
	 */
	void (*print)(Printer *out, const json_t *args, const json_t *result);
};

/* Whether the argument was given or has a default. */
gboolean tool_has_arg(const ToolCall *call, const char *name);

/* Borrowed; NULL, 0 or FALSE when absent. A choice is read as text. */
const char *tool_arg_text(const ToolCall *call, const char *name);
gint64 tool_arg_int(const ToolCall *call, const char *name);
gboolean tool_arg_bool(const ToolCall *call, const char *name);

/* For the caller to g_strfreev(); empty when absent. */
GStrv tool_arg_texts(const ToolCall *call, const char *name);

/* Adds a sentence to the result's "notes", which every object may have. */
void tool_note(ToolCall *call, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether the call is cancelled or past its deadline. Any thread may ask. */
gboolean tool_out_of_time(const ToolCall *call);
