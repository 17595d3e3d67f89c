/*
 * indexer/history/generation.h - the life of a build: staged, live, retired
 */
#pragma once

#include "common/history/store.h"
#include "common/profile.h"
#include "indexer/history/source.h"

typedef struct {
	char *git_dir;	   /* absolute */
	char *url;	   /* or NULL */
	char *main_branch; /* as the operator named it, or NULL */
} Upstream;

void upstream_clear(Upstream *upstream);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Upstream, upstream_clear)

/* "postgres", of ".../postgres.git" and of ".../postgres/.git". */
char *upstream_name(const Upstream *upstream);

/* The clone that a history follows; left empty if there is none. */
gboolean generation_get_upstream(Db *db, StoreState state, Upstream *upstream,
				 GError **error);

/* Records that, and the time of this sync. */
gboolean generation_set_upstream(Db *db, guint32 generation,
				 const Upstream *upstream, GError **error);

/* Records which of the source's replacements have shaped a store's commits. */
gboolean generation_set_replacements(Store *store, const Source *source,
				     GError **error);

/* Sets *differ if git no longer shows the store's commits as it did then. */
gboolean generation_compare_replacements(Store *store, const Source *source,
					 gboolean *differ, GError **error);

/* In a transaction: makes an empty one the staged one, and retires the last. */
gboolean generation_create(Db *db, const char *name, const char *const *paths,
			   const Profile *profile, GError **error);

/* For SQL callers: gives its new paths their text and their subsystem. */
gboolean generation_add_files(Db *db, guint32 generation,
			      const Profile *profile, GError **error);

/* Retires the staged one, if there is one. */
gboolean generation_unstage(Db *db, GError **error);

/*
 * In a later transaction than the one that made it: makes it live, and retires
 * the live one. PostgreSQL shows a commit's rows a moment before it announces
 * its partitions, so a reader could otherwise find the new generation empty.
 */
gboolean generation_install(Db *db, guint32 generation, GError **error);

/*
 * Outside one: drops the retired ones. If a long statement keeps them in use,
 * they are left for the next run.
 */
gboolean generation_drop_retired(Db *db, GError **error);
