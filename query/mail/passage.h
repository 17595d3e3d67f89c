/*
 * query/mail/passage.h - the stretch of a text that shows why it was found
 */
#pragma once

#include <glib.h>

/*
 * At most "characters" of valid UTF-8 around "spot", which points into it.
 * Prose is put on one line, and the lines of a diff stay as they are. An
 * ellipsis marks each end that is cut. The caller frees it.
 */
char *passage_around(const char *text, const char *spot, guint characters);
