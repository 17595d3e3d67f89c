/*
 * common/json/pack.h - a JSON value as bytes, between two of our own processes
 *
 * Unlike JSON text, this keeps strings of any bytes and tells 1.0 from 1, and
 * it is read about as fast as it is copied. It is no format to store, nor to
 * take from a stranger: it follows the machine, and nesting is not limited.
 */
#pragma once

#include "common/json/fields.h"

/* Appends to "out". The first byte is never zero. */
void json_pack_bytes(GString *out, const json_t *value);

/* A new value, or NULL if the bytes end before it does. */
json_t *json_unpack_bytes(const char *bytes, gsize size);
