/*
 * query/tools/why/why.h - the parts of the why tool
 */
#pragma once

#include "query/tools/shared/target.h"

/* Where a line of code is cut that is only shown to be recognised. */
#define MAX_ECHOED_CHARS 200

/* fit.c: drops what says the least, and counts that in "omitted". */
void origin_fit(json_t *origin);

/* print.c */
void why_print(Printer *out, const json_t *args, const json_t *result);
