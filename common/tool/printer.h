/*
 * common/tool/printer.h - output for people
 *
 * On a terminal, text is coloured, paged and cleared of control characters.
 * Anywhere else the exact bytes are written.
 */
#pragma once

#include "common/tool/tool.h"

typedef enum {
	STYLE_PLAIN,
	STYLE_HEADING,
	STYLE_FAINT,
	STYLE_PATH,
	STYLE_LINE_NUMBER,
	STYLE_ID, /* a commit or a message */
	STYLE_MATCH,
	STYLE_HUNK,
	STYLE_ADDED,
	STYLE_REMOVED,
} Style;

/* For a printer that would have to work to find the styles. */
gboolean printer_has_color(const Printer *out);

void print_bytes(Printer *out, Style style, const char *bytes, gsize size);
void print_format(Printer *out, Style style, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* A string member of "object"; nothing if it is absent or null. */
void print_field(Printer *out, Style style, const json_t *object,
		 const char *key);

gboolean printer_is_terminal(const Printer *out);

/* A remark such as "more with --offset 100", kept off standard output. */
void print_aside(Printer *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * Any value as indented "name: value" lines. A number whose name ends in
 * "bytes" is shown as a size.
 */
void print_outline(Printer *out, const json_t *value);

/* For front ends. "color" is auto, always or never. */
Printer *printer_open(const char *color, gboolean use_pager);

/* Waits for the pager, then writes the asides to standard error. */
void printer_close(Printer *out);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Printer, printer_close)
