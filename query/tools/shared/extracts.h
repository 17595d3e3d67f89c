/*
 * query/tools/shared/extracts.h - what extraction adds to answers about mail
 *
 * Statements have "until" as $1. An extract counts from its as_of on, and a
 * feature's status and release are those that were known by then.
 */
#pragma once

#include "query/tools/shared/mail.h"

/* Every extract that is served says that a model made it, and which. */
#define MADE_FIELDS "made_by:(model) model:str?"
#define SQL_MADE(row) "'model' AS made_by, " row ".model"

/* Columns of the feature "f". */
#define SQL_NAME "(SELECT name FROM feature_wording(f.id, $1))"
#define SQL_STATUS "(SELECT status FROM feature_status(f.id, $1))"
#define SQL_RELEASE "CASE WHEN f.release_at < $1 THEN f.release END"

/* What the position "p" is on, if that is a decision. */
#define SQL_POSITION_DECISION                                                  \
	"(SELECT json_build_object('id', id, 'title', title) FROM decisions"   \
	"  WHERE id = p.decision_id AND as_of < $1) AS decision"

#define FEATURE_FIELDS                                                         \
	"id:int slug:str name:str status:str release:str? " MADE_FIELDS
#define THREAD_FEATURES_FIELDS "features:[{" FEATURE_FIELDS "}]"

/* Adds that to each of an array of objects that have a "thread_id". */
gboolean extracts_put_features(json_t *threads, Db *db, gint64 until,
			       GError **error);

#define THREAD_EXTRACTS_FIELDS                                                  \
	" extracts:{" THREAD_FEATURES_FIELDS                                    \
	" decisions:[{id:int title:str outcome:str decided_at:str " MADE_FIELDS \
	"}]"                                                                    \
	" positions:[{id:int author:str author_id:int stance:str summary:str"   \
	" feature:str? " MADE_FIELDS "}]}"

gboolean extracts_put_of_thread(json_t *thread, Db *db, gint64 until,
				GError **error);

#define AUTHOR_EXTRACTS_FIELDS                                                 \
	"positions_by_stance:{*:int} features:[{" FEATURE_FIELDS               \
	" stances:[str]}]"

gboolean extracts_put_of_author(json_t *result, Db *db, gint64 until,
				guint32 author, GError **error);

/* Sets "positions", a count, in each of the objects with an "author_id". */
gboolean extracts_count_positions(json_t *authors, Db *db, gint64 until,
				  GError **error);

#define CITATIONS_FIELDS                                                       \
	"citations:[{message_id:str author:str sent_at:str quote:str thread_id:int thread:str}]"

/* Adds that to the object of an extract. */
gboolean extracts_put_citations(json_t *extract, Db *db, gint64 until,
				const char *kind, gint64 id, GError **error);
void print_citations(Printer *out, const json_t *extract);
