/*
 * indexer/sources/sources.h - the lists and the repository that sync follows
 */
#pragma once

#include "indexer/status.h"

#define SOURCE_LIST "mailing_list"
#define SOURCE_REPOSITORY "repository"

/*
 * Whether the history is followed as it was built by hand. A source takes that
 * over, and removing it ends the following, unless it never synced.
 */
#define SQL_NO_REPOSITORY_SOURCE                                                    \
	" NOT EXISTS (SELECT FROM sources s WHERE kind = 'repository' AND (enabled" \
	"   OR EXISTS (SELECT FROM jobs WHERE source_id = s.id AND done_at IS NOT NULL)))"

typedef struct {
	gint64 id;
	char *name;
	json_t *config;
	gint64 created_at;
} Source;

Source *source_load(Db *db, gint64 id, GError **error);
void source_free(Source *source);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)

/*
 * Adds a source, or enables one of that name and replaces its config. What it
 * has fetched is not fetched again, and its failed jobs get new attempts.
 */
gboolean source_add(Db *db, const char *kind, const char *name,
		    const json_t *config, GError **error);

/* Disables a source and cancels its jobs. Its mail stays. */
gboolean source_remove(Db *db, const char *name, GError **error);

/*
 * An array of {id, kind, name, config, enabled, created_at, synced_at, jobs:
 * {queued, running, done, failed}}. All that a source had at synced_at is
 * stored, but for its backfill; it is null before the first success.
 */
json_t *sources_list(Db *db, GError **error);

StatusFunc sources_status;
StatusFunc jobs_status;

/*
 * Fails, listing each problem, if a source has not been synced within
 * "max_age" seconds or is not there, a month is missing or a job has used up
 * its attempts.
 */
gboolean sources_check(Db *db, gint64 max_age, GError **error);
