#include "common/cache/cache.h"

#include <malloc.h>

#include "common/config/config.h"

/* What malloc() and the hash table add to each value. */
#define OVERHEAD_BYTES 64

#define MIN_RESERVE_BYTES ((gsize)32 << 20)
#define TRIM_BYTES ((gsize)64 << 20)

static struct {
	GMutex lock;
	GHashTable *values;
	GQueue queue; /* the newest first */
	gsize size, limit;
	gsize reserved, reserve_limit;
	gsize freed; /* since the last trim */
} cache;

gpointer
cached_new(gsize size, GDestroyNotify clear)
{
	Cached *value = g_malloc(size);

	*value = (Cached){ .references = 1,
			   .clear = clear,
			   .size = size + OVERHEAD_BYTES,
			   .link.data = value };
	return value;
}

gpointer
cached_ref(gpointer value)
{
	atomic_fetch_add(&((Cached *)value)->references, 1);
	return value;
}

void
cached_unref(gpointer value)
{
	Cached *cached = value;

	if (!cached || atomic_fetch_sub(&cached->references, 1) > 1)
		return;
	if (cached->clear)
		cached->clear(value);
	g_free(value);
}

GPtrArray *
cached_array_new(guint count)
{
	GPtrArray *values = g_ptr_array_new_full(count, cached_unref);

	g_ptr_array_set_size(values, (int)count);
	return values;
}

static guint
key_hash(gconstpointer data)
{
	const CacheKey *key = data;
	guint64 mixed = key->scope + key->id + ((guint64)key->kind << 24);

	return (guint)(mixed * 0x9e3779b97f4a7c15u >> 32);
}

static gboolean
key_equal(gconstpointer a, gconstpointer b)
{
	const CacheKey *left = a, *right = b;

	return left->id == right->id && left->kind == right->kind &&
	       left->scope == right->scope;
}

static void
cache_lock(void)
{
	g_mutex_lock(&cache.lock);
	if (!cache.values) {
		cache.values = g_hash_table_new_full(key_hash, key_equal, NULL,
						     cached_unref);
		cache.limit = (gsize)config_int("ANNALS_CACHE_MB") << 20;
		cache.reserve_limit = MAX(cache.limit / 2, MIN_RESERVE_BYTES);
	}
}

gpointer
cache_get(CacheKey key)
{
	cache_lock();
	Cached *value = g_hash_table_lookup(cache.values, &key);
	if (value) {
		value->was_used = TRUE;
		cached_ref(value);
	}
	g_mutex_unlock(&cache.lock);
	return value;
}

/* Ends what cache_lock() began, once the cache is within its limit. */
static void
shrink_and_unlock(void)
{
	while (cache.queue.length > 0 &&
	       cache.size + cache.reserved > cache.limit) {
		Cached *oldest = g_queue_pop_tail_link(&cache.queue)->data;

		/* A second chance costs less than moving it at every use. */
		if (oldest->was_used) {
			oldest->was_used = FALSE;
			g_queue_push_head_link(&cache.queue, &oldest->link);
			continue;
		}
		cache.size -= oldest->size;
		cache.freed += oldest->size;
		g_hash_table_remove(cache.values, &oldest->key);
	}

	gboolean trim = cache.freed >= TRIM_BYTES;
	if (trim)
		cache.freed = 0;
	g_mutex_unlock(&cache.lock);

	/* Left alone, each thread's arena keeps the most it ever held. */
	if (trim)
		malloc_trim(0);
}

void
cache_put(CacheKey key, gpointer value)
{
	Cached *cached = value;

	cache_lock();
	if (cached->size <= cache.limit &&
	    !g_hash_table_contains(cache.values, &key)) {
		cached->key = key;
		g_hash_table_insert(cache.values, &cached->key,
				    cached_ref(value));
		g_queue_push_head_link(&cache.queue, &cached->link);
		cache.size += cached->size;
	}
	shrink_and_unlock();
}

gboolean
cache_reserve(gsize bytes)
{
	cache_lock();
	gboolean granted = cache.reserved + bytes <= cache.reserve_limit;
	cache.reserved += granted ? bytes : 0;
	shrink_and_unlock();
	return granted;
}

void
cache_release(gsize bytes)
{
	cache_lock();
	cache.reserved -= bytes;
	cache.freed += bytes;
	shrink_and_unlock();
}

gsize
cache_room(void)
{
	cache_lock();
	gsize room =
		cache.limit - MIN(cache.limit, cache.size + cache.reserved);
	g_mutex_unlock(&cache.lock);
	return room;
}
