/*
 * indexer/mail/input/window.c - a file's unread bytes, as far as asked for
 */
#include "indexer/mail/input/window.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "indexer/mail/parse/charset.h"
#include "indexer/mail/parse/message.h"
#include "indexer/mail/parse/unpack.h"

#define BLOCK_BYTES 65536

struct Window {
	int fd;
	struct archive *reader; /* NULL once nothing more can be read */
	GString *buffer;
	gsize skipped; /* of the buffer */
	gsize line;
	gboolean has_bare_crs;
	char *problem;
};

static void
stop(Window *window, gboolean has_failed)
{
	const char *why = archive_error_string(window->reader);

	if (has_failed)
		window->problem = g_strdup(why ? why : "it is damaged");
	g_clear_pointer(&window->reader, archive_read_free);
}

static void
replace_crs(GString *buffer, gsize start)
{
	for (gsize i = start; i < buffer->len; i++)
		if (buffer->str[i] == '\r')
			buffer->str[i] = '\n';
}

static void
read_block(Window *window)
{
	gsize start = window->buffer->len;
	const void *block;
	size_t size;
	la_int64_t offset;
	int status =
		archive_read_data_block(window->reader, &block, &size, &offset);

	if (status != ARCHIVE_OK) {
		stop(window, status != ARCHIVE_EOF);
		return;
	}
	g_string_append_len(window->buffer, block, (gssize)size);
	if (window->has_bare_crs)
		replace_crs(window->buffer, start);
}

/* Only editors write such files, so they are small enough to hold whole. */
static void
convert_wide(Window *window)
{
	GString *text = g_string_new(NULL);

	charset_append(text, window_peek(window, MAIL_MAX_BYTES), NULL);
	g_string_free(window->buffer, TRUE);
	window->buffer = text;
	if (window->reader) {
		stop(window, FALSE);
		window->problem = g_strdup("it is too large for UTF-16 text");
	}
}

Window *
window_open(const char *path)
{
	Window *window = g_new0(Window, 1);
	struct archive_entry *entry;

	window->buffer = g_string_new(NULL);
	window->line = 1;
	window->fd = open(path, O_RDONLY | O_CLOEXEC);
	if (window->fd < 0) {
		window->problem = g_strdup(g_strerror(errno));
		return window;
	}
	window->reader = unpack_reader_new();

	int status =
		archive_read_open_fd(window->reader, window->fd, BLOCK_BYTES);

	if (status == ARCHIVE_OK)
		status = archive_read_next_header(window->reader, &entry);
	if (status != ARCHIVE_OK)
		stop(window, status != ARCHIVE_EOF);

	Span head = window_peek(window, BLOCK_BYTES);

	if (charset_is_wide(span_head(head, 4), NULL)) {
		convert_wide(window);
	} else if (!span_find(head, "\n")) {
		window->has_bare_crs = TRUE;
		replace_crs(window->buffer, 0);
	}
	return window;
}

void
window_close(Window *window)
{
	archive_read_free(window->reader);
	if (window->fd >= 0)
		close(window->fd);
	g_string_free(window->buffer, TRUE);
	g_free(window->problem);
	g_free(window);
}

Span
window_peek(Window *window, gsize size)
{
	GString *buffer = window->buffer;

	while (window->reader && buffer->len - window->skipped < size) {
		/* Moving only once half is unused keeps the time linear. */
		if (window->skipped > buffer->len / 2) {
			g_string_erase(buffer, 0, (gssize)window->skipped);
			window->skipped = 0;
		}
		read_block(window);
	}
	return span_from(span_of_string(buffer), window->skipped);
}

void
window_skip(Window *window, gsize size)
{
	const char *p = window->buffer->str + window->skipped, *end = p + size;

	for (; (p = memchr(p, '\n', end - p)); p++)
		window->line++;
	window->skipped += size;
}

gsize
window_line(const Window *window)
{
	return window->line;
}

const char *
window_problem(const Window *window)
{
	return window->problem;
}
