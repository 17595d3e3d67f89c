/*
 * indexer/mail/parse/posted.c - a patch's bytes, as they were posted
 */
#include "indexer/mail/parse/posted.h"

#include "common/mail/redact.h"
#include "common/patch/header.h"
#include "common/text/utf8.h"

static GString *
without_final_crs(Span text)
{
	GString *out = g_string_sized_new(text.size);

	while (text.size) {
		Span line = span_take_line(&text);

		g_string_append_len(out, line.data, (gssize)line.size);
		g_string_append_c(out, '\n');
	}
	return out;
}

GString *
posted_bytes(Span bytes, const GString *converted)
{
	span_take(&bytes, UTF8_BOM);
	if (span_compare(bytes, span_of_string(converted)) == 0 ||
	    memchr(bytes.data, '\0', bytes.size))
		return NULL;

	const char *hunk = span_find(bytes, "\n@@ -");

	if (!hunk && !(hunk = span_find(bytes, "\n" CONTEXT_HUNK_RULE)))
		return NULL;

	/* The line before the first hunk is diff's own, and had no CR. */
	return hunk > bytes.data && hunk[-1] == '\r' ?
		       without_final_crs(bytes) :
		       g_string_new_len(bytes.data, (gssize)bytes.size);
}

static gsize
count_of(Span text, const char *wanted)
{
	gsize count = 0;

	for (const char *at; (at = span_find(text, wanted)); count++)
		text = span_between(at + 1, span_end(text));
	return count;
}

void
posted_keep(MailPatch *patch, Span bytes)
{
	Span content = { patch->content, patch->size };

	/* In some charsets, an address shows only once it is converted. */
	if (span_compare(bytes, content) != 0 &&
	    count_of(span_trim_end(bytes), "\n") ==
		    count_of(span_trim_end(content), "\n") &&
	    redacted_count(bytes) >= redacted_count(content))
		patch->bytes = span_dup(bytes);
}
