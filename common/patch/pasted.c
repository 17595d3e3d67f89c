#include "common/patch/pasted.h"

gboolean
line_is_scissors(Span line)
{
	static const char *const marks[] = { "->8",  "- >8", ">8-",
					     ">8 -", "-8<",  "- 8<",
					     "8<-",  "8< -", NULL };
	gsize dashes = 0;

	for (gsize i = 0; i < line.size; i++)
		dashes += line.data[i] == '-';
	return 4 * dashes >= line.size && !span_starts(line, "> ") &&
	       span_has_any(line, marks);
}

gboolean
line_is_patch_separator(Span line)
{
	span_take(&line, ">");
	return span_starts(line, "From ") &&
	       span_ends(line, PATCH_SEPARATOR_END);
}

gboolean
line_is_commit_field(Span line)
{
	static const char *const starts[] = { "From: ", "Subject: ", "Date: ",
					      NULL };

	return span_starts_any_nocase(line, starts);
}
