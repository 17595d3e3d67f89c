/*
 * query/am/controls.h - characters that could hide a change from its reader
 */
#pragma once

#include "common/span.h"

/*
 * The first that moves a terminal's cursor, reorders text or cannot be seen; or
 * NULL. Bytes that are no UTF-8 are passed over.
 */
const char *control_find(Span text);
