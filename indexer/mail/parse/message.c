/*
 * indexer/mail/parse/message.c - the steps of parsing, in order
 */
#include "indexer/mail/parse/message.h"

#include "common/error.h"
#include "common/mail/redact.h"
#include "common/text/utf8.h"
#include "indexer/mail/parse/anchors.h"
#include "indexer/mail/parse/chunks.h"
#include "indexer/mail/parse/clean.h"
#include "indexer/mail/parse/date.h"
#include "indexer/mail/parse/diffs.h"
#include "indexer/mail/parse/ids.h"
#include "indexer/mail/parse/lineage.h"
#include "indexer/mail/parse/mime.h"
#include "indexer/mail/parse/sender.h"
#include "indexer/mail/parse/subject.h"

#define MAX_SUBJECT_BYTES 1000
#define MAX_URL_BYTES 1000

static void
patch_free(gpointer data)
{
	MailPatch *patch = data;

	g_free(patch->filename);
	g_free(patch->version);
	g_strfreev(patch->paths);
	g_free(patch->content);
	g_strfreev(patch->originals);
	g_free(patch->bytes);
	g_free(patch);
}

static void
attachment_free(gpointer data)
{
	MailAttachment *attachment = data;

	g_free(attachment->filename);
	g_free(attachment->content_type);
	g_free(attachment->text);
	g_free(attachment);
}

static MailMessage *
message_new(void)
{
	MailMessage *message = g_new0(MailMessage, 1);

	message->chunks = g_array_new(FALSE, FALSE, sizeof(MailChunk));
	message->patches = g_ptr_array_new_with_free_func(patch_free);
	message->attachments = g_ptr_array_new_with_free_func(attachment_free);
	message->warnings = g_ptr_array_new_with_free_func(g_free);
	return message;
}

void
mail_message_free(MailMessage *message)
{
	if (!message)
		return;
	g_free(message->message_id);
	g_free(message->from_name);
	g_free(message->from_address);
	g_free(message->subject);
	g_free(message->subject_key);
	g_free(message->subject_version);
	g_free(message->change_id);
	g_strfreev(message->supersedes);
	g_strfreev(message->based_on);
	g_strfreev(message->references);
	g_free(message->list_id);
	g_free(message->archive_url);
	g_free(message->body);
	g_free(message->body_clean);
	g_strfreev(message->subject_originals);
	g_strfreev(message->body_originals);
	g_clear_pointer(&message->chunks, g_array_unref);
	g_clear_pointer(&message->patches, g_ptr_array_unref);
	g_clear_pointer(&message->attachments, g_ptr_array_unref);
	g_clear_pointer(&message->anchors, g_array_unref);
	g_clear_pointer(&message->warnings, g_ptr_array_unref);
	g_free(message);
}

/* What a field has in angle brackets, else all of it; NULL if that is none. */
static char *
bracketed_value(Span field)
{
	g_autofree char *text = header_text(span_head(field, MAX_URL_BYTES));
	const char *open = strchr(text, '<');
	const char *start = open ? open + 1 : text;
	GString *value = g_string_new_len(start, (gssize)strcspn(start, ">"));

	/* An archive's URL may hold the list's address, and needs it. */
	g_string_replace(value, " ", "", 0);
	g_string_replace(value, "@", "%40", 0);
	return g_string_free(value, value->len == 0);
}

static void
read_headers(const MailRules *rules, const Headers *headers,
	     MailMessage *message)
{
	sender_parse(rules, headers, message);

	g_autofree char *subject = header_text(headers->fields[FIELD_SUBJECT]);
	char *text = redact_string(rules->id_urls, g_strdup(subject));

	message->subject_originals =
		redacted_originals(span_of(text), span_of(subject));
	text[utf8_prefix_bytes(text, strlen(text), MAX_SUBJECT_BYTES)] = '\0';
	message->subject = text;
	message->list_id = bracketed_value(headers->fields[FIELD_LIST_ID]);
	message->archive_url =
		bracketed_value(headers->fields[FIELD_ARCHIVED_AT]);
	if (message->archive_url &&
	    !g_str_has_prefix(message->archive_url, "http"))
		g_clear_pointer(&message->archive_url, g_free);
}

/* Whether git format-patch --interdiff wrote the text that leads to a diff. */
static gboolean
introduces_interdiff(Span text)
{
	text = span_trim_end(text);

	const char *newline = memrchr(text.data, '\n', text.size);
	Span line = newline ? span_between(newline + 1, span_end(text)) : text;

	/*
	 * Below a patch's "---", the patch itself may follow without a break.
	 */
	return span_starts(line, "Interdiff") && span_ends(line, ":") &&
	       !span_find(text, "\n---\n");
}

static gboolean
is_cover_letter(const MailMessage *message)
{
	return !message->is_reply && message->subject_part == 0 &&
	       message->subject_total > 0;
}

/* A diff in a cover letter sums the series up, or shows what is new in it. */
static void
drop_cover_diffs(MailMessage *message)
{
	GPtrArray *patches = message->patches;
	const MailPatch *first = patches->len ? patches->pdata[0] : NULL;

	if (!first || first->body_offset < 0 || message->is_reply)
		return;
	if (!is_cover_letter(message) &&
	    !introduces_interdiff((Span){ message->body, first->body_offset }))
		return;
	while (patches->len &&
	       ((const MailPatch *)patches->pdata[0])->body_offset >= 0)
		g_ptr_array_remove_index(patches, 0);
}

/*
 * So does a diff that is attached to one, unless the parts themselves are. They
 * have numbers in their names, or are as many as the subject says.
 */
static gboolean
attaches_parts(const MailMessage *message)
{
	const GPtrArray *patches = message->patches;

	for (guint i = 0; i < patches->len; i++)
		if (((const MailPatch *)patches->pdata[i])->part >= 0)
			return TRUE;
	return patches->len >= (guint)message->subject_total;
}

static void
read_body(const MailRules *rules, const Headers *headers, MailMessage *message)
{
	g_autoptr(Files) files = files_new(rules, message);
	GString *body = mime_read(headers, files);

	if (is_cover_letter(message) && !attaches_parts(message))
		files_demote_patches(files);

	/* A reply is a posting only if it has patches attached. */
	if (!message->is_reply || message->patches->len > 0)
		lineage_parse(rules, headers, span_of_string(body), message);
	diffs_redact(rules, body, &message->body_originals);
	message->body_size = body->len;
	message->body = g_string_free(body, FALSE);
	files_add_inline(files);
	clean_body(message);
	chunks_split(message);
}

char *
mail_body_with_addresses(const MailRules *rules, const char *raw, gsize size)
{
	Headers headers = headers_of_message((Span){ raw, size });
	g_autoptr(MailMessage) message = message_new();
	g_autoptr(Files) files = files_new(rules, message);

	return g_string_free(mime_read(&headers, files), FALSE);
}

static void
lend_subject_version(MailMessage *message)
{
	for (guint i = 0; i < message->patches->len; i++) {
		MailPatch *patch = message->patches->pdata[i];

		if (!patch->version)
			patch->version = g_strdup(message->subject_version);
	}
}

MailMessage *
mail_parse(const MailRules *rules, const char *raw, gsize size,
	   gint64 arrived_at, GError **error)
{
	if (size > MAIL_MAX_BYTES)
		return fail_null(error, ANNALS_ERROR_LIMIT,
				 "the message is larger than %zu MiB",
				 MAIL_MAX_BYTES >> 20);

	Headers headers = headers_of_message((Span){ raw, size });

	if (!headers_count_essential(&headers))
		return fail_null(
			error, ANNALS_ERROR_INVALID,
			"the message has no From, Date, Subject or Message-ID");

	MailMessage *message = message_new();

	message->sent_at = mail_date_sent(&headers, arrived_at);
	ids_parse(&headers, (Span){ raw, size }, message);
	read_headers(rules, &headers, message);

	gboolean has_version = subject_parse(message);

	read_body(rules, &headers, message);
	drop_cover_diffs(message);

	/* A reply's subject gives the version of the patch that it answers. */
	if (has_version && !message->is_reply)
		lend_subject_version(message);
	anchors_find(rules, message);
	return message;
}
