/*
 * indexer/mail/parse/mime.c - a message's text and files, from its MIME parts
 *
 * This walks the tree of parts and decides what each is: the sender's text, a
 * forwarded message, or a file.
 */
#include "indexer/mail/parse/mime.h"

#include "indexer/mail/parse/charset.h"
#include "indexer/mail/parse/flowed.h"
#include "indexer/mail/parse/html.h"
#include "indexer/mail/parse/part.h"
#include "indexer/mail/parse/posted.h"
#include "indexer/mail/parse/transfer.h"

#define MAX_DEPTH 40

typedef struct {
	Files *files;
	GString *body;	    /* where text goes now */
	GString *forwarded; /* what follows the sender's own text */
	int depth;
	gboolean has_plain_text;

	/* In an alternative that was not chosen, only the files count. */
	gboolean is_muted;
} Walk;

static void walk_part(Walk *walk, const Headers *headers,
		      const char *default_type);

static void
start_paragraph(GString *body)
{
	while (body->len && !span_ends(span_of_string(body), "\n\n"))
		g_string_append_c(body, '\n');
}

/* Moves the files that are uuencoded in the text out of it. */
static void
append_without_files(Walk *walk, Span text)
{
	Span block, name;

	while (uuencoded_find(text, &block, &name)) {
		g_autoptr(GString) buffer = g_string_new(NULL);
		g_autofree char *filename = span_dup(name);

		g_string_append_len(walk->body, text.data,
				    block.data - text.data);
		files_add(walk->files,
			  &(File){ filename, "application/octet-stream", NULL,
				   transfer_decode(
					   GMIME_CONTENT_ENCODING_UUENCODE,
					   block, buffer) });
		text = span_between(span_end(block), span_end(text));
	}
	g_string_append_len(walk->body, text.data, (gssize)text.size);
}

/* An inline signature puts "- " before each line that begins with a dash. */
static void
unescape_dashes(GString *text)
{
	g_auto(GStrv) pieces = g_strsplit(text->str, "\n- -", 0);
	g_autofree char *joined = g_strjoinv("\n-", pieces);

	g_string_assign(text, joined);
}

/* Undoes what a mailer did to the lines of a part. */
static void
restore_lines(GString *text, const Part *part)
{
	if (span_starts(span_trim_start(span_of_string(text)),
			"-----BEGIN PGP SIGNED MESSAGE-----"))
		unescape_dashes(text);
	if (!part->is_flowed)
		return;

	g_autofree char *flowed = g_strdup(text->str);

	flowed_append(g_string_truncate(text, 0), span_of(flowed),
		      part->deletes_space);
}

static void
add_plain_text(Walk *walk, const Part *part, Span bytes)
{
	g_autoptr(GString) text = g_string_sized_new(bytes.size);

	charset_append(text, bytes, part->charset);
	if (!span_trim_start(span_of_string(text)).size)
		return;
	start_paragraph(walk->body);
	walk->has_plain_text = TRUE;

	g_autoptr(GString) posted = posted_bytes(bytes, text);

	if (posted) {
		restore_lines(posted, part);
		files_add_posted(walk->files, posted);
	}
	restore_lines(text, part);
	if (part->is_flowed)
		g_string_append(walk->body, text->str);
	else
		append_without_files(walk, span_of_string(text));
}

static void
add_html(Walk *walk, const Part *part, Span bytes)
{
	g_autoptr(GString) html = g_string_sized_new(bytes.size);
	g_autofree char *declared = html_declared_charset(bytes);

	charset_append(html, bytes, part->charset ? part->charset : declared);
	start_paragraph(walk->body);
	if (!html_append_text(walk->body, span_of_string(html)))
		files_warn(walk->files,
			   "the text ends where its HTML is nested too deeply");
}

static void
add_forwarded(Walk *walk, Span bytes)
{
	static const struct {
		const char *name;
		Field field;
	} shown[] = { { "From", FIELD_FROM },
		      { "Date", FIELD_DATE },
		      { "Subject", FIELD_SUBJECT } };
	Headers headers = headers_of_message(bytes);
	Walk inner = { .files = walk->files,
		       .body = walk->forwarded,
		       .forwarded = walk->forwarded,
		       .depth = walk->depth };

	start_paragraph(inner.body);
	g_string_append(inner.body,
			"---------- Forwarded message ----------\n");
	for (gsize i = 0; i < G_N_ELEMENTS(shown); i++) {
		g_autofree char *value =
			header_text(headers.fields[shown[i].field]);

		if (*value)
			g_string_append_printf(inner.body, "%s: %s\n",
					       shown[i].name, value);
	}
	walk_part(&inner, &headers, "text/plain");
}

static gboolean
is_type(const Part *part, const char *type)
{
	return g_str_equal(part->type, type);
}

/* Mailers name their text too: quilt as a patch, and others "msg.txt". */
static gboolean
is_message_text(const Walk *walk, const Part *part)
{
	if (walk->depth == 1)
		return TRUE;
	if (part->is_attached)
		return FALSE;
	return !part->filename ||
	       (!walk->body->len &&
		(g_str_has_prefix(part->filename, "msg") ||
		 g_str_has_prefix(part->filename, "message")));
}

/* Mailers take git's patch files for messages too. */
static gboolean
is_forwarded(const Part *part)
{
	return (is_type(part, "message/rfc822") ||
		is_type(part, "message/global")) &&
	       !(part->filename && g_str_has_suffix(part->filename, ".patch"));
}

static void
walk_leaf(Walk *walk, const Part *part, Span bytes)
{
	static const char *const plain[] = { "text/plain", "text/enriched",
					     "text/markdown", "application/pgp",
					     NULL };
	gboolean is_text =
		is_message_text(walk, part) && !file_has_binary_format(bytes);

	if (is_forwarded(part))
		add_forwarded(walk, bytes);
	else if (g_str_has_suffix(part->type, "-signature") ||
		 (is_text && walk->is_muted &&
		  (g_strv_contains(plain, part->type) ||
		   is_type(part, "text/html"))))
		return;
	else if (is_text && g_strv_contains(plain, part->type))
		add_plain_text(walk, part, bytes);
	else if (is_text && is_type(part, "text/html") && !walk->has_plain_text)
		add_html(walk, part, bytes);
	else
		files_add(walk->files, &(File){ part->filename, part->type,
						part->charset, bytes });
}

static gboolean
is_plain(const Headers *headers)
{
	Span type = headers->fields[FIELD_CONTENT_TYPE];

	return !type.size || span_starts_nocase(type, "text/plain");
}

/* The text is that of the first branch to have any, plain ones first. */
static void
walk_alternatives(Walk *walk, const GArray *children)
{
	gboolean was_muted = walk->is_muted;
	gsize size_before = walk->body->len;

	for (int pass = 0; pass < 2; pass++) {
		for (guint i = 0; i < children->len; i++) {
			Headers child = headers_of_part(
				g_array_index(children, Span, i));

			if (is_plain(&child) != (pass == 0))
				continue;
			walk_part(walk, &child, "text/plain");
			walk->is_muted |= walk->body->len > size_before;
		}
	}
	walk->is_muted = was_muted;
}

static void
walk_multipart(Walk *walk, const Part *part, Span bytes)
{
	g_autoptr(GArray) children = part_split(bytes, part->boundary);

	if (!children->len) {
		add_plain_text(walk, part, bytes);
	} else if (is_type(part, "multipart/alternative")) {
		walk_alternatives(walk, children);
	} else {
		for (guint i = 0; i < children->len; i++) {
			Headers child = headers_of_part(
				g_array_index(children, Span, i));

			walk_part(walk, &child,
				  is_type(part, "multipart/digest") ?
					  "message/rfc822" :
					  "text/plain");
		}
	}
}

static void
walk_part(Walk *walk, const Headers *headers, const char *default_type)
{
	g_auto(Part) part = part_describe(headers, default_type);
	g_autoptr(GString) buffer = g_string_new(NULL);
	gboolean is_multipart = g_str_has_prefix(part.type, "multipart/");
	Span bytes = transfer_decode(part.encoding, headers->body, buffer);

	/* A multipart may not be encoded, so its label is usually wrong. */
	if (is_multipart && part.boundary &&
	    span_find(headers->body, part.boundary))
		bytes = headers->body;
	if (++walk->depth > MAX_DEPTH) {
		files_warn(walk->files,
			   "parts nested more than %d deep are kept as text",
			   MAX_DEPTH);
		add_plain_text(walk, &part, bytes);
	} else if (is_multipart) {
		walk_multipart(walk, &part, bytes);
	} else {
		walk_leaf(walk, &part, bytes);
	}
	walk->depth--;
}

GString *
mime_read(const Headers *headers, Files *files)
{
	g_autoptr(GString) forwarded = g_string_new(NULL);
	Walk walk = { .files = files,
		      .body = g_string_new(NULL),
		      .forwarded = forwarded };

	walk_part(&walk, headers, "text/plain");
	if (forwarded->len) {
		start_paragraph(walk.body);
		g_string_append(walk.body, forwarded->str);
	}
	return walk.body;
}
