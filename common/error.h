/*
 * common/error.h - the errors that modules return
 *
 * A message's first line is lower case, names the object and quotes the
 * user's value. A second line, "hint: " and a sentence, says what to do.
 * Only a front end prints one.
 */
#pragma once

#include <glib.h>

#define ANNALS_ERROR (annals_error_quark())

typedef enum {
	ANNALS_ERROR_USAGE,	  /* a wrong command line: exit status 2 */
	ANNALS_ERROR_INVALID,	  /* input that cannot be used */
	ANNALS_ERROR_NOT_FOUND,	  /* no such revision, path or message */
	ANNALS_ERROR_LIMIT,	  /* past a stated limit or time budget */
	ANNALS_ERROR_CANCELLED,	  /* the caller gave up */
	ANNALS_ERROR_BUSY,	  /* another writer is at work */
	ANNALS_ERROR_DAMAGED,	  /* stored data does not decode */
	ANNALS_ERROR_DB,	  /* PostgreSQL refused a statement */
	ANNALS_ERROR_UNAVAILABLE, /* PostgreSQL cannot be reached */
	ANNALS_ERROR_SYSTEM,	  /* a file, process or library failed */
	ANNALS_ERROR_FORBIDDEN,	  /* the operator has not allowed it */
} AnnalsError;

GQuark annals_error_quark(void);

/* Sets *error and yields FALSE, for "return fail(error, ...)". */
#define fail(error, code, ...)                                                 \
	(g_set_error(error, ANNALS_ERROR, code, __VA_ARGS__), FALSE)

/* The same, for functions that return a pointer. */
#define fail_null(error, code, ...)                                            \
	(g_set_error(error, ANNALS_ERROR, code, __VA_ARGS__), NULL)
