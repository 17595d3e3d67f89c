/*
 * common/text/saved.h - how an operator's editor saved a file
 */
#pragma once

#include "common/span.h"

/*
 * Fails for a line that an editor saved in a way that would be misread. The
 * error does not quote it.
 */
gboolean saved_check_line(Span line, GError **error);
