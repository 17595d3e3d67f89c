/*
 * indexer/extracts/judgement.h - a caller's word that two are, or are not, one
 */
#pragma once

#include "common/tool/tool.h"

#define KIND_PARAM                                                             \
	{                                                                      \
		.name = "kind", .type = PARAM_CHOICE, .required = TRUE,        \
		.no_fallback = TRUE,                                           \
		.choices =                                                     \
			(const char *const[]){ "feature", "decision", NULL },  \
		.help = "What the ids are of."                                 \
	}
#define REASON_PARAM                                                           \
	{                                                                      \
		.name = "reason", .type = PARAM_TEXT, .required = TRUE,        \
		.help = "Why, in 10 characters or more."                       \
	}

/* Records that two are not the same, unless that is known. */
gboolean judgement_save_distinct(Db *db, const char *kind, gint64 one,
				 gint64 other, const char *reason,
				 const char *judge, GError **error);

/* Whether a reason says enough: 10 characters. It may be NULL. */
gboolean reason_suffices(const char *reason);

/*
 * Takes the lock, and checks a call that judges two extracts or authors: its
 * reason, and that they are two, exist and are not merged away.
 */
gboolean judgement_check(ToolCall *call, const char *kind, gint64 one,
			 gint64 other, GError **error);
