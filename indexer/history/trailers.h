/*
 * indexer/history/trailers.h - the "Key: value" lines of a commit message
 */
#pragma once

#include "common/json/fields.h"

/*
 * Returns an object with an array of values for each known key, spelt one way.
 * Unlike git, it looks at every line after the subject: older commits mix
 * these lines with prose. Lists of people are split, and lose their addresses.
 */
json_t *trailers_parse(const char *utf8_message);
