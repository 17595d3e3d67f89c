/*
 * common/text/saved.c - how an operator's editor saved a file
 */
#include "common/text/saved.h"

#include "common/error.h"

gboolean
saved_check_line(Span line, GError **error)
{
	if (!g_utf8_validate_len(line.data, line.size, NULL))
		return fail(error, ANNALS_ERROR_INVALID,
			    "it is not UTF-8\nhint: Save the file as UTF-8.");
	if (span_find(span_trim(line), "\r"))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"it has a carriage return without a line feed\n"
			"hint: Save the file with Unix or Windows line ends.");
	return TRUE;
}
