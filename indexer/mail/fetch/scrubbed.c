#include "indexer/mail/fetch/scrubbed.h"

#include <gmime/gmime.h>

#include "common/error.h"
#include "common/text/path.h"
#include "indexer/mail/fetch/cache.h"
#include "indexer/mail/input/entry.h"
#include "indexer/mail/parse/headers.h"
#include "indexer/mail/store/screen.h"
#include "indexer/progress.h"

#define MAX_FAILURES_IN_A_ROW 3

/* The stubs are text that anyone can post. */
#define MAX_STUBS_PER_MESSAGE 200
#define MAX_STUB_LINE_BYTES 500

/* uuencode writes a line of 62 bytes for each 45. */
#define UU_LINE_BYTES 62
#define UU_LINE_HOLDS 45

typedef struct {
	const Fetch *fetch;
	GRegex *url_line;
	guint missing, failures_in_a_row;
	GError **outage;
} Restore;

typedef struct {
	char *name; /* unique within the message */
	char *path; /* from "attachments/" on */
} Stub;

static void
stub_clear(gpointer data)
{
	Stub *stub = data;

	g_free(stub->name);
	g_free(stub->path);
}

/*
 * A folder is named by a hash of its message's ID. This tells the stubs that a
 * reply quotes without quote marks.
 */
static gboolean
is_of_ancestor(const char *path, const Headers *headers)
{
	static const Field fields[] = { FIELD_IN_REPLY_TO, FIELD_REFERENCES };

	for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
		for (Span rest = headers->fields[fields[i]]; rest.size;) {
			Span id = span_take_word(&rest);
			g_autofree char *hash = g_compute_checksum_for_string(
				G_CHECKSUM_SHA1, id.data, (gssize)id.size);
			g_autofree char *folder =
				g_strdup_printf("/%.4s%s/", hash, hash + 36);

			if (strstr(path, folder))
				return TRUE;
		}
	}
	return FALSE;
}

static gboolean
has_name(const GArray *stubs, const char *name)
{
	for (guint i = 0; i < stubs->len; i++)
		if (g_str_equal(g_array_index(stubs, Stub, i).name, name))
			return TRUE;
	return FALSE;
}

/* "fields" are the stub's lines before its URL. Takes over "path". */
static void
add_stub(GArray *stubs, Span fields, char *path)
{
	Span first = span_first_line(fields);
	const char *colon = span_find(first, ":");
	Span name = span_trim(span_between(colon + 1, span_end(first)));
	Stub stub = { span_dup(name), path };

	/* An enclosed message has a sender in place of a name. */
	if (span_starts(first, "From:") || !*stub.name ||
	    g_str_equal(stub.name, "not available") ||
	    has_name(stubs, stub.name)) {
		g_free(stub.name);
		stub.name = g_strdup_printf("%u-%s", stubs->len + 1,
					    path_base_name(path));
	}
	g_array_append_val(stubs, stub);
}

/*
 * A stub is a sentence, some "Label: value" lines and a URL. The words are in
 * the list's language. One with only a URL is the text again, as HTML. Neither
 * that nor a signature is worth a request, as the parser would drop them.
 */
static GArray *
find_stubs(const Restore *restore, Span raw)
{
	GArray *stubs = g_array_new(FALSE, FALSE, sizeof(Stub));
	Headers headers = headers_of_message(raw);
	const char *start = NULL;

	g_array_set_clear_func(stubs, stub_clear);
	for (Span rest = headers.body;
	     rest.size && stubs->len < MAX_STUBS_PER_MESSAGE;) {
		Span line = span_take_line(&rest);
		g_autoptr(GMatchInfo) match = NULL;

		if (line.size > MAX_STUB_LINE_BYTES || !span_find(line, ":")) {
			start = NULL;
		} else if (!g_regex_match_full(restore->url_line, line.data,
					       (gssize)line.size, 0, 0, &match,
					       NULL)) {
			start = start ? start : line.data;
		} else if (start) {
			Span fields = span_between(start, line.data);
			g_autofree char *path = g_match_info_fetch(match, 1);

			if (!span_find(fields, "-signature\n") &&
			    !is_of_ancestor(path, &headers))
				add_stub(stubs, fields, g_steal_pointer(&path));
			start = NULL;
		}
	}
	return stubs;
}

static void
append_uuencoded(GString *message, const char *begin_line, Span bytes)
{
	GMimeEncoding encoder;

	if (span_last(span_of_string(message)) != '\n')
		g_string_append_c(message, '\n');
	g_string_append(message, begin_line);
	g_mime_encoding_init_encode(&encoder, GMIME_CONTENT_ENCODING_UUENCODE);

	gsize at = message->len;

	g_string_set_size(message,
			  at + g_mime_encoding_outlen(&encoder, bytes.size));
	g_string_truncate(message, at + g_mime_encoding_flush(
						&encoder, bytes.data,
						bytes.size, message->str + at));
	g_string_append(message, "end\n");
}

static void
note_failure(Restore *restore, GError *failure)
{
	restore->missing += failure->code != ANNALS_ERROR_LIMIT;
	restore->failures_in_a_row += failure->code == ANNALS_ERROR_SYSTEM;
	if (restore->failures_in_a_row == MAX_FAILURES_IN_A_ROW ||
	    restore->fetch->downloader->retry_after)
		*restore->outage = g_error_copy(failure);
	else
		progress_warn("%s %s: %s", restore->fetch->source->name,
			      restore->fetch->job->key, failure->message);
}

/*
 * Only the end of the stub's URL is used, under the source's own. So a sender
 * cannot choose the host, and an archive that has moved still gives its files.
 */
static void
append_file(Restore *restore, const Stub *stub, GString *message)
{
	g_autofree char *begin_line =
		g_strdup_printf("\nbegin 644 %s\n", stub->name);
	gsize used = message->len + 2 * MAX_STUB_LINE_BYTES;

	if (*restore->outage || span_find(span_of_string(message), begin_line))
		return;

	g_autofree char *url =
		g_strconcat(restore->fetch->url, stub->path, NULL);
	Download request = {
		.url = url,
		.stays_on_host = TRUE,
		.refuses_html = !strstr(stub->path, ".htm"),
		.max_bytes = 1 + (MAIL_MAX_BYTES - MIN(used, MAIL_MAX_BYTES)) /
					 UU_LINE_BYTES * UU_LINE_HOLDS,
	};
	g_autoptr(GError) failure = NULL;
	g_autoptr(GString) file =
		download_page(restore->fetch->downloader, &request, &failure);

	if (!file) {
		note_failure(restore, failure);
		return;
	}
	restore->failures_in_a_row = 0;
	append_uuencoded(message, begin_line + 1, span_of_string(file));
}

/*
 * Replaces *raw with the stored copy if that has files already. Sets it to NULL
 * if an import would pass the message over, with its files or without.
 */
static gboolean
take_stored(Db *db, GBytes **raw, GError **error)
{
	static const char sql[] =
		"SELECT (SELECT packed FROM raw_messages WHERE message_id = $1),"
		"  EXISTS (SELECT FROM forgotten_messages WHERE message_id = $1)";
	g_autofree char *id = raw_message_id(*raw);
	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(db_text(id)), error);

	if (!rows)
		return FALSE;

	g_autoptr(GBytes) stored = raw_unpack(rows, 0, 0);
	g_autoptr(GBytes) own = g_steal_pointer(raw);

	/* Without a Message-ID it is known by its bytes, which must stay. */
	if (db_get_bool(rows, 0, 1) || g_str_has_suffix(id, "@annals.invalid"))
		return TRUE;
	if (stored && raw_begins_with(stored, own))
		*raw = g_steal_pointer(&stored);
	else if (!stored || raw_begins_with(own, stored))
		*raw = g_steal_pointer(&own);
	return TRUE;
}

static gboolean
restore_entry(Span entry, GString *copy, gpointer data, GError **error)
{
	Restore *restore = data;
	g_autoptr(GBytes) raw = entry_raw(entry);
	g_autoptr(GArray) stubs = find_stubs(restore, span_of_bytes(raw));

	if (stubs->len && !take_stored(restore->fetch->db, &raw, error))
		return FALSE;
	if (!stubs->len || !raw) {
		g_string_append_len(copy, entry.data, (gssize)entry.size);
		return TRUE;
	}

	g_autoptr(GString) message = g_string_new_len(
		g_bytes_get_data(raw, NULL), (gssize)g_bytes_get_size(raw));

	for (guint i = 0; i < stubs->len; i++)
		append_file(restore, &g_array_index(stubs, Stub, i), message);
	g_string_append_len(copy, entry.data,
			    entry_without_separator(entry).data - entry.data);
	entry_append_escaped(copy, span_of_string(message));
	g_string_append_c(copy, '\n');
	return TRUE;
}

gboolean
scrubbed_restore(const Fetch *fetch, const char *download, const char *path,
		 GError **outage, GError **error)
{
	/* No segment begins with a dot, so none leads out of the folder. */
	g_autoptr(GRegex) url_line = g_regex_new(
		"^URL *: *<?https?://\\S*/(attachments(?:/[A-Z0-9_][A-Z0-9_.-]*)+)>? *$",
		G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	Restore restore = { fetch, url_line, .outage = outage };

	if (!cache_copy(download, path, FALSE, restore_entry, &restore, error))
		return FALSE;
	if (restore.missing)
		fetch->job->gap = g_strdup_printf(
			"%u attachment(s) could not be downloaded",
			restore.missing);
	return TRUE;
}
