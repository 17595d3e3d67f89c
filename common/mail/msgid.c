/*
 * common/mail/msgid.c - the one spelling of a Message-ID
 */
#include "common/mail/msgid.h"

#include <string.h>

#include "common/error.h"

#define HASH_DIGITS 40

static void
shorten(GString *id)
{
	g_autofree char *hash =
		g_compute_checksum_for_string(G_CHECKSUM_SHA1, id->str, -1);

	g_string_truncate(id, MSGID_MAX_BYTES - HASH_DIGITS);
	g_string_append(id, hash);
}

char *
msgid_normalize(const char *text, GError **error)
{
	const char *open = strchr(text, '<');
	const char *start = open ? open + strspn(open, "< \t") : text;
	const char *end = start + strcspn(start, ">");
	gboolean is_utf8 = g_utf8_validate(start, end - start, NULL);
	g_autoptr(GString) id = g_string_sized_new(end - start);
	gboolean escape = !is_utf8 || end - start > MSGID_MAX_BYTES;

	for (const char *p = start; p < end; p++) {
		guchar byte = *p;

		if (byte >= 0x80 && escape)
			g_string_append_printf(id, "%%%02X", byte);
		else if (byte > ' ' && byte != 0x7f)
			g_string_append_c(id, *p);
	}
	if (id->len == 0)
		return fail_null(error, ANNALS_ERROR_INVALID,
				 "invalid Message-ID \"%s\": it is empty",
				 text);
	if (id->len > MSGID_MAX_BYTES)
		shorten(id);
	return g_string_free(g_steal_pointer(&id), FALSE);
}

char *
msgid_escape(const char *id)
{
	return g_uri_escape_string(id, "@!$&'()*+,;=:", FALSE);
}
