/*
 * common/resource.h - files of schema/ and data/ that are built in
 *
 * The Makefile's RESOURCES says which.
 */
#pragma once

#include <stddef.h>

typedef struct {
	const char *path; /* from the project's root; NULL ends the table */
	const char *data; /* with a NUL after the last byte */
	size_t size;
	const char *digest; /* the SHA-256 of the data, in hexadecimal */
} Resource;

/* Sorted by path. */
extern const Resource resources[];

/* The file must be one that is built in. */
const Resource *resource_find(const char *path);
