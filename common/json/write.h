/*
 * common/json/write.h - JSON text, on one line
 *
 * Unlike jansson's own writer, this one accepts strings of any bytes, and is
 * fast enough for results of thousands of lines.
 */
#pragma once

#include "common/json/fields.h"

typedef enum {
	JSON_REPAIRED, /* bad bytes become U+FFFD */
	JSON_FILTERED, /* and the outbound filter applies: common/text/utf8.h */
	JSON_LATIN1,   /* each byte is the character of its number: lossless */
} JsonStrings;

/* These append to "out", and return whether a string had to be changed. */
gboolean json_write(GString *out, const json_t *value, JsonStrings strings);
gboolean json_write_string(GString *out, const char *bytes, gsize size,
			   JsonStrings strings);

/* The length of its text, as JSON_REPAIRED. */
gsize json_size(const json_t *value);
