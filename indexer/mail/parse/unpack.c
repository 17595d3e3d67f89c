/*
 * indexer/mail/parse/unpack.c - the files in an attached archive
 */
#include "indexer/mail/parse/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

#include "common/error.h"
#include "indexer/mail/parse/message.h"

#define TAR_MAGIC_OFFSET 257
#define TAR_HEADER_BYTES 512

struct archive *
unpack_reader_new(void)
{
	struct archive *reader = archive_read_new();

	/* Some of libarchive's other filters run a program. */
	archive_read_support_filter_gzip(reader);
	archive_read_support_filter_bzip2(reader);
	archive_read_support_filter_xz(reader);
	archive_read_support_filter_zstd(reader);
	archive_read_support_filter_compress(reader);
	archive_read_support_format_raw(reader);
	archive_read_support_format_empty(reader);
	return reader;
}

/* POSIX's magic and GNU's both end in a NUL, unlike a word of some text. */
static gboolean
is_tar(Span bytes)
{
	Span magic = span_from(bytes, TAR_MAGIC_OFFSET);

	return magic.size >= 8 && span_starts(magic, "ustar") &&
	       memchr(magic.data, '\0', 8);
}

gboolean
unpack_recognizes(Span bytes)
{
	static const char *const magic[] = { "\x1f\x8b",    "\x1f\x9d",
					     "\xfd\x37zXZ", "\x28\xb5\x2f\xfd",
					     "PK\3\4",	    "7z\xbc\xaf",
					     NULL };

	return span_starts_any(bytes, magic) ||
	       (span_starts(bytes, "BZh") &&
		span_starts(span_from(bytes, 4), "1AY&SY")) ||
	       is_tar(bytes);
}

static gboolean
spend(gsize *bytes_left, gsize size, GError **error)
{
	if (size > *bytes_left) {
		*bytes_left = 0;
		return fail(error, ANNALS_ERROR_LIMIT,
			    "a message's archives may hold %zu MiB in all",
			    MAIL_MAX_BYTES >> 20);
	}
	*bytes_left -= size;
	return TRUE;
}

static gboolean
fail_as_damaged(struct archive *reader, GError **error)
{
	const char *why = archive_error_string(reader);
	g_autofree char *text =
		g_utf8_make_valid(why ? why : "it is damaged", -1);

	return fail(error, ANNALS_ERROR_INVALID, "%s", text);
}

static gboolean
read_member(struct archive *reader, gsize *bytes_left, GString *out,
	    GError **error)
{
	char buffer[16384];
	la_ssize_t size;

	/* An empty member costs something too, or there could be no end. */
	if (!spend(bytes_left, TAR_HEADER_BYTES, error))
		return FALSE;
	while ((size = archive_read_data(reader, buffer, sizeof buffer)) > 0) {
		if (!spend(bytes_left, size, error))
			return FALSE;
		g_string_append_len(out, buffer, size);
	}
	return size == 0 || fail_as_damaged(reader, error);
}

static gboolean
read_members(struct archive *reader, gsize *bytes_left, UnpackFunc func,
	     gpointer data, GError **error)
{
	struct archive_entry *entry;
	int status;

	while ((status = archive_read_next_header(reader, &entry)) ==
		       ARCHIVE_OK ||
	       status == ARCHIVE_WARN) {
		g_autoptr(GString) bytes = g_string_new(NULL);
		gboolean is_raw = archive_format(reader) == ARCHIVE_FORMAT_RAW;
		const char *name = archive_entry_pathname(entry);

		if (!read_member(reader, bytes_left, bytes, error))
			return FALSE;
		if (!name)
			name = "";
		if (g_str_has_prefix(name, "./"))
			name += 2;

		/* macOS adds a file of attributes beside each. */
		if (archive_entry_filetype(entry) != AE_IFREG ||
		    g_str_has_prefix(name, "._") || strstr(name, "/._"))
			continue;
		if (!func(is_raw ? NULL : name, span_of_string(bytes), data))
			return TRUE;
	}
	return status == ARCHIVE_EOF || fail_as_damaged(reader, error);
}

static gpointer
load_utf8_locale(gpointer unused G_GNUC_UNUSED)
{
	return newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

gboolean
unpack(Span bytes, gsize *bytes_left, UnpackFunc func, gpointer data,
       GError **error)
{
	static GOnce utf8 = G_ONCE_INIT;

	/* libarchive gives names in the locale's charset, or not at all. */
	locale_t previous = uselocale(g_once(&utf8, load_utf8_locale, NULL));
	struct archive *reader = unpack_reader_new();
	gboolean ok;

	archive_read_support_format_tar(reader);
	archive_read_support_format_zip(reader);
	archive_read_support_format_7zip(reader);
	if (archive_read_open_memory(reader, bytes.data, bytes.size) ==
	    ARCHIVE_OK)
		ok = read_members(reader, bytes_left, func, data, error);
	else
		ok = fail_as_damaged(reader, error);
	archive_read_free(reader);
	uselocale(previous);
	return ok;
}
