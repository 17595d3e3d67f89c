/*
 * common/cache/cache.h - the process's one cache of things that never change
 *
 * It holds at most ANNALS_CACHE_MB, and drops what has lain unused the longest.
 * Values are counted references, so one in use outlives its place in the
 * cache. Any thread may call these.
 */
#pragma once

#include <glib.h>
#include <stdatomic.h>

typedef struct {
	guint64 scope; /* which body of data: see db_cache_scope() */
	guint64 id;
	guint32 kind;
} CacheKey;

/* The first member of every value. */
typedef struct {
	atomic_uint references;
	GDestroyNotify clear; /* frees what the value points to; or NULL */
	gsize size;	      /* with all that; add to it before cache_put() */
	CacheKey key;
	GList link;
	gboolean was_used; /* since it last came to the end of the queue */
} Cached;

/* One reference to a value of "size" bytes. Only its Cached is set. */
gpointer cached_new(gsize size, GDestroyNotify clear);
gpointer cached_ref(gpointer value);
void cached_unref(gpointer value); /* may be NULL */

/* An array of "count" NULLs that drops the references put into it. */
GPtrArray *cached_array_new(guint count);

/* A new reference, or NULL. */
gpointer cache_get(CacheKey key);

/* Adds a reference of its own, unless another thread was first. */
void cache_put(CacheKey key, gpointer value);

/*
 * Memory that grows with a call's hits is taken out of the cache's, so that one
 * setting bounds both. Together, calls get at most half.
 */
gboolean cache_reserve(gsize bytes);
void cache_release(gsize bytes);

/* How many more bytes fit before anything is dropped. */
gsize cache_room(void);
