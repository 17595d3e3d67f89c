/*
 * query/tools/shared/series.h - series, their fates and their review comments,
 * in results
 */
#pragma once

#include "query/links/comments.h"
#include "query/tools/shared/commit.h"
#include "query/tools/shared/mail.h"

#define FATE_TYPE "(landed|reverted|superseded|not_landed)"

#define SERIES_FIELDS                                                          \
	"series?:{series_id:int version:int label?:str part:int parts:int"     \
	" suggestion?:bool patches?:[{part:int message_id:str filename:str"    \
	" carried?:bool}]"                                                     \
	" ours:bool fate:" FATE_TYPE                                           \
	" partly_landed:bool commits:[str] versions:[{version:int label?:str"  \
	" message_id:str thread_id:int date:str subject:str parts:int"         \
	" fate:" FATE_TYPE " landed_parts:[int]}]} "

/*
 * Adds those for the series of the first patch, unless "link" has yet to see
 * it. "ours" is true if any of the patches is.
 */
gboolean series_put(json_t *result, Db *db, gint64 until, const Ids *patches,
		    GError **error);

#define FATE_FIELDS                                                            \
	"fate?:" FATE_TYPE                                                     \
	" commits:[{sha:str date:str branch:str"                               \
	" subject:str method:str score:num rank:int reverted_by?:str}] "

/* Adds those for some patches together: the commits that they are linked to. */
gboolean fate_put(json_t *result, Db *db, gint64 until, const Ids *patches,
		  GError **error);

#define COMMENT_FIELDS                                                         \
	"message_id:str date:str author:str on:str filename:str path:str"      \
	" line:int sign:str line_text:str patch_line:int depth:int quote:str"  \
	" comment:str function?:str"

/* Appends an object with those fields, and with "touched" if that is known. */
void comment_push(json_t *comments, const Comment *comment);

void print_tag(Printer *out, const json_t *tag);
void print_comment(Printer *out, const json_t *comment);
void print_series(Printer *out, const json_t *result);
void print_fate(Printer *out, const json_t *result);

/* "v3" for a patchset that its author called that, else its place, as "#2". */
void print_version(Printer *out, const json_t *version);
