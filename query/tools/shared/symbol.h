/*
 * query/tools/shared/symbol.h - a name in the code, in arguments and results
 */
#pragma once

#include "query/code/symbol.h"
#include "query/tools/shared/commit.h"
#include "query/tools/shared/similar.h"

#define MAX_SYMBOL_BYTES 1000

/* clang-format off */
#define SYMBOL_PARAMS \
	{ .name = "name", .type = PARAM_TEXT, .required = TRUE, .positional = TRUE, \
	  .placeholder = "NAME", .max_bytes = MAX_SYMBOL_BYTES, \
	  .help = "The name, exactly. A member may have its type before it, as in Lock.owner." }, \
	{ .name = "path", .type = PARAM_TEXT, .positional = TRUE, .placeholder = "PATH", \
	  .help = "The file in which you met the name, which decides what a static name means." }, \
	{ .name = "paths", .type = PARAM_TEXTS, .letter = 'p', .placeholder = "PATH", \
	  .help = "List only what is in these files, folders or globs." }, \
	VERSION_PARAM
/* clang-format on */

/* Those arguments, resolved. */
typedef struct {
	const char *name;
	Place place;
	PathFilter *filter;
	const TreeEntry *asking; /* or NULL */
	SourceSearch search;	 /* it owns the store */
	gboolean is_history_cut;
} SymbolCall;

gboolean symbol_call_open(SymbolCall *in, ToolCall *call, GError **error);
void symbol_call_clear(SymbolCall *in);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SymbolCall, symbol_call_clear)

#define DEFINITION_FIELDS                                                      \
	"path:str start_line:int end_line:int"                                 \
	" kind:(function|macro|type|variable|enumerator|member)"               \
	" scope?:str static?:bool signature:str"

/* Appends an object with those fields, and lends it. */
json_t *symbol_push(json_t *definitions, const Symbol *symbol);

#define SYMBOL_HISTORY_FIELDS                                                  \
	"history?:[{" COMMIT_BY_FIELDS                                         \
	" release?:str name:str path:str line:int"                             \
	" status:(added|removed|renamed|moved|changed) signature:str"          \
	" old_name?:str old_path?:str old_signature?:str}] " REFS_FIELDS " "

/* Adds those. "known" are the name's definitions at the call's revision. */
gboolean symbol_history_put(json_t *result, SymbolCall *in,
			    const Symbols *known, GError **error);

/*
 * For a name that the revision does not have: adds SIMILAR_FIELDS and
 * SYMBOL_HISTORY_FIELDS, and a note on what they show.
 */
gboolean symbol_put_unknown(json_t *result, SymbolCall *in,
			    const Symbols *known, GError **error);

/* Adds "complete", and a note if it is not. */
void symbol_put_complete(json_t *result, const SymbolCall *in);

void print_symbol_history(Printer *out, const json_t *result);
