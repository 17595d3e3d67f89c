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

static char *
unescape(const char *start, const char *end)
{
	char *text = g_uri_unescape_segment(start, end, NULL);

	/* A lone % is the ID's own. */
	return text ? text : g_strndup(start, (gsize)(end - start));
}

char *
msgid_in_url(const char *url, const char *const *marks)
{
	const char *host = strstr(url, "://") + 3;
	const char *end = host + strcspn(host, "#?");
	const char *part = strchr(host, '/');

	while (end > host && end[-1] == '/')
		end--;
	for (; marks && *marks; marks++) {
		const char *mark = strstr(host, *marks);

		if (mark && mark + strlen(*marks) < end)
			return unescape(mark + strlen(*marks), end);
	}
	while (part && part < end) {
		const char *start = part + 1;

		part = start + strcspn(start, "/#?");

		g_autofree char *id = unescape(start, part);
		if (*id && strchr(id + 1, '@'))
			return g_steal_pointer(&id);
	}
	return NULL;
}

char *
msgid_escape(const char *id)
{
	return g_uri_escape_string(id, "@!$&'()*+,;=:", FALSE);
}
