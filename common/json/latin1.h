/*
 * common/json/latin1.h - undoing JSON_LATIN1 of common/json/write.h
 */
#pragma once

#include "common/json/fields.h"

/* A copy in whose strings and keys each character is again one byte. */
json_t *json_from_latin1(json_t *value);
