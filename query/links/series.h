/*
 * query/links/series.h - series and fates in answers
 */
#pragma once

#include "query/code/answer.h"

#define FATE_TYPE "(landed|reverted|superseded|not_landed)"

#define SERIES_FIELDS                                                          \
	"series?:{series_id:int version:int label?:str part:int parts:int"     \
	" fate:" FATE_TYPE                                                     \
	" commits:[str] versions:[{version:int label?:str"                     \
	" message_id:str thread_id:int date:str subject:str parts:int"         \
	" fate:" FATE_TYPE "}]} "

/* Adds those for the series of a patch, unless "link" has yet to see it. */
gboolean series_put(json_t *result, Db *db, gint64 until, guint32 patch,
		    GError **error);

#define FATE_FIELDS                                                            \
	"fate?:" FATE_TYPE                                                     \
	" commits:[{sha:str date:str branch:str"                               \
	" subject:str method:str score:num rank:int reverted_by?:str}] "

/* Adds those for some patches together: the commits that they are linked to. */
gboolean fate_put(json_t *result, Db *db, gint64 until, const Ids *patches,
		  GError **error);

void print_series(Printer *out, const json_t *result);
void print_fate(Printer *out, const json_t *result);

/* "v3" for a patchset that its author called that, else its place, as "#2". */
void print_version(Printer *out, const json_t *version);
