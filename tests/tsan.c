/*
 * tests/tsan.c - tells ThreadSanitizer how GLib orders threads
 *
 * GLib's locks are futexes and atomic operations, in code that is not
 * instrumented, so all that they guard would be reported as a race. With
 * SANITIZE=thread the linker sends calls of each function that is named in a
 * WRAP() here, where its effect is announced.
 */
#include <gmime/gmime.h>
#include <sanitizer/tsan_interface.h>

/* The runtime has these, but no header does. */
void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);

#define WRAP(name)                                                             \
	typeof(name) real_##name __asm__("__real_" #name);                     \
	typeof(name) wrap_##name __asm__("__wrap_" #name);

WRAP(g_mutex_lock)
WRAP(g_mutex_unlock)
WRAP(g_cond_wait)
WRAP(g_cond_wait_until)
WRAP(g_bit_lock)
WRAP(g_bit_unlock)
WRAP(g_once_impl)
WRAP(g_once_init_enter)
WRAP(g_once_init_leave)
WRAP(g_async_queue_push)
WRAP(g_async_queue_push_front)
WRAP(g_async_queue_pop)
WRAP(g_async_queue_try_pop)
WRAP(g_async_queue_timeout_pop)
WRAP(g_thread_pool_new)
WRAP(g_thread_pool_push)
WRAP(g_thread_pool_free)
WRAP(g_atomic_rc_box_release_full)
WRAP(g_date_time_unref)
WRAP(g_mime_content_disposition_parse)
WRAP(g_mime_content_type_parse)
WRAP(g_mime_utils_decode_8bit)
WRAP(g_mime_utils_header_decode_date)
WRAP(g_mime_utils_header_decode_text)

/* As a mutex, and not merely an order, so that lock order is checked too. */
static void
announce_lock(void *mutex)
{
	__tsan_mutex_pre_lock(mutex, 0);
	__tsan_mutex_post_lock(mutex, 0, 0);
}

static void
announce_unlock(void *mutex)
{
	__tsan_mutex_pre_unlock(mutex, 0);
	__tsan_mutex_post_unlock(mutex, 0);
}

void
wrap_g_mutex_lock(GMutex *mutex)
{
	real_g_mutex_lock(mutex);
	announce_lock(mutex);
}

void
wrap_g_mutex_unlock(GMutex *mutex)
{
	announce_unlock(mutex);
	real_g_mutex_unlock(mutex);
}

void
wrap_g_cond_wait(GCond *condition, GMutex *mutex)
{
	announce_unlock(mutex);
	real_g_cond_wait(condition, mutex);
	announce_lock(mutex);
}

gboolean
wrap_g_cond_wait_until(GCond *condition, GMutex *mutex, gint64 end)
{
	announce_unlock(mutex);

	gboolean in_time = real_g_cond_wait_until(condition, mutex, end);

	announce_lock(mutex);
	return in_time;
}

void
wrap_g_bit_lock(volatile gint *word, gint bit)
{
	real_g_bit_lock(word, bit);
	__tsan_acquire((void *)word);
}

void
wrap_g_bit_unlock(volatile gint *word, gint bit)
{
	__tsan_release((void *)word);
	real_g_bit_unlock(word, bit);
}

/* The macros' fast paths load what is released here, and so acquire it. */

typedef struct {
	GOnce *once;
	GThreadFunc func;
	gpointer data;
} OnceCall;

static gpointer
call_once(gpointer data)
{
	const OnceCall *call = data;
	gpointer result = call->func(call->data);

	__tsan_release((void *)&call->once->status);
	return result;
}

gpointer
wrap_g_once_impl(GOnce *once, GThreadFunc func, gpointer data)
{
	gpointer result = real_g_once_impl(once, call_once,
					   &(OnceCall){ once, func, data });

	__tsan_acquire((void *)&once->status);
	return result;
}

gboolean
wrap_g_once_init_enter(volatile void *location)
{
	gboolean is_first = real_g_once_init_enter(location);

	__tsan_acquire((void *)location);
	return is_first;
}

void
wrap_g_once_init_leave(volatile void *location, gsize value)
{
	__tsan_release((void *)location);
	real_g_once_init_leave(location, value);
}

/*
 * A queue or a pool orders only the giver and the taker of one item. Its own
 * list node is freed before the taker can say so, and so is not watched.
 */

static void
begin_hand_over(gpointer item)
{
	__tsan_release(item);
	AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
}

static void
end_hand_over(void)
{
	AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}

void
wrap_g_async_queue_push(GAsyncQueue *queue, gpointer item)
{
	begin_hand_over(item);
	real_g_async_queue_push(queue, item);
	end_hand_over();
}

void
wrap_g_async_queue_push_front(GAsyncQueue *queue, gpointer item)
{
	begin_hand_over(item);
	real_g_async_queue_push_front(queue, item);
	end_hand_over();
}

static gpointer
take_over(gpointer item)
{
	if (item)
		__tsan_acquire(item);
	return item;
}

gpointer
wrap_g_async_queue_pop(GAsyncQueue *queue)
{
	return take_over(real_g_async_queue_pop(queue));
}

gpointer
wrap_g_async_queue_try_pop(GAsyncQueue *queue)
{
	return take_over(real_g_async_queue_try_pop(queue));
}

gpointer
wrap_g_async_queue_timeout_pop(GAsyncQueue *queue, guint64 timeout)
{
	return take_over(real_g_async_queue_timeout_pop(queue, timeout));
}

typedef struct {
	GFunc func;
	gpointer data;
} PoolWork;

static void
do_pool_work(gpointer item, gpointer data)
{
	PoolWork *work = data;

	take_over(item);
	work->func(item, work->data);
	__tsan_release(work);
}

GThreadPool *
wrap_g_thread_pool_new(GFunc func, gpointer data, gint max_threads,
		       gboolean exclusive, GError **error)
{
	PoolWork work = { func, data };

	return real_g_thread_pool_new(do_pool_work,
				      g_memdup2(&work, sizeof work),
				      max_threads, exclusive, error);
}

gboolean
wrap_g_thread_pool_push(GThreadPool *pool, gpointer item, GError **error)
{
	begin_hand_over(item);

	gboolean pushed = real_g_thread_pool_push(pool, item, error);

	end_hand_over();
	return pushed;
}

/* The last worker may be the one to free the pool. */
void
wrap_g_thread_pool_free(GThreadPool *pool, gboolean immediate, gboolean wait)
{
	begin_hand_over(pool);

	PoolWork *work = pool->user_data;

	real_g_thread_pool_free(pool, immediate, wait);
	end_hand_over();
	if (wait)
		g_free(take_over(work));
}

static _Thread_local GDestroyNotify clear_box;

static void
clear_after_all_holders(gpointer box)
{
	clear_box(take_over(box));
}

void
wrap_g_atomic_rc_box_release_full(gpointer box, GDestroyNotify clear)
{
	__tsan_release(box);
	clear_box = clear;
	real_g_atomic_rc_box_release_full(box, clear_after_all_holders);
}

/*
 * GMime's table of charsets and GLib's of time zones are under locks that are
 * taken inside those libraries. So the calls that reach them are not watched.
 */

#define UNWATCHED(type, name, parameters, arguments)                           \
	type wrap_##name parameters                                            \
	{                                                                      \
		AnnotateIgnoreWritesBegin(__FILE__, __LINE__);                 \
		type result = real_##name arguments;                           \
		AnnotateIgnoreWritesEnd(__FILE__, __LINE__);                   \
		return result;                                                 \
	}

/* clang-format off */
UNWATCHED(GMimeContentDisposition *, g_mime_content_disposition_parse,
	  (GMimeParserOptions *options, const char *text), (options, text))
UNWATCHED(GMimeContentType *, g_mime_content_type_parse,
	  (GMimeParserOptions *options, const char *text), (options, text))
UNWATCHED(char *, g_mime_utils_decode_8bit,
	  (GMimeParserOptions *options, const char *text, size_t size),
	  (options, text, size))
UNWATCHED(GDateTime *, g_mime_utils_header_decode_date,
	  (const char *text), (text))
UNWATCHED(char *, g_mime_utils_header_decode_text,
	  (GMimeParserOptions *options, const char *text), (options, text))
/* clang-format on */

void
wrap_g_date_time_unref(GDateTime *date)
{
	AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
	real_g_date_time_unref(date);
	AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}

/*
 * What cannot be announced from outside a library: GLib publishes the lock that
 * g_set_error() takes, and libgit2 counts the users of its cached deltas, by
 * atomic operations of their own.
 */
const char *default_suppressions(void) __asm__("__tsan_default_suppressions");

const char *
default_suppressions(void)
{
	return "race:g_rw_lock_reader_lock\n"
	       "called_from_lib:libgit2.so\n";
}
