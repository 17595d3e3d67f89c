/*
 * indexer/extracts/lookalikes.h - the stored features or decisions like another
 */
#pragma once

#include "common/tool/tool.h"

#define NEAR_SEMANTIC 0.85
#define NEAR_NAME 0.6

#define KIND_PARAM                                                             \
	{                                                                      \
		.name = "kind", .type = PARAM_CHOICE, .required = TRUE,        \
		.no_fallback = TRUE,                                           \
		.choices =                                                     \
			(const char *const[]){ "feature", "decision", NULL },  \
		.help = "What the ids are of."                                 \
	}

typedef struct {
	gint64 id;
	double name; /* the share of trigrams that the names have in common */
	double semantic; /* the embeddings' cosine, or NAN */
} Lookalike;

static inline gboolean
lookalike_is_near(const Lookalike *lookalike)
{
	return lookalike->name >= NEAR_NAME ||
	       lookalike->semantic >= NEAR_SEMANTIC;
}

/* The ids and names of the extracts of a kind that are not merged away. */
PGresult *lookalikes_load(Db *db, const char *kind, GError **error);

/*
 * Those that are at all alike, as Lookalikes: near ones first, and then the
 * most alike. "vector" may be NULL, and otherwise needs embeddings_open().
 */
GArray *lookalikes_find(Db *db, const PGresult *names, const char *kind,
			const char *name, const char *vector, GError **error);

/* Records that two are not the same, unless that is known. */
gboolean lookalikes_dismiss(Db *db, const char *kind, gint64 one, gint64 other,
			    const char *reason, const char *judge,
			    GError **error);

/* Whether a reason says enough: 10 characters. It may be NULL. */
gboolean reason_suffices(const char *reason);

#define REASON_PARAM                                                           \
	{                                                                      \
		.name = "reason", .type = PARAM_TEXT, .required = TRUE,        \
		.help = "Why, in 10 characters or more."                       \
	}

/*
 * Takes the lock, and checks a call that judges two extracts or authors: its
 * reason, and that they are two, exist and are not merged away.
 */
gboolean judgement_check(ToolCall *call, const char *kind, gint64 one,
			 gint64 other, GError **error);
