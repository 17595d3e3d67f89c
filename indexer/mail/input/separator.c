/*
 * indexer/mail/input/separator.c - where one message of an mbox ends
 */
#include "indexer/mail/input/separator.h"

#include "common/patch/pasted.h"
#include "indexer/mail/parse/date.h"
#include "indexer/mail/parse/part.h"

#define HEADER_BYTES ((gsize)64 << 10)
#define BOUNDARY_REACH ((gsize)2 << 20)
#define MAX_SEPARATOR_BYTES 400

static Span
take_sender(Span *line)
{
	*line = span_from(*line, strlen("From "));

	/* The sender of a bounce is empty. */
	return span_starts(*line, " ") ? span_head(*line, 0) :
					 span_take_word(line);
}

Separator
separator_parse(Span text)
{
	static const char *const exporters[] = {
		"nobody", "MAILER-DAEMON", "-", "???@???", "MAILER_DAEMON", NULL
	};
	static const char *const days[] = { "Mon", "Tue", "Wed", "Thu",
					    "Fri", "Sat", "Sun", NULL };
	Span line = span_first_line(span_head(text, MAX_SEPARATOR_BYTES));
	Span sender = take_sender(&line), date = line;

	/* pipermail's sender is three words. */
	while (line.size && !span_is_any_nocase(span_take_word(&line), days))
		continue;
	return (Separator){
		.time = span_find(date, ":") ?
				mail_date_parse(line.size ? line : date) :
				0,
		.is_exact = !span_is_any_nocase(sender, exporters),
		.is_commit = span_ends(date, PATCH_SEPARATOR_END),
	};
}

/* "From ann@example.org" alone, or with the time that stands for none. */
static gboolean
is_undated(Span line)
{
	Span sender = take_sender(&line);

	return span_ends(span_trim(line), " 1970") ||
	       span_ends(span_trim(line), " 1969") ||
	       (!span_trim(line).size &&
		(sender.size <= 1 || span_find(sender, "@") ||
		 span_is(sender, "MAILER-DAEMON")));
}

/* "text" begins with "From ", after the byte "before". */
static gboolean
is_separator(Span text, char before, gboolean of_commits)
{
	Span rest = span_head(text, HEADER_BYTES);
	Span line = span_take_line(&rest);

	if (byte_in(before, "> \t") || line.size > MAX_SEPARATOR_BYTES)
		return FALSE;

	Separator separator = separator_parse(line);

	if (separator.is_commit ? !of_commits :
				  !separator.time && !is_undated(line))
		return FALSE;
	if (!span_first_line(rest).size || span_starts(rest, "From "))
		return FALSE;

	Headers headers = headers_of_message(rest);
	int fields = headers_count_essential(&headers);

	/* A message that lacks its last line end leaves one in mid-line. */
	if (before != '\n')
		return fields >= 3 && headers.fields[FIELD_MESSAGE_ID].size;
	return fields >= (separator.time ? 1 : 2);
}

/* Where Content-Length says that the message ends, if it does; otherwise 0. */
static gsize
declared_end(Window *window, gsize body, Span field, gsize limit)
{
	guint length;

	if (!span_take_number(&field, &length) || field.size || length > limit)
		return 0;

	Span all = window_peek(window, body + length + HEADER_BYTES);
	Span next = span_trim_start(span_from(all, body + length));

	if (all.size < body + length ||
	    (!next.size && all.size > body + length + 8))
		return 0;
	if (next.size &&
	    !(span_starts(next, "From ") && is_separator(next, '\n', FALSE)))
		return 0;
	return next.data - all.data;
}

/*
 * If the offset is within a part of this multipart, as an attached mbox is,
 * returns that of the next boundary; otherwise 0. The boundary may never be
 * closed, and the next message may use the same one; but then its header names
 * it first. The multipart is known to be open at "open_at".
 */
static gsize
end_of_part(Window *window, gsize open_at, gsize offset, const char *boundary)
{
	g_autofree char *opening = g_strconcat("\n--", boundary, NULL);
	g_autofree char *closing = g_strconcat(opening, "--", NULL);
	g_autofree char *named = g_strconcat("=", boundary, NULL);
	g_autofree char *quoted = g_strconcat("\"", boundary, NULL);
	Span all = window_peek(window, offset);

	if (span_find(span_from(span_head(all, offset), open_at), closing))
		return 0;
	all = window_peek(window, offset + BOUNDARY_REACH);

	Span rest = span_head(span_from(all, offset), BOUNDARY_REACH);
	const char *next = span_find(rest, opening);

	if (!next || span_has_any(span_between(rest.data, next),
				  (const char *[]){ named, quoted, NULL }))
		return 0;
	rest = span_trim(span_first_line(
		span_between(next + strlen(opening), span_end(rest))));
	return !rest.size || span_is(rest, "--") ? next - all.data : 0;
}

gsize
separator_find(Window *window, gboolean of_commits, gsize limit)
{
	Span all = window_peek(window, HEADER_BYTES);
	Headers headers = headers_of_message(span_head(all, HEADER_BYTES));
	g_auto(Part) part = { 0 };
	gsize offset = MAX(headers.body.data - all.data, 1), open_at = 0;

	if (span_starts_nocase(headers.fields[FIELD_CONTENT_TYPE],
			       "multipart/"))
		part = part_describe(&headers, "text/plain");

	gsize end = declared_end(window, offset,
				 headers.fields[FIELD_CONTENT_LENGTH], limit);

	while (!end && offset <= limit) {
		all = window_peek(window, offset + HEADER_BYTES);

		const char *found = span_find(span_from(all, offset), "From ");

		if (!found && all.size < offset + HEADER_BYTES)
			return all.size;
		if (!found) {
			offset = all.size - strlen("From");
			continue;
		}
		offset = found - all.data;
		all = window_peek(window, offset + HEADER_BYTES);
		if (!is_separator(span_from(all, offset), all.data[offset - 1],
				  of_commits)) {
			offset++;
			continue;
		}
		open_at = part.boundary ? end_of_part(window, open_at, offset,
						      part.boundary) :
					  0;
		if (!open_at)
			return offset;
		offset = open_at;
	}
	return end ? end : offset;
}
