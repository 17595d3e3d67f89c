/*
 * The input is a raw message, header and all. Whatever is made of it must be
 * fit to store, and as indexer/mail/parse/message.h describes it.
 */
#include "indexer/mail/parse/message.h"
#include "common/profile.h"
#include "tests/fuzz/fuzz.h"

static void
check_text(const char *text, gsize size)
{
	g_assert_cmpuint(strlen(text), ==, size);
	g_assert_true(is_storable(span_of(text)));
}

static void
check_headers(const MailMessage *message)
{
	g_assert_true(is_storable(span_of(message->message_id)));
	g_assert_true(is_storable(span_of(message->from_name)));
	g_assert_true(is_storable(span_of(message->subject)));
	g_assert_true(is_storable(span_of(message->subject_key)));
	g_assert_true(is_storable_or_null(message->from_address));
	g_assert_true(is_storable_or_null(message->list_id));
	g_assert_true(is_storable_or_null(message->archive_url));
	g_assert_cmpstr(message->message_id, !=, "");
	g_assert_cmpstr(message->from_name, !=, "");
	g_assert_null(strchr(message->subject, '\n'));
}

static void
check_references(const MailMessage *message)
{
	for (GStrv id = message->references; *id; id++) {
		g_assert_true(is_storable(span_of(*id)));
		g_assert_cmpstr(*id, !=, message->message_id);
		g_assert_false(
			g_strv_contains((const char *const *)id + 1, *id));
	}
}

static void
check_chunks(const MailMessage *message)
{
	g_assert_cmpuint(message->chunks->len, >, 0);
	for (guint i = 0; i < message->chunks->len; i++) {
		MailChunk chunk = g_array_index(message->chunks, MailChunk, i);

		g_assert_cmpuint((gsize)chunk.offset + chunk.length, <=,
				 message->body_clean_size);
		g_assert_true(is_storable((Span){
			message->body_clean + chunk.offset, chunk.length }));
	}
}

static void
check_patch(const MailMessage *message, const MailPatch *patch)
{
	check_text(patch->content, patch->size);
	g_assert_true(is_storable_or_null(patch->version));
	for (GStrv path = patch->paths; *path; path++)
		g_assert_true(is_storable(span_of(*path)));
	if (patch->body_offset >= 0)
		g_assert_true(span_starts(
			span_from(span_of(message->body), patch->body_offset),
			patch->content));
}

static void
check_filename(GHashTable *seen, char *filename)
{
	g_assert_true(is_storable(span_of(filename)));
	g_assert_true(g_hash_table_add(seen, filename));
}

static void
check_files(const MailMessage *message)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < message->patches->len; i++) {
		const MailPatch *patch = message->patches->pdata[i];

		check_filename(seen, patch->filename);
		check_patch(message, patch);
	}
	for (guint i = 0; i < message->attachments->len; i++) {
		const MailAttachment *file = message->attachments->pdata[i];

		check_filename(seen, file->filename);
		g_assert_true(is_storable(span_of(file->content_type)));
		if (file->text)
			check_text(file->text, file->size);
	}
}

void
fuzz_target(Span input)
{
	static MailRules *rules;

	if (!rules)
		rules = mail_rules_new(profile_get("postgresql", NULL));

	g_autofree char *id = mail_message_id(input.data, input.size);
	g_autoptr(MailMessage) message =
		mail_parse(rules, input.data, input.size, 0, NULL);

	g_assert_true(is_storable(span_of(id)));
	if (!message)
		return;
	g_assert_cmpstr(message->message_id, ==, id);
	check_headers(message);
	check_references(message);
	check_text(message->body, message->body_size);
	check_text(message->body_clean, message->body_clean_size);
	check_chunks(message);
	check_files(message);
	for (guint i = 0; i < message->anchors->len; i++)
		g_assert_true(is_storable(span_of(
			g_array_index(message->anchors, MailAnchor, i).value)));
	for (guint i = 0; i < message->warnings->len; i++)
		g_assert_true(
			is_storable(span_of(message->warnings->pdata[i])));
}
