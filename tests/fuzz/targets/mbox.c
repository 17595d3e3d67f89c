/*
 * The input is a file to import. It is also the body of a message, which must
 * come back unchanged from an mbox that is written with mboxrd's escapes.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "indexer/mail/input/reader.h"
#include "tests/fuzz/fuzz.h"

#define SEPARATOR "From a@example.org Mon Mar  3 10:00:00 2025\n"
#define HEADER "Subject: s\nMessage-ID: <1@example.org>\n\n"

/* The GBytes of each message. */
static GPtrArray *
read_messages(Span contents)
{
	int fd = memfd_create("mail", 0);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	GPtrArray *messages =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

	g_assert_cmpint(write(fd, contents.data, contents.size), ==,
			contents.size);

	ItemReader *reader = mbox_open(path, FALSE, FALSE);

	for (MailItem *item; (item = reader->next(reader));
	     mail_item_free(item)) {
		g_assert_true(is_storable(span_of(item->origin)));
		if (item->kind == MAIL_ITEM_MESSAGE)
			g_ptr_array_add(messages, g_bytes_ref(item->raw));
		else
			g_assert_true(is_storable(span_of(item->problem)));
	}
	reader->close(reader);
	close(fd);
	return messages;
}

static void
append_escaped(GString *mbox, Span message)
{
	g_string_append(mbox, SEPARATOR);
	while (message.size) {
		Span line = take_until(&message, "\n"), bare = line;

		while (span_take(&bare, ">"))
			continue;
		if (span_starts(bare, "From "))
			g_string_append_c(mbox, '>');
		g_string_append_len(mbox, line.data, (gssize)line.size);
		g_string_append_c(mbox, '\n');
	}
	g_string_append_c(mbox, '\n');
}

static void
check_round_trip(Span body)
{
	g_autoptr(GString) message = g_string_new(HEADER);
	g_autoptr(GString) mbox = g_string_new(NULL);

	g_string_append_len(message, body.data, (gssize)body.size);
	g_string_append_c(message, '\n');
	append_escaped(mbox, span_of_string(message));
	append_escaped(mbox, span_of_string(message));

	g_autoptr(GPtrArray) messages = read_messages(span_of_string(mbox));

	g_assert_cmpuint(messages->len, ==, 2);
	for (guint i = 0; i < messages->len; i++)
		g_assert_cmpmem(g_bytes_get_data(messages->pdata[i], NULL),
				g_bytes_get_size(messages->pdata[i]),
				message->str, message->len);
}

/* Files that were joined leave one in mid-line, where nothing escapes it. */
static gboolean
may_hide_separator(Span text)
{
	for (gsize i = 1; i < text.size; i++)
		if (span_starts(span_from(text, i), "From ") &&
		    !byte_in(text.data[i - 1], "\n> "))
			return TRUE;
	return FALSE;
}

void
fuzz_target(Span input)
{
	g_ptr_array_unref(read_messages(input));
	if (!may_hide_separator(input))
		check_round_trip(input);
}
