/*
 * query/review/attempts.h - earlier patches that changed the same lines
 */
#pragma once

#include "query/links/patches.h"
#include "query/links/series.h"

#define ATTEMPT_FIELDS                                                         \
	"{message_id:str date:str author:str thread_id:int subject:str"        \
	" fate?:" FATE_TYPE                                                    \
	" same_series:bool reply_count:int"                                    \
	" replies:[{message_id:str date:str author:str text:str}]}"

typedef struct Attempts Attempts;

/*
 * Reads the latest patches before "until" that change any of "paths", but none
 * that was posted with or after the patches "own".
 */
Attempts *attempts_load(ToolCall *call, gint64 until, const GPtrArray *paths,
			const Ids *own, GError **error);
void attempts_free(Attempts *attempts);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attempts, attempts_free)

/* Appends those on a hunk's lines: a few, the newest first. */
gboolean attempts_push(json_t *array, Attempts *attempts, const char *path,
		       const PatchHunk *hunk, GError **error);
