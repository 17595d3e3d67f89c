/*
 * common/log/log.c - JSON lines on standard error and in the audit log
 */
#include "common/log/log.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/config/config.h"
#include "common/error.h"
#include "common/json/write.h"
#include "common/text/utf8.h"

#define MAX_TYPED_CHARS 10000
#define MAX_TYPED_ITEMS 100

static const char *const level_names[] = { "error", "warn", "info", "debug" };

static _Atomic LogLevel threshold = LOG_LEVEL_INFO;
static _Atomic guint64 lost_lines;

typedef struct {
	char *path;
	int fd; /* the number never changes, so writing threads need no lock */
} AuditLog;

static GMutex audit_lock;
static GQueue audit_logs;

static gboolean
read_level(GError **error)
{
	const char *name = config_text("ANNALS_LOG_LEVEL");

	for (gsize i = 0; i < G_N_ELEMENTS(level_names); i++) {
		if (g_ascii_strcasecmp(name, level_names[i]) == 0) {
			threshold = (LogLevel)i;
			return TRUE;
		}
	}
	return fail(
		error, ANNALS_ERROR_INVALID,
		"invalid ANNALS_LOG_LEVEL \"%s\": must be error, warn, info or debug",
		name);
}

/* Returns its descriptor, or -1. */
static int
open_audit_log(const char *path, GError **error)
{
	int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0 ||
	    (S_ISREG(status.st_mode) && fchmod(fd, 0600) != 0)) {
		int why = errno;

		if (fd >= 0)
			close(fd);
		g_set_error(error, ANNALS_ERROR, ANNALS_ERROR_SYSTEM,
			    "could not open ANNALS_AUDIT_LOG \"%s\": %s", path,
			    g_strerror(why));
		return -1;
	}
	return fd;
}

/* The same, but each is opened only once. */
static int
find_audit_log(const char *path, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&audit_lock);

	for (GList *link = audit_logs.head; link; link = link->next) {
		const AuditLog *log = link->data;

		if (g_str_equal(log->path, path))
			return log->fd;
	}

	int fd = open_audit_log(path, error);
	if (fd >= 0) {
		AuditLog log = { g_strdup(path), fd };

		g_queue_push_tail(&audit_logs, g_memdup2(&log, sizeof log));
	}
	return fd;
}

/* One that fails does not keep the others from being reopened. */
static gboolean
reopen_audit_logs(GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&audit_lock);
	gboolean reopened = TRUE;

	for (GList *link = audit_logs.head; link; link = link->next) {
		const AuditLog *log = link->data;
		int fd = open_audit_log(log->path, reopened ? error : NULL);

		reopened = reopened && fd >= 0;
		if (fd >= 0) {
			dup3(fd, log->fd, O_CLOEXEC);
			close(fd);
		}
	}
	return reopened;
}

gboolean
log_open_audit(const char *path, GError **error)
{
	return !path || find_audit_log(path, error) >= 0;
}

gboolean
log_open(GError **error)
{
	return read_level(error) && reopen_audit_logs(error) &&
	       log_open_audit(config_text("ANNALS_AUDIT_LOG"), error);
}

guint64
log_lost_lines(void)
{
	return lost_lines;
}

static json_t *
new_entry(const char *level, const char *event, json_t *fields)
{
	json_t *entry = json_object();

	json_put_time(entry, "time", g_get_real_time() / G_USEC_PER_SEC);
	if (level)
		json_put_text(entry, "level", level);
	json_put_text(entry, "event", event);
	json_object_update(entry, fields);
	return entry;
}

/* Whoever holds the other end of a full pipe must not stop the server. */
static void
write_entry(int fd, const json_t *entry)
{
	g_autoptr(GString) line = g_string_sized_new(256);
	struct pollfd writable = { .fd = fd, .events = POLLOUT };

	json_write(line, entry, JSON_REPAIRED);
	g_string_append_c(line, '\n');
	if (poll(&writable, 1, 0) != 1 ||
	    write(fd, line->str, line->len) != (gssize)line->len)
		lost_lines++;
}

void
log_event(LogLevel level, const char *event, json_t *fields)
{
	if (level <= threshold) {
		g_autoptr(json_t) entry =
			new_entry(level_names[level], event, fields);

		write_entry(STDERR_FILENO, entry);
	}
	json_decref(fields);
}

void
log_failure(LogLevel level, const char *event, const GError *failure)
{
	log_event(level, event,
		  json_pack("{s:o}", "error", json_text(failure->message)));
}

/* A copy with long strings and arrays cut short. */
static json_t *
abridge(json_t *value)
{
	const char *key;
	json_t *copy, *item;

	if (json_is_string(value)) {
		const char *text = json_string_value(value);

		return json_stringn_nocheck(
			text, utf8_prefix_chars(text, json_string_length(value),
						MAX_TYPED_CHARS));
	}
	if (json_is_array(value)) {
		copy = json_array();
		for (gsize i = 0;
		     i < MIN(json_array_size(value), MAX_TYPED_ITEMS); i++)
			json_array_append_new(
				copy, abridge(json_array_get(value, i)));
		return copy;
	}
	if (!json_is_object(value))
		return json_incref(value);
	copy = json_object();
	json_object_foreach(value, key, item)
		json_put(copy, key, abridge(item));
	return copy;
}

static void
write_audit(const char *path, const char *event, json_t *fields,
	    json_t *details)
{
	int fd = find_audit_log(path, NULL);
	g_autoptr(json_t) entry = new_entry(NULL, event, fields);

	json_object_update(entry, details);
	if (fd >= 0)
		write_entry(fd, entry);
	else
		lost_lines++;
}

void
log_audit(const char *audit_path, const char *event, json_t *fields)
{
	if (audit_path)
		write_audit(audit_path, event, fields, NULL);
	json_decref(fields);
}

void
log_request(const char *audit_path, const char *event, json_t *fields,
	    json_t *typed)
{
	gboolean debug = threshold == LOG_LEVEL_DEBUG;
	g_autoptr(json_t) details = debug || audit_path ? abridge(typed) : NULL;

	if (audit_path)
		write_audit(audit_path, event, fields, details);
	if (debug)
		json_object_update(fields, details);
	log_event(LOG_LEVEL_INFO, event, fields);
	json_decref(typed);
}
