/*
 * query/mail/mbox.c - stored messages as an mbox, with their addresses
 */
#include "query/mail/mbox.h"

#include "common/error.h"
#include "common/mail/raw.h"

static gpointer
fail_too_much(GError **error)
{
	return fail_null(
		error, ANNALS_ERROR_LIMIT,
		"that is more than %d messages or %d MiB of mail\n"
		"hint: Ask for single messages, or narrow a search by subject and date.",
		MBOX_MAX_MESSAGES, MBOX_MAX_MIB);
}

GPtrArray *
mbox_load(ToolCall *call, Ids *messages, GError **error)
{
	static const char sql[] =
		"SELECT id, (sum(raw_size) OVER ())::bigint FROM messages"
		" WHERE id = ANY ($1) ORDER BY sent_at, subject_part, id";

	if (messages->len > MBOX_MAX_MESSAGES)
		return fail_too_much(error);

	g_autoptr(PGresult) rows =
		db_query(call->db, sql, DB_PARAMS(ids_param(messages)), error);

	if (!rows)
		return NULL;
	if (PQntuples(rows) > 0 && db_get_int(rows, 0, 1) > MBOX_MAX_MIB << 20)
		return fail_too_much(error);
	g_array_set_size(messages, 0);
	ids_add_column(messages, rows, 0);
	return raw_mail_load(call, messages, RAW_WITH_BYTES, error);
}

/*
 * Relays add fields under ever new names, which tell of the sender's machine
 * and of the subscriber whose copy this is. So this lists what stays. A DKIM
 * signature goes too: without the other fields, it would only look forged.
 */
static gboolean
is_kept(Span name)
{
	/* clang-format off */
	static const char *const names[] = {
		"From", "To", "Cc", "Reply-To", "X-Original-From", "Subject", "Date",
		"Message-ID", "In-Reply-To", "References", "Supersedes", "List-Id",
		"MIME-Version", "Content-Type", "Content-Transfer-Encoding",
		"Content-Disposition", "X-Developer-Signature", "X-Developer-Key", NULL
	};
	/* clang-format on */

	return span_is_any_nocase(name, names);
}

void
mbox_append(GString *mbox, Span message)
{
	Span rest = raw_skip_envelope(message);

	g_string_append(mbox, "From mboxrd@z Thu Jan  1 00:00:00 1970\n");
	for (Span name, value; raw_take_field(&rest, &name, &value);) {
		g_autofree char *line =
			is_kept(name) ? raw_unfold(value) : NULL;

		if (line)
			g_string_append_printf(mbox, "%.*s: %s\n",
					       (int)name.size, name.data, line);
	}
	g_string_append_c(mbox, '\n');
	while (rest.size) {
		const char *start = rest.data;

		if (raw_needs_escape(span_take_line(&rest)))
			g_string_append_c(mbox, '>');
		g_string_append_len(mbox, start, rest.data - start);
	}
	if (!span_ends(span_of_string(mbox), "\n"))
		g_string_append_c(mbox, '\n');
	g_string_append_c(mbox, '\n');
}
