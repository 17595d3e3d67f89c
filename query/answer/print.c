#include "query/answer/print.h"

void
print_day(Printer *out, const json_t *object, const char *key)
{
	const char *time = json_get_text(object, key);

	print_format(out, STYLE_FAINT, "%.10s", time ? time : "");
}

void
print_names(Printer *out, Style style, const json_t *names)
{
	const json_t *name;
	gsize i;

	json_array_foreach(names, i, name)
		print_format(out, style, "%s%s", i > 0 ? ", " : "",
			     json_string_value(name));
}

void
print_indented(Printer *out, Style style, const char *indent, const char *text)
{
	for (Span rest = span_of(text ? text : ""); rest.size > 0;) {
		Span line = span_take_line(&rest);

		print_format(out, style, "%s%.*s", line.size ? indent : "",
			     (int)line.size, line.data);
		print_format(out, STYLE_PLAIN, "\n");
	}
}
