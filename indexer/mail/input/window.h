/*
 * indexer/mail/input/window.h - a file's unread bytes, as far as asked for
 *
 * The file may be a pipe, and may be compressed. One that was saved as UTF-16,
 * or with bare CRs for line ends, reads as UTF-8 with LFs.
 */
#pragma once

#include "common/span.h"

typedef struct Window Window;

/* Never fails; see window_problem(). */
Window *window_open(const char *path);
void window_close(Window *window);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Window, window_close)

/*
 * At least "size" bytes, unless the file ends first. The result is valid until
 * a call that asks for more.
 */
Span window_peek(Window *window, gsize size);
void window_skip(Window *window, gsize size);

/* The number of the line that the unread bytes begin on. */
gsize window_line(const Window *window);

/* Why reading stopped before the file's end, or NULL. */
const char *window_problem(const Window *window);
